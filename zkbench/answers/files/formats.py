"""Which reader a file's extension calls for."""

from pathlib import Path

from zkbench.answers.files.binary import read_parquet, read_workbook
from zkbench.answers.files.delimited import read_delimited, read_lines
from zkbench.answers.files.documents import read_json
from zkbench.answers.files.source import check_file
from zkbench.answers.files.table import Table, Wanted
from zkbench.errors import InputError

_READERS = {
    ".csv": read_delimited,
    ".tsv": read_delimited,
    ".json": read_json,
    ".jsonl": read_json,
    ".ndjson": read_json,
    ".parquet": read_parquet,
    ".xlsx": read_workbook,
    ".xlsm": read_workbook,
    ".txt": read_lines,
    "": read_lines,
}


def read_table(path: Path, wanted: Wanted) -> Table:
    """Read `path`, which must hold at least one item."""
    check_file(path)
    reader = _READERS.get(path.suffix.lower())
    if reader is None:
        raise InputError(
            f"{path}: the extension names no format that zkbench reads. "
            f"Save it as one of {', '.join(filter(None, _READERS))}."
        )
    table = reader(path, wanted)
    if not table.filled:
        raise InputError(f"{path} has no items: it is empty, or holds only a header.")
    return table
