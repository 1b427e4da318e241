"""The commands that make proofs."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from zkbench.errors import need_extra
from zkbench_cli.options import (
    AUTHORS,
    DEFAULT_LEDGER,
    SEASONS,
    SETUPS,
    Benchmark,
    DespiteSuccessor,
    Jobs,
    LedgerAt,
    Outbox,
    ProverName,
    SetupFile,
    Signer,
)
from zkbench_cli.output import progress_bar, say, tell, warn

if TYPE_CHECKING:
    from zkbench.author.vault import Vault
    from zkbench.protocol.state import Submission
    from zkbench.prover.backends import BackendName
    from zkbench.prover.provers import Prover
    from zkbench.prover.setups import ProvingSetup

app = typer.Typer()

Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Prove on this Dask cluster, which will see the key."),
]


def _prover(
    keys: "ProvingSetup", backend: "BackendName", jobs: int | None, scheduler: str | None
) -> AbstractContextManager["Prover"]:
    if scheduler is None:
        from zkbench.prover.provers import LocalProver

        return LocalProver(keys, backend, jobs)
    need_extra("distributed", "cluster", "--scheduler")
    from zkbench.prover.cluster import ClusterProver, exposures

    warn(exposures(scheduler))
    return ClusterProver(keys, scheduler, backend, jobs)


@contextmanager
def _proving(
    benchmark: str,
    signer: str,
    ledger: str,
    out: Path | None,
    backend: ProverName,
    jobs: int | None,
    setup: Path | None,
    scheduler: str | None,
) -> Iterator[tuple["Vault", "Prover"]]:
    from zkbench.author.vault import Vault
    from zkbench.prover.setups import load_setup
    from zkbench_cli.context import signing

    with signing(ledger, signer, out) as session:
        vault = Vault.open(session, benchmark)
        keys = load_setup(vault.secrets.seal.rules.circuit, setup)
        with _prover(keys, backend, jobs, scheduler) as prover:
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


def _watch(vault: "Vault", prover: "Prover") -> None:
    from zkbench.author.watching import watch
    from zkbench_ledger.service import Unavailable

    try:
        watch(vault, prover, lambda one: say(_result(vault, one)), tell, retry_on=(Unavailable,))
    except KeyboardInterrupt:
        tell("Stopped. The next run takes up whatever is still pending.")


@app.command(rich_help_panel=AUTHORS)
def grade(
    benchmark: Benchmark,
    signer: Signer,
    watch: Annotated[
        bool, typer.Option("--watch", help="Grade submissions as they arrive, until the close.")
    ] = False,
    prover: ProverName = "native",
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    setup: SetupFile = None,
    ledger: LedgerAt = DEFAULT_LEDGER,
    out: Outbox = None,
) -> None:
    """Prove the score of each pending submission. If it is interrupted, run it again."""
    from zkbench.author import grading

    with _proving(benchmark, signer, ledger, out, prover, jobs, setup, scheduler) as (
        vault,
        engine,
    ):
        if watch:
            return _watch(vault, engine)
        with progress_bar("Proving") as progress:
            resolved = grading.grade(vault, engine, progress)
        for submission in resolved:
            say(_result(vault, submission))
        if not resolved:
            say("Nothing is pending" + " in this export, which may be old" * bool(out) + ".")


@app.command(rich_help_panel=SETUPS)
def reprove(
    benchmark: Benchmark,
    signer: Signer,
    setup: SetupFile = None,
    prover: ProverName = "native",
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    ledger: LedgerAt = DEFAULT_LEDGER,
    out: Outbox = None,
) -> None:
    """Prove earlier results again, under another setup."""
    from zkbench.author import grading

    with _proving(benchmark, signer, ledger, out, prover, jobs, setup, scheduler) as (
        vault,
        engine,
    ):
        with progress_bar("Proving") as progress:
            proved = grading.reprove(vault, engine, progress)
        say(f"Proved {len(proved)} results again, under setup {engine.setup.key.id[:16]}.")


@app.command(rich_help_panel=SEASONS)
def audit(
    benchmark: Benchmark,
    signer: Signer,
    challenge: Annotated[
        list[int] | None,
        typer.Option(metavar="ENTRY", help="Answer this challenge. Repeat it for more."),
    ] = None,
    despite_successor: DespiteSuccessor = False,
    prover: ProverName = "native",
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    setup: SetupFile = None,
    ledger: LedgerAt = DEFAULT_LEDGER,
    out: Outbox = None,
) -> None:
    """Answer spot audits. This publishes the answers of the items drawn."""
    from zkbench.author import closing

    with _proving(benchmark, signer, ledger, out, prover, jobs, setup, scheduler) as (
        vault,
        engine,
    ):
        with progress_bar("Proving") as progress:
            answered = closing.answer_audits(
                vault, engine, progress, only=challenge or (), despite_successor=despite_successor
            )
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
