"""The entry point: it gathers the commands, and turns errors into messages and exit statuses."""

import os
import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from zkbench.errors import InputError, ZkbenchError
from zkbench_cli import commands
from zkbench_cli.output import say, tell

app = typer.Typer(
    name="zkbench",
    help="Sealed benchmarks: a secret answer key, and a zero-knowledge proof of every score.",
    epilog="ZKBENCH_HOME holds identities, vaults and receipts. ZKBENCH_PASSPHRASE unlocks them.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # Its tracebacks can show local variables, which hold secrets.
    context_settings={"help_option_names": ["--help", "-h"]},
)


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"zkbench {version('sealed-zkbench')}")
        raise typer.Exit


@app.callback()
def _options(
    context: typer.Context,
    ledger: Annotated[
        str | None, typer.Option(metavar="LEDGER", help="The same as each command's --ledger.")
    ] = None,
    _: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    if ledger:
        from unittest.mock import patch

        context.with_resource(patch.dict(os.environ, ZKBENCH_LEDGER=ledger))


for _module in pkgutil.iter_modules(commands.__path__):
    app.add_typer(import_module(f"{commands.__name__}.{_module.name}").app)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command, and exit with its status."""
    try:
        app(arguments, prog_name="zkbench")
    except ZkbenchError as error:
        tell(f"Error: {error}")
        sys.exit(error.exit_status)
    except OSError as error:
        tell(f"Error: {error}")
        sys.exit(InputError.exit_status)
