"""The entry point: it gathers the commands, and turns errors into messages and exit statuses."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from zkbench.errors import InputError, ZkbenchError
from zkbench_cli.helping import ByRole
from zkbench_cli.output import say, tell

# In the order of `--help`.
_MODULES = """
    demo identity doctor sealing admitting grading seasons submitting objecting transcript verifying
    boards bundle probe interop attack ledger inspecting serving site timestamp ceremony trust
"""

app = typer.Typer(
    name="zkbench",
    cls=ByRole,
    rich_markup_mode=None,
    help="Sealed benchmarks: a secret answer key, and a zero-knowledge proof of every score.",
    epilog="ZKBENCH_HOME holds identities, vaults and receipts. ZKBENCH_PASSPHRASE unlocks them.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # Its tracebacks can show local variables, which hold secrets.
    context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100},
)


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"zkbench {version('sealed-zkbench')}")
        raise typer.Exit


@app.callback()
def _options(
    ledger: Annotated[
        str | None, typer.Option(metavar="LEDGER", help="The same as each command's --ledger.")
    ] = None,
    _: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    if ledger:
        os.environ["ZKBENCH_LEDGER"] = ledger


for _name in _MODULES.split():
    app.add_typer(import_module(f"zkbench_cli.commands.{_name}").app)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command, and exit with its status."""
    # Most objects come from imports and live to the end, so looking for cycles in them is waste.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        app(arguments, prog_name="zkbench")
    except ZkbenchError as error:
        tell(f"Error: {error}")
        sys.exit(error.exit_status)
    except OSError as error:
        tell(f"Error: {error}")
        sys.exit(InputError.exit_status)
