"""A local copy of a server's leaves, kept as an export, so that only new ones are fetched.

The copy is a cache: it counts only while it adds up to the root of a checked checkpoint.
"""

from functools import reduce
from pathlib import Path

from zkbench.crypto.checkpoint import Checkpoint
from zkbench.crypto.merkle import Frontier, leaf_hash
from zkbench.errors import InputError, require
from zkbench.protocol.export import export_lines
from zkbench_ledger.service import PAGE_LEAVES, Service

MAX_LEDGER_BYTES = 4 * 2**30
MAX_LEDGER_LEAVES = 10_000_000


def _extended(tree: Frontier, leaves: list[bytes]) -> Frontier:
    return reduce(Frontier.extended, map(leaf_hash, leaves), tree)


class Mirror:
    """The caller keeps other writers away from the file during `update`."""

    def __init__(self, service: Service, path: Path) -> None:
        self.leaves: list[bytes] = []
        self._service, self._path = service, path
        self._tree, self._bytes = Frontier(), 0

    def update(self, head: Checkpoint) -> None:
        """Make `leaves` those of `head`, which extends any earlier head, or raise `Refused`."""
        require(
            head.size <= MAX_LEDGER_LEAVES,
            "size",
            f"a ledger of over {MAX_LEDGER_LEAVES} entries is too large to follow",
        )
        try:
            saved = self._saved()[: head.size - len(self.leaves)]
            # If the file is damaged, the second try does without it.
            matched = self._reach(head, saved) or (saved and self._reach(head, []))
        except OSError as error:
            raise InputError(f"cannot keep the copy {self._path}: {error.strerror}") from None
        require(matched, "checkpoint", "the server's entries are not those that it signed")

    def _saved(self) -> list[bytes]:
        """What earlier runs left. The last line is the checkpoint, or was cut short."""
        self._path.touch()
        with self._path.open("rb") as stream:
            stream.seek(self._bytes)
            return [line[:-1] for line in stream][:-1]

    def _reach(self, head: Checkpoint, saved: list[bytes]) -> bool:
        kept_bytes = total = self._bytes + sum(len(leaf) + 1 for leaf in saved)
        fetched: list[bytes] = []
        while (start := len(self.leaves) + len(saved) + len(fetched)) < head.size:
            page = self._service.page(start, min(head.size - start, PAGE_LEAVES))
            require(page, "checkpoint", f"the server signed for entry {start} but withholds it")
            total += sum(len(leaf) + 1 for leaf in page)
            require(
                total <= MAX_LEDGER_BYTES,
                "size",
                f"a ledger of over {MAX_LEDGER_BYTES} bytes is too large to follow",
            )
            fetched += page
        tree = _extended(self._tree, saved + fetched)
        if (tree.size, tree.root) != (head.size, head.root):
            return False
        with self._path.open("r+b") as stream:
            stream.seek(kept_bytes)
            stream.writelines(export_lines(fetched, head.note))
            stream.truncate()
        self.leaves += saved + fetched
        self._tree, self._bytes = tree, total
        return True
