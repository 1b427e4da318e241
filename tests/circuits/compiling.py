"""Compiles circuits for tests, once for all the test processes of a run."""

import os
import pickle
import shutil

import pytest
from filelock import FileLock

needs_node = pytest.mark.skipif(
    not (shutil.which("node") and shutil.which("npm")), reason="Node.js and npm are not on PATH"
)


def once(tmp_path_factory, name, make):
    """What `make(folder)` returns. The first process to ask runs it, and the others wait."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / name
    folder.mkdir(exist_ok=True)
    result = folder / "result.pickle"
    with FileLock(folder / "lock"):
        if not result.exists():
            result.write_bytes(pickle.dumps(make(folder)))
    return pickle.loads(result.read_bytes())
