"""The commands that make proofs."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from zkbench_cli.options import (
    AUTHORS,
    DEFAULT_LEDGER,
    SEASONS,
    SETUPS,
    Benchmark,
    Jobs,
    LedgerAt,
    Outbox,
    ProverName,
    SetupFile,
    Signer,
)
from zkbench_cli.output import progress_bar, say

if TYPE_CHECKING:
    from zkbench.author.vault import Vault
    from zkbench.protocol.state import Submission
    from zkbench.prover.provers import Prover

app = typer.Typer()


@contextmanager
def _proving(
    benchmark: str,
    signer: str,
    ledger: str,
    out: Path | None,
    backend: ProverName,
    jobs: int | None,
    setup: Path | None,
) -> Iterator[tuple["Vault", "Prover"]]:
    from zkbench.author.vault import Vault
    from zkbench.prover.provers import LocalProver
    from zkbench.prover.setups import load_setup
    from zkbench_cli.context import signing

    with signing(ledger, signer, out) as session:
        vault = Vault.open(session, benchmark)
        keys = load_setup(vault.secrets.seal.rules.circuit, setup)
        with LocalProver(keys, backend, jobs) as prover:
            yield vault, prover


def _result(vault: "Vault", submission: "Submission") -> str:
    from zkbench.report.cells import score_text
    from zkbench.verifier.scores import split_scores

    name = submission.model + (f" (replay by {submission.submit.signer})" * submission.is_replay)
    if submission.void:
        return f"{name}: void, {submission.void.body.reason}"
    scores = split_scores(vault.secrets.seal.rules, submission)
    shown = (f"{one.name} " * (len(scores) > 1) + score_text(one) for one in scores)
    return f"{name}: proved {', '.join(shown)}"


@app.command(rich_help_panel=AUTHORS)
def grade(
    benchmark: Benchmark,
    signer: Signer,
    prover: ProverName = "native",
    jobs: Jobs = None,
    setup: SetupFile = None,
    ledger: LedgerAt = DEFAULT_LEDGER,
    out: Outbox = None,
) -> None:
    """Prove the score of each pending submission. If it is interrupted, run it again."""
    from zkbench.author import grading

    with _proving(benchmark, signer, ledger, out, prover, jobs, setup) as (vault, engine):
        with progress_bar("Proving") as progress:
            resolved = grading.grade(vault, engine, progress)
        for submission in resolved:
            say(_result(vault, submission))
        if not resolved:
            say("Nothing is pending.")


@app.command(rich_help_panel=SETUPS)
def reprove(
    benchmark: Benchmark,
    signer: Signer,
    setup: SetupFile = None,
    prover: ProverName = "native",
    jobs: Jobs = None,
    ledger: LedgerAt = DEFAULT_LEDGER,
    out: Outbox = None,
) -> None:
    """Prove earlier results again, under another setup."""
    from zkbench.author import grading

    with _proving(benchmark, signer, ledger, out, prover, jobs, setup) as (vault, engine):
        with progress_bar("Proving") as progress:
            proved = grading.reprove(vault, engine, progress)
        say(f"Proved {len(proved)} results again, under setup {engine.setup.key.id[:16]}.")


@app.command(rich_help_panel=SEASONS)
def audit(
    benchmark: Benchmark,
    signer: Signer,
    challenge: Annotated[
        int | None, typer.Option(metavar="ENTRY", help="Answer only the challenge at this entry.")
    ] = None,
    prover: ProverName = "native",
    jobs: Jobs = None,
    setup: SetupFile = None,
    ledger: LedgerAt = DEFAULT_LEDGER,
    out: Outbox = None,
) -> None:
    """Answer spot audits. This publishes the answers of the items drawn."""
    from zkbench.author import closing

    with _proving(benchmark, signer, ledger, out, prover, jobs, setup) as (vault, engine):
        with progress_bar("Proving") as progress:
            answered = closing.answer_audits(vault, engine, progress, only=challenge)
        for index in answered:
            say(f"Answered the challenge at entry {index}.")
        if not answered:
            say("No challenge is open.")


@app.command(rich_help_panel=AUTHORS)
def adopt(benchmark: Benchmark, signer: Signer, ledger: LedgerAt = DEFAULT_LEDGER) -> None:
    """Start a vault's lost tally again, taking this ledger's history on trust."""
    from zkbench.author import vault
    from zkbench_cli.context import signing

    with signing(ledger, signer, None, writes=False) as session:
        vault.adopt(session, benchmark)
        say(f"The vault now follows this ledger from its checkpoint of size {session.state.size}.")
