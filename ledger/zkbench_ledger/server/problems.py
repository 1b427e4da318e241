"""How errors become responses."""

import logging

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.requests import ClientDisconnect

from zkbench.errors import Refused, ZkbenchError
from zkbench_ledger.wire import Problem

_log = logging.getLogger("uvicorn.error")


def problem(status: int, rule: str, reason: str) -> Response:
    """A failure, as the API reports it."""
    body = Problem(rule=rule, reason=reason).model_dump_json()
    return Response(body, status, media_type="application/json")


def report_problems(app: FastAPI) -> None:
    """A refusal keeps its rule and reason. A fault of the server's own is only logged."""

    @app.exception_handler(Refused)
    async def refused(_: Request, error: Refused) -> Response:
        return problem(413 if error.rule == "size" else 422, error.rule, error.reason)

    @app.exception_handler(RequestValidationError)
    async def malformed(_: Request, error: RequestValidationError) -> Response:
        fault = error.errors()[0]
        return problem(400, "request", f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}")

    @app.exception_handler(ClientDisconnect)
    async def abandoned(_: Request, __: ClientDisconnect) -> Response:
        return problem(400, "request", "the request ended before its body did")

    @app.exception_handler(ZkbenchError)
    async def unavailable(_: Request, error: ZkbenchError) -> Response:
        _log.error("%s", error)
        return problem(503, "unavailable", "the server cannot use its database. Tell its operator")
