"""A bundle's container: a plain tar file in which the files fix every byte.

Nothing is compressed, so nothing can inflate, and nothing is ever extracted to the disk.
"""

import re
import tarfile
from collections.abc import Iterator, Mapping

from zkbench.errors import InputError, Refused, require

MAX_BUNDLE_BYTES = 2**30
MAX_FILES = 1_000

_BLOCK = tarfile.BLOCKSIZE
_PATH = re.compile(r"([a-z0-9]+/)?[a-z0-9]+\.[a-z]+")


def archive_chunks(files: Mapping[str, bytes]) -> Iterator[bytes]:
    """The one archive of these files, in this order."""
    for path, data in files.items():
        header = tarfile.TarInfo(path)
        header.size, header.mode = len(data), 0o644
        yield from (header.tobuf(tarfile.USTAR_FORMAT), data, bytes(-len(data) % _BLOCK))
    yield bytes(2 * _BLOCK)


def is_archive_of(archive: bytes, files: Mapping[str, bytes]) -> bool:
    """Whether these are the very bytes that `archive_chunks` gives."""
    at = 0
    for chunk in archive_chunks(files):
        if not archive.startswith(chunk, at):
            return False
        at += len(chunk)
    return at == len(archive)


def _header(archive: bytes, at: int) -> tarfile.TarInfo:
    try:
        return tarfile.TarInfo.frombuf(archive[at : at + _BLOCK], "ascii", "replace")
    except tarfile.HeaderError:
        if at:
            raise Refused("bundle", "the archive is damaged or cut short") from None
        raise InputError(
            "this is not a bundle, which is a plain tar file. If it is compressed, unpack it first"
        ) from None


def archive_files(archive: bytes) -> Iterator[tuple[str, bytes]]:
    """Each path of an untrusted archive, and its bytes. No link or extended header is followed."""
    seen: set[str] = set()
    at = 0
    while not at or not archive.startswith(bytes(_BLOCK), at):
        header = _header(archive, at)
        path, start = header.name, at + _BLOCK
        require(header.type == tarfile.REGTYPE, "bundle", f"{path!r} is not a regular file")
        require(_PATH.fullmatch(path), "bundle", f"the path {path!r} is not allowed in a bundle")
        require(path not in seen, "bundle", f"{path} is in the archive twice")
        require(len(seen) < MAX_FILES, "bundle", f"a bundle has at most {MAX_FILES:,} files")
        require(0 <= header.size <= len(archive) - start, "bundle", f"{path} is cut short")
        seen.add(path)
        yield path, archive[start : start + header.size]
        at = start + header.size + -header.size % _BLOCK
