"""The ledger's HTTP server. It needs the `server` extra."""

from zkbench_ledger.server.app import create_app
from zkbench_ledger.server.limits import Limits
from zkbench_ledger.server.run import serve

__all__ = ["Limits", "create_app", "serve"]
