"""Time zkbench against its targets, and print Markdown. Run it in a checkout, on Linux or macOS.

    python -m benchmarks.speed                              # everything
    python -m benchmarks.speed --sizes 16 1319 --models 0   # a quick look

snarkjs is timed where Node.js is on PATH, and rapidsnark where `rapidsnark` is.
"""

import argparse
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

from platformdirs import user_cache_path

from benchmarks.speed.board import time_board
from benchmarks.speed.commands import Case, time_commands
from benchmarks.speed.report import hardware, markdown
from benchmarks.speed.steps import time_step
from benchmarks.speed.targets import BOARD_MODELS, CHOICE, NUMBER, Figures
from benchmarks.speed.workspace import Workspace, median_cost
from zkbench.protocol.circuits import CIRCUITS
from zkbench.prover.backends import BackendName
from zkbench.prover.snarkjs import install_packages

SIZES = (16, 1319, 12_032, 120_320)
PROGRAMS: dict[BackendName, str] = {"snarkjs": "node", "rapidsnark": "rapidsnark"}


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.speed",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add, kept = parser.add_argument, user_cache_path("zkbench") / "benchmarks"
    add("--sizes", type=int, nargs="+", default=SIZES, metavar="N", help="items in each key")
    add("--repeats", type=int, default=3, metavar="N", help="runs of each command, for a median")
    add("--models", type=int, default=BOARD_MODELS, metavar="N", help="on the board; 0 for none")
    add("--keep", type=Path, default=kept, metavar="DIR", help=f"for the board's export: {kept}")
    options = parser.parse_args()
    if min(*options.sizes, options.repeats, options.models + 1) < 1:
        parser.error("sizes and repeats start from 1, and models from 0")
    return options


def _measure(space: Workspace, options: argparse.Namespace) -> Figures:
    rivals = [name for name, program in PROGRAMS.items() if shutil.which(program)]
    if "snarkjs" in rivals:
        install_packages()
    start_up = median_cost(space.run("--help") for _ in range(9))
    # These come first, so that every command finds the compiled circuits in the cache.
    steps = {str(name): time_step(space, circuit, rivals) for name, circuit in CIRCUITS.items()}
    boards = {}
    if options.models:
        proving = steps[CHOICE.circuit.name].proving
        fastest = min(proving, key=proving.__getitem__)
        boards[options.models] = time_board(space, CHOICE, options.models, fastest, options.keep)
    cases = [Case(kind, items) for kind in ("choice", "text") for items in options.sizes]
    cases += [NUMBER] * (NUMBER.items in options.sizes)
    commands = {
        case: time_commands(space, case, rivals * (case in (CHOICE, NUMBER)), options.repeats)
        for case in cases
    }
    return Figures(space.unlocking, start_up, steps, commands, boards)


def main() -> None:
    options, machine = _options(), hardware()
    with tempfile.TemporaryDirectory() as folder:
        figures = _measure(Workspace(Path(folder)), options)
    command = shlex.join(["python", "-m", "benchmarks.speed", *sys.argv[1:]])
    print(markdown(figures, machine, command, options.repeats))


if __name__ == "__main__":
    main()
