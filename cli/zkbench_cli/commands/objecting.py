"""Refuting a void, asking for a spot audit, and disputing a row."""

from typing import Annotated

import typer

from zkbench_cli.options import (
    DEFAULT_LEDGER,
    OWNERS,
    Benchmark,
    LedgerAt,
    Model,
    Outbox,
    Reason,
    Signer,
)
from zkbench_cli.output import say

app = typer.Typer()


@app.command(rich_help_panel=OWNERS)
def refute(
    benchmark: Benchmark,
    model: Model,
    signer: Signer,
    ledger: LedgerAt = DEFAULT_LEDGER,
    out: Outbox = None,
) -> None:
    """After the close, show that a void was wrong. This publishes your answers."""
    from zkbench.owner import objections
    from zkbench_cli.context import signing

    with signing(ledger, signer, out) as session:
        objections.refute(session, benchmark, model)
        say(f"Refuted the void of {model}.")


@app.command(rich_help_panel=OWNERS)
def challenge(
    benchmark: Benchmark, signer: Signer, ledger: LedgerAt = DEFAULT_LEDGER, out: Outbox = None
) -> None:
    """After the close, ask the author to show and prove a random sample of the key."""
    from zkbench.owner import objections
    from zkbench_cli.context import signing

    with signing(ledger, signer, out) as session:
        say(f"Asked for a spot audit, at entry {objections.challenge(session, benchmark)}.")


@app.command(rich_help_panel=OWNERS)
def dispute(
    benchmark: Benchmark,
    model: Model,
    signer: Signer,
    reason: Reason,
    replay_by: Annotated[
        str | None,
        typer.Option(metavar="HANDLE", help="Dispute this attestor's replay, not the row."),
    ] = None,
    ledger: LedgerAt = DEFAULT_LEDGER,
    out: Outbox = None,
) -> None:
    """Object to a row or a replay, within its dispute window."""
    from zkbench.owner import objections
    from zkbench_cli.context import signing

    with signing(ledger, signer, out) as session:
        index = objections.dispute(session, benchmark, model, reason, replay_by)
        say(f"Disputed {model}, at entry {index}.")
