"""Remake examples/ledger.jsonl, the export that verify.ipynb reads: the demo's own ledger."""

import shutil
import tempfile
from pathlib import Path

from zkbench_cli.demo.story import run_demo

with tempfile.TemporaryDirectory() as folder:
    run_demo(Path(folder))
    shutil.copy(Path(folder) / "ledger.jsonl", Path(__file__).with_name("ledger.jsonl"))
