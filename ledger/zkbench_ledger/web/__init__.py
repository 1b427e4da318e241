"""The web pages. One renderer makes them for the server (`routes`) and for a static site."""

from zkbench_ledger.web.libraries import install_libraries
from zkbench_ledger.web.static_site import write_site

__all__ = ["install_libraries", "write_site"]
