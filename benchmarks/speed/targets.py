"""Each speed target, computed from one run's figures. One that the run did not cover says so."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from benchmarks.speed.commands import Case
from benchmarks.speed.steps import StepTimes
from benchmarks.speed.workspace import Cost

CHOICE, NUMBER = Case("choice", 12_032), Case("number", 1319)
BOARD_MODELS = 100
COMMANDS = {"seal": "seal", "submit": "submit", "native": "grade", "verify": "verify"}
"""By the names of their costs."""

Finding = tuple[str, bool]


@dataclass(frozen=True)
class Figures:
    """What one run measured."""

    passphrase: float
    start_up: Cost
    steps: dict[str, StepTimes]
    commands: dict[Case, dict[str, Cost]]
    boards: dict[int, Cost]
    """By the number of models."""

    def whole_grade(self, case: Case, backend: str) -> float:
        """A rival is not charged for starting or warming up."""
        warm_up = self.steps[case.circuit.name].proving[backend].warm_up * (backend != "native")
        return self.commands[case][backend].wall - warm_up


def _against_snarkjs(run: Figures, case: Case, factor: int) -> Finding:
    ours, theirs = run.whole_grade(case, "native"), run.whole_grade(case, "snarkjs")
    return (
        f"{theirs / ours:.1f} times: {ours:.1f} s against {theirs:.1f} s",
        theirs / ours >= factor,
    )


def _grade(run: Figures, case: Case) -> Finding:
    wall = run.whole_grade(case, "native")
    return f"{wall:.1f} s", round(wall) <= 8


def _around(run: Figures, case: Case) -> Finding:
    wall = run.commands[case]["native"].wall
    own = case.proofs * run.steps[case.circuit.name].proving["native"].warm
    return f"{1 - own / wall:.0%}: the prover's is {own:.1f} s of {wall:.1f} s", own > 0.8 * wall


def _board(run: Figures) -> Finding:
    wall = run.boards[BOARD_MODELS].wall
    return f"{wall:.1f} s for {BOARD_MODELS * CHOICE.proofs:,} proofs", wall < 5


def _verifier(run: Figures) -> Finding:
    ours, theirs = (run.steps[CHOICE.circuit.name].verifying[one] for one in ("native", "snarkjs"))
    text = f"{theirs / ours:.1f} times: {1000 * ours:.1f} ms against {1000 * theirs:.1f} ms"
    return text, theirs / ours >= 10


def _quick(run: Figures, command: str) -> Finding:
    wall = run.commands[CHOICE][command].wall
    return f"{wall:.2f} s", wall < 2


def _growth(run: Figures, kind: str) -> Finding:
    small, large = (run.commands[Case(kind, items)] for items in (12_032, 120_320))
    ratios = {shown: large[name].wall / small[name].wall for name, shown in COMMANDS.items()}
    text = ", ".join(f"{name} {ratio:.1f}" for name, ratio in ratios.items())
    return text, max(ratios.values()) <= 11


def _memory(run: Figures, kind: str) -> Finding:
    peak = max(run.commands[Case(kind, 120_320)][name].peak for name in COMMANDS)
    return f"{peak / 1e6:.0f} MB", peak < 1e9


def _start_up(run: Figures) -> Finding:
    return f"{run.start_up.wall:.2f} s", run.start_up.wall < 0.3


def _targets() -> Iterator[tuple[str, str, Callable[[Figures], Finding]]]:
    for case, factor in ((CHOICE, 3), (NUMBER, 4)):
        work, faster = f"Grade {case}", partial(_against_snarkjs, case=case, factor=factor)
        yield work, f"{factor} times faster than warm snarkjs", faster
        yield work, "about 8 s", partial(_grade, case=case)
    for case in (CHOICE, NUMBER, Case("choice", 120_320), Case("text", 120_320)):
        yield f"Our time around the prover's own, {case}", "under 20%", partial(_around, case=case)
    yield f"Verify {BOARD_MODELS} models on {CHOICE}", "under 5 s", _board
    yield "Verify one proof", "10 times faster than warm snarkjs", _verifier
    for command in ("seal", "submit"):
        yield f"{command.title()} {CHOICE}", "under 2 s", partial(_quick, command=command)
    for kind in ("choice", "text"):
        work = f"From 12,032 to 120,320 {kind} items"
        yield work, "at most 11 times the time", partial(_growth, kind=kind)
        yield work, "under 1 GB", partial(_memory, kind=kind)
    yield "`zkbench --help`", "under 0.3 s", _start_up


def target_rows(run: Figures) -> Iterator[tuple[str, str, str, str]]:
    """The work, its target, what was measured, and whether that meets it."""
    for work, target, find in _targets():
        try:
            measured, met = find(run)
        except KeyError:
            yield work, target, "not run", ""
        else:
            yield work, target, measured, "yes" if met else "**no**"
