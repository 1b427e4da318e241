"""Whole commands, each a process of its own, on one generated benchmark."""

from collections.abc import Sequence
from typing import NamedTuple

from benchmarks.speed.workspace import AUTHOR, OWNER, Cost, Workspace, median_cost, note
from zkbench.protocol.circuits import Circuit, circuit_for
from zkbench.prover.backends import BackendName

LONG = 100
"""A case with more proofs than this runs once."""


class Case(NamedTuple):
    kind: str
    items: int

    @property
    def circuit(self) -> Circuit:
        return circuit_for(self.kind, ())

    @property
    def proofs(self) -> int:
        return -(-self.items // self.circuit.size)

    def __str__(self) -> str:
        return f"{self.items:,} {self.kind} items"


def _once(space: Workspace, case: Case, rivals: Sequence[BackendName]) -> dict[str, Cost]:
    key, sealing = space.seal(*case)
    costs = {"seal": sealing}
    for backend in ("native", *rivals):
        proved = f"proved {space.write_answers(case.kind, key)}/{case.items}"
        submitting = space.signed(OWNER, "submit", "quiz", space.answers, "--model", backend, "-y")
        costs[backend] = space.signed(AUTHOR, "grade", "quiz", "--prover", backend, expect=proved)
        if backend == "native":
            export = space.ledger.with_suffix(".jsonl")
            space.run("ledger", "export", export)
            costs |= {"submit": submitting, "verify": space.run("verify", export)}
    return costs


def time_commands(
    space: Workspace, case: Case, rivals: Sequence[BackendName], repeats: int
) -> dict[str, Cost]:
    """The costs of `seal`, `submit` and `verify`, and of `grade` under each back end's name."""
    note(f"Commands on {case}")
    runs = [_once(space, case, rivals) for _ in range(repeats if case.proofs <= LONG else 1)]
    costs = {name: median_cost(run[name] for run in runs) for name in runs[0]}
    note(", ".join(f"{name} {cost.wall:.2f} s" for name, cost in costs.items()))
    return costs
