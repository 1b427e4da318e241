"""A run's figures as Markdown."""

import os
import platform
import re
from collections.abc import Iterable, Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import get_args

from benchmarks.speed.commands import LONG
from benchmarks.speed.steps import CORES, SAMPLE
from benchmarks.speed.targets import CHOICE, COMMANDS, NUMBER, Figures, target_rows
from benchmarks.speed.workspace import Cost
from zkbench.crypto.passphrase import MEMORY_BYTES
from zkbench.data import key_manifest
from zkbench.protocol.circuits import CIRCUITS
from zkbench.prover.backends import BackendName


def hardware() -> str:
    """The machine and the software, and how busy it is just now."""
    facts = Path("/proc/cpuinfo")
    model = facts.exists() and re.search(r"model name\s*: (.*)", facts.read_text())
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return (
        f"{model[1] if model else platform.processor()}, {CORES} cores, {memory / 2**30:.0f} GiB, "
        f"{platform.system()} {platform.machine()}. Python {platform.python_version()}, groth16py "
        f"{version('groth16py')}, snarkjs {key_manifest().tools['snarkjs']}. The load average at "
        f"the start was {os.getloadavg()[0]:.1f}."
    )


def _section(title: str, text: str, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = (f"| {' | '.join(row)} |" for row in (headings, ["---"] * len(headings), *rows))
    return f"## {title}\n\n{text}\n\n" + "\n".join(lines)


def _cost(cost: Cost) -> str:
    return f"{cost.wall:.2f} s, {cost.peak / 1e6:.0f} MB"


def _command_rows(run: Figures) -> Iterator[list[str]]:
    for case, costs in run.commands.items():
        busy = costs["native"].cpu / costs["native"].wall
        shown = (_cost(costs[name]) for name in COMMANDS)
        yield [case.kind, f"{case.items:,}", str(case.proofs), *shown, f"{busy:.1f}"]


def _backend_rows(run: Figures) -> Iterator[list[str]]:
    for case in (CHOICE, NUMBER):
        for name, cost in run.commands.get(case, {}).items():
            if name in get_args(BackendName):
                yield [str(case), name, _cost(cost), f"{cost.cpu / cost.wall:.1f}"]


def _step_rows(run: Figures) -> Iterator[list[str]]:
    for circuit in CIRCUITS.values():
        witness, proving, verifying = run.steps[circuit.name]
        for name, (warm, warm_up) in proving.items():
            checked = f"{1000 * verifying[name]:.1f} ms" if name in verifying else ""
            times = (f"{witness:.3f} s", f"{warm:.2f} s", f"{warm_up:.2f} s", checked)
            yield [circuit.name, f"{circuit.size:,}", name, *times]


def markdown(run: Figures, machine: str, command: str, repeats: int) -> str:
    """The whole report."""
    several = f"the median of {repeats} runs, or one run past {LONG} proofs"
    taken = "one run" if repeats == 1 else several
    parts = [
        f"Measured by `{command}` on: {machine}",
        _section(
            "Targets",
            "Times are wall times of whole commands, the passphrase included. snarkjs has its "
            "warm-up taken off. The prover's own time is that of the same number of proofs from "
            "ready witnesses, on every core, so witnesses, start-up and idle cores count as ours.",
            ["Work", "Target", "Measured", "Met"],
            target_rows(run),
        ),
        _section(
            "Whole commands",
            f"Wall time and peak memory of a real process with a SQLite ledger, from {taken}. "
            "`verify` reads an export with one graded model. Each score is checked against the "
            f"generated one. Unlocking an identity takes {run.passphrase:.2f} s and "
            f"{MEMORY_BYTES / 1e6:.0f} MB, on one core while the ledger opens on another.",
            ["Kind", "Items", "Proofs", *COMMANDS.values(), "Cores busy in grade"],
            _command_rows(run),
        ),
        _section(
            "`grade` on each back end",
            "Whole commands as above, from a cold start. Peak memory is the largest process's. "
            "At other sizes, snarkjs and rapidsnark are timed only by the sample below.",
            ["Work", "Back end", "grade", "Cores busy"],
            _backend_rows(run),
        ),
        _section(
            "One step",
            "A full shard, with the same key and witness for each back end. A witness takes one "
            f"core. A proof's time is that of a sample of {SAMPLE}, on {CORES} cores, divided by "
            f"{SAMPLE}, with the process running and the key loaded. rapidsnark starts anew for "
            f"each proof. Warm-up is what a cold start adds to the first {CORES} proofs.",
            ["Circuit", "Items", "Back end", "Witness", "Prove", "Warm-up", "Verify"],
            _step_rows(run),
        ),
    ]
    parts += [
        f"`zkbench verify` on {models} models of {CHOICE}, {models * CHOICE.proofs:,} distinct "
        f"proofs, takes {_cost(cost)}, and {cost.cpu:.2f} s of CPU."
        for models, cost in run.boards.items()
    ]
    return "\n\n".join(parts)
