"""`zkbench verify`."""

from typing import Annotated, Literal

import typer

from zkbench_cli.options import DEFAULT_LEDGER, VERIFIERS, AsJson, LedgerAt
from zkbench_cli.output import say_json, tell

app = typer.Typer()


@app.command(rich_help_panel=VERIFIERS)
def verify(
    source: Annotated[
        str | None, typer.Argument(metavar="[LEDGER]", help="An export, or any other ledger.")
    ] = None,
    as_json: AsJson = False,
    strict: Annotated[bool, typer.Option("--strict", help="Treat warnings as failures.")] = False,
    backend: Annotated[
        Literal["native", "py-ecc"], typer.Option(help="What checks the proofs.")
    ] = "native",
    benchmark: Annotated[
        str | None, typer.Option(metavar="NAME", help="Judge only this benchmark's scores.")
    ] = None,
    operator: Annotated[
        str | None, typer.Option(metavar="KEY", help="Require this operator's key or fingerprint.")
    ] = None,
    witness: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY", help="Require this witness's cosignature. Repeat it for more."),
    ] = None,
    ledger: LedgerAt = DEFAULT_LEDGER,
) -> None:
    """Check every entry and proof, trusting neither the authors nor the operator."""
    import time

    from zkbench.home import Home
    from zkbench.verifier.policy import Policy
    from zkbench.verifier.verdict import judge
    from zkbench_cli.context import any_ledger
    from zkbench_cli.showing import show_verdict

    policy = Policy(Home().trust(), backend, strict, benchmark, operator, witness or ())
    with any_ledger(source or ledger) as opened:
        verdict = judge(opened, policy, int(time.time()))
    if as_json:
        say_json(verdict.to_json())
        for error in verdict.errors:
            tell(f"Error: {error}")
    else:
        show_verdict(verdict)
    raise typer.Exit(0 if verdict.verified else 1)
