"""Entries, cut down to a size that a page can show."""

import json
from typing import Any, NamedTuple

MAX_ELEMENTS = 8
MAX_TEXT = 400
MAX_CHARACTERS = 20_000


class Abridged(NamedTuple):
    """`benchmark` is an id or a title. It and `nullifier` are empty where there is none."""

    position: int
    time: int
    signer: str
    type: str
    benchmark: str
    nullifier: str
    size: int
    text: str


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}… {len(text) - most} more characters"


def _shortened(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _shortened(inner) for name, inner in value.items()}
    if isinstance(value, list):
        rest = len(value) - MAX_ELEMENTS
        return [*map(_shortened, value[:MAX_ELEMENTS]), *[f"… {rest} more"] * (rest > 0)]
    return _cut(value, MAX_TEXT) if isinstance(value, str) else value


def abridge(data: bytes) -> Abridged:
    """A leaf that the rules have accepted."""
    leaf = json.loads(data)
    signer, body = leaf["entry"]["signer"], leaf["entry"]["body"]
    rules = body.get("rules")
    title = f"{signer}/{rules['name']}@{rules['version']}" if rules else ""
    return Abridged(
        position=leaf["index"],
        time=leaf["time"],
        signer=signer,
        type=body["type"],
        benchmark=body.get("benchmark", title),
        nullifier=body.get("nullifier", ""),
        size=len(data),
        text=_cut(json.dumps(_shortened(leaf), indent=2, ensure_ascii=False), MAX_CHARACTERS),
    )
