"""The pages, as routes of the server."""

from pathlib import PurePosixPath
from urllib.parse import quote

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from zkbench.verifier.trust import Trust
from zkbench_ledger.web.rendering import POLICY
from zkbench_ledger.web.site import BoardMaker, Site
from zkbench_ledger.web.source import Source

_HEADERS = {
    "Content-Security-Policy": f"{POLICY}; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".json": "application/json",
    ".csv": "text/csv",
    ".svg": "image/svg+xml",
}


def web_router(source: Source, trust: Trust, boards: BoardMaker) -> APIRouter:
    """Routes to mount at the root, beside `/export`. `boards` must rank under the same `trust`."""
    site, router = Site(source, trust, boards, "export"), APIRouter(include_in_schema=False)

    def answer(path: str) -> Response:
        if not path.rpartition("/")[2]:
            path += "index.html"
        content = site.file(path)
        if content is None and site.file(f"{path}/index.html") is not None:
            return RedirectResponse(f"./{quote(path.rpartition('/')[2])}/", headers=_HEADERS)
        if content is None:
            return Response(site.missing(path), 404, _HEADERS, "text/html")
        return Response(
            content, 200, _HEADERS, _TYPES.get(PurePosixPath(path).suffix, "text/plain")
        )

    def add(start: str, pattern: str = "") -> None:
        def page(request: Request) -> Response:
            return answer(start + request.path_params.get("rest", ""))

        router.add_api_route(f"/{start}{pattern}", page, methods=["GET", "HEAD"])

    for name in ("", "index.html", "retired.html"):
        add(name)
    for folder in ("assets/", "benchmarks/", "entries/"):
        add(folder, "{rest:path}")
    return router
