"""Keeping a ledger and reaching one: the operator's database, its server, clients and witnesses."""

from contextlib import AbstractContextManager
from pathlib import Path

from zkbench_ledger.service import Service


def open_ledger(location: str, home: Path) -> AbstractContextManager[Service]:
    """The ledger at a SQLite path, a database URL or an http(s) URL, as a context manager."""
    if location.lower().startswith(("http://", "https://")):
        from zkbench_ledger.client import Client

        return Client(location, home)

    from zkbench_ledger.operator import Operator

    return Operator(location, home=home)
