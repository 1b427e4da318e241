"""Reading a file of evidence, which someone else made, within a limit."""

from pathlib import Path

from zkbench.errors import InputError


def read_within(path: Path, most: int, what: str) -> bytes:
    """The file's bytes. A file of more than `most` is refused before it is read."""
    try:
        if (size := path.stat().st_size) > most:
            raise InputError(f"{path} holds {size:,} bytes, and the limit for {what} is {most:,}")
        if not path.is_file():
            raise InputError(f"{path} is not a regular file. Name the file itself")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
