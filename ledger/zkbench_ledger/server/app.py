"""The application: the JSON API under /api/v1, the export, their description, and the pages."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any

from fastapi import FastAPI
from pydantic.json_schema import models_json_schema

from zkbench.crypto.cosignature import Witness
from zkbench.protocol.entries import Entry
from zkbench.verifier.trust import Trust
from zkbench_ledger.operator import Operator
from zkbench_ledger.server import board_routes, export_route, log_routes
from zkbench_ledger.server.limits import Limiter, Limits
from zkbench_ledger.server.problems import report_problems
from zkbench_ledger.web.routes import web_router
from zkbench_ledger.wire import API, Cosignature, Problem

_PROBLEMS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Problem, "description": "Malformed, too large, refused or too frequent"},
    503: {"model": Problem, "description": "The database failed. A retry is safe"},
}


class _Application(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """Adds the bodies that routes parse themselves."""
        if not self.openapi_schema:
            _, bodies = models_json_schema(
                [(Entry, "validation"), (Cosignature, "validation")],
                ref_template="#/components/schemas/{model}",
            )
            super().openapi()["components"]["schemas"].update(bodies["$defs"])
        return super().openapi()


def create_app(
    operator: Operator,
    limits: Limits | None = None,
    witnesses: Sequence[Witness] = (),
    trust: Trust | None = None,
) -> FastAPI:
    """Serve a ledger, and close it at shutdown. Only `witnesses` may add cosignatures.

    `trust` names the setups that it takes and ranks proofs under: by default, the shipped ones.
    """

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        operator.close()  # SQLite then folds its write-ahead log back into the one file.

    # FastAPI's own documentation pages load scripts from a CDN, so they are off.
    app = _Application(
        title="zkbench ledger", version="1", docs_url=None, redoc_url=None, lifespan=lifespan
    )
    app.state.operator = operator
    app.state.trust = trust = trust or Trust()
    app.state.boards = board_routes.Boards(trust)
    app.state.witnesses = {str(witness): witness for witness in witnesses}
    app.include_router(log_routes.router, prefix=API, responses=_PROBLEMS)
    app.include_router(board_routes.router, prefix=API, responses=_PROBLEMS)
    app.include_router(export_route.router, responses=_PROBLEMS)
    app.include_router(web_router(operator, trust, app.state.boards.of))
    app.add_middleware(Limiter, limits=limits or Limits())
    report_problems(app)
    return app
