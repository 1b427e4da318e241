"""Every file of the site, by path. The server asks for one at a time, a static build for all."""

import json
import re
import time
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from zkbench.crypto.checkpoint import Checkpoint
from zkbench.errors import InputError
from zkbench.protocol.circuits import CIRCUITS
from zkbench.protocol.state import Season, State
from zkbench.report.cells import shown_rows
from zkbench.report.documents import board_csv
from zkbench.verifier.rows import Board, Row
from zkbench.verifier.trust import Trust
from zkbench_ledger.web.abridged import Abridged, abridge
from zkbench_ledger.web.evidence import Collector
from zkbench_ledger.web.libraries import has_libraries, library_files
from zkbench_ledger.web.rendering import render, row_path, season_path
from zkbench_ledger.web.source import Source

ENTRIES_A_PAGE = 50
REMEMBERED_ENTRIES = 2048
_ENTRY = re.compile(r"entries/(?:from-)?([0-9]{1,16})\.(?:html|json)")
_SEASON = re.compile(r"benchmarks/([^/]+/[^/]+)/.+")

BoardMaker = Callable[[State, Season], Board]
Files = dict[str, Callable[[str], bytes]]
"""By path, the function that makes the file from its path."""


class Site:
    """The pages of one ledger. `export` is the path at which the whole ledger is offered."""

    def __init__(self, source: Source, trust: Trust, boards: BoardMaker, export: str) -> None:
        self._source, self._trust, self._boards, self._export = source, trust, boards, export
        self._collector = Collector(source)
        self._abridged = lru_cache(REMEMBERED_ENTRIES)(self._abridge)

    def file(self, path: str) -> bytes | None:
        """The file at `path`, if there is one. A path is only ever looked up, never opened."""
        make = self._files_near(path).get(path)
        return make(path) if make else None

    def every_file(self) -> Iterator[tuple[str, bytes]]:
        """Each path and its content, the front page last."""
        for files in self._all_groups(self._source.state()):
            for path, make in files.items():
                yield path, make(path)

    def missing(self, path: str) -> bytes:
        """The page that says there is nothing at `path`."""
        return self._page("missing.html", self._source.state())(path)

    def _files_near(self, path: str) -> Files:
        if path.startswith("assets/"):
            return self._assets()
        state = self._source.state()
        if entry := _ENTRY.fullmatch(path):
            return self._entry_files(state, int(entry[1])) if int(entry[1]) < state.size else {}
        if title := _SEASON.fullmatch(path):
            try:
                season = state.find(title[1])
            except InputError:
                return {}
            return self._season_files(state, season)
        return self._top_files(state)

    def _all_groups(self, state: State) -> Iterator[Files]:
        yield self._assets()
        yield from (self._entry_files(state, index) for index in range(state.size))
        yield from (self._season_files(state, season) for season in state.all_seasons())
        yield self._top_files(state)

    def _page(self, template: str, state: State, **values: Any) -> Callable[[str], bytes]:
        now = int(time.time())
        return partial(render, template, state=state, export=self._export, now=now, **values)

    def _assets(self) -> Files:
        own = {f"assets/{file.name}": file for file in Path(__file__).with_name("assets").iterdir()}
        on_disk = own | library_files()
        trusted = {name: [one.id for one in self._trust.accepted(name)] for name in CIRCUITS}
        files: Files = dict.fromkeys(on_disk, lambda path: on_disk[path].read_bytes())
        return files | {"assets/trusted.json": lambda _: json.dumps(trusted).encode()}

    def _top_files(self, state: State) -> Files:
        return {
            "entries/index.html": partial(self._listing, state, state.size - ENTRIES_A_PAGE),
            "retired.html": self._page("benchmarks.html", state, retired=True),
            "index.html": self._page("benchmarks.html", state, retired=False),
        }

    def _season_files(self, state: State, season: Season) -> Files:
        board = self._boards(state, season)
        page = partial(self._page, state=state, season=season, board=board)
        files: Files = {
            row_path(season, row.model): partial(self._row, state, season, board, row)
            for row in shown_rows(board, everything=True)
        }
        return files | {
            season_path(season, "rules.html"): page("rules.html"),
            season_path(season, "board.csv"): lambda _: board_csv(board).encode(),
            season_path(season, "all.html"): page("board.html", everything=True),
            season_path(season): page("board.html", everything=False),
        }

    def _row(self, state: State, season: Season, board: Board, row: Row, path: str) -> bytes:
        one = season.submissions[row.nullifier]
        values: dict[str, Any] = {"evidence": None, "libraries": False}
        if one.grade:
            setup = row.setup or one.grade.body.proved.setup
            evidence = self._collector.evidence(state, season, one, setup)
            accepted = self._trust.accepted(season.sealed.rules.circuit)
            values = {
                "evidence": evidence,
                "libraries": has_libraries(),
                "head": Checkpoint.parse(evidence["checkpoint"]),
                "rests_on": [self._abridged(entry["index"]) for entry in evidence["entries"]],
                "setup": setup,
                "trusted": next((known for known in accepted if known.id == setup), None),
            }
        page = self._page("row.html", state, season=season, board=board, row=row, one=one)
        return partial(page, **values)(path)

    def _entry_files(self, state: State, index: int) -> Files:
        files: Files = {
            f"entries/{index}.json": lambda _: self._source.page(index, 1)[0],
            f"entries/{index}.html": partial(self._entry, state, index),
        }
        if index % ENTRIES_A_PAGE == 0:
            files[f"entries/from-{index}.html"] = partial(self._listing, state, index)
        return files

    def _abridge(self, index: int) -> Abridged:
        return abridge(self._source.page(index, 1)[0])

    def _entry(self, state: State, index: int, path: str) -> bytes:
        return self._page("entry.html", state, entry=self._abridged(index))(path)

    def _listing(self, state: State, start: int, path: str) -> bytes:
        shown = range(max(start, 0), min(start + ENTRIES_A_PAGE, state.size))
        return self._page(
            "entries.html",
            state,
            entries=[self._abridged(index) for index in reversed(shown)],
            older=(shown.start - 1) // ENTRIES_A_PAGE * ENTRIES_A_PAGE if shown.start else None,
            newer=shown.stop if shown.stop < state.size else None,
            checkpoint=self._source.checkpoint(),
        )(path)
