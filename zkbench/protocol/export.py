"""An export: one leaf a line, then a last line that holds the checkpoint."""

from collections.abc import Iterable, Iterator

from zkbench.crypto.canonical import Record


class Trailer(Record):
    """An export's last line."""

    checkpoint: str


def export_lines(leaves: Iterable[bytes], checkpoint: str) -> Iterator[bytes]:
    """The lines of an export, each with its line feed."""
    for leaf in leaves:
        yield leaf + b"\n"
    yield Trailer(checkpoint=checkpoint).encode() + b"\n"
