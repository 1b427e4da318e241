"""What the readers hand to the protocol: a key, or one model's answers, already normalised.

A normalised answer is a string, and the empty string is a blank. For `choice` it is the option's
number from 1, in decimal: option C is "3".
"""

from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["choice", "number", "text", "exact"]


@dataclass(frozen=True)
class Question:
    """The public side of an item. No field may derive from the answer."""

    id: str
    text: str | None = None
    choices: tuple[str, ...] = ()
    options: int = 0
    """How many options a `choice` item has; 0 for the other kinds."""


@dataclass(frozen=True)
class KeyItem:
    """One item of a key."""

    question: Question
    accepted: tuple[tuple[str, ...], ...] = field(repr=False)
    """Distinct normalised answers per credit tier, full credit first. Tier 0 is never empty."""
    section: str | None = None
    split: str | None = None


@dataclass(frozen=True)
class Key:
    """An answer key in file order, with what the key check found that does not stop a seal."""

    kind: Kind
    items: tuple[KeyItem, ...]
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Sheet:
    """What an owner knows of a benchmark, from its sealed rules and its question pack if any."""

    kind: Kind
    questions: tuple[Question, ...]
    """In the order of the key file, which is the order that answers without ids follow."""
    pattern: str | None = None
    normaliser_version: int = 1
    unicode_version: str = ""
    questions_digest: str | None = None
    """The sealed digest. With it, a log's option order can be checked without the pack."""


@dataclass(frozen=True)
class Coverage:
    """How the items of a run ended. The counts sum to the number of items."""

    answered: int = 0
    blank: int = 0
    unparsed: int = 0
    errored: int = 0
    timed_out: int = 0
    missing: int = 0


@dataclass(frozen=True)
class Run:
    """What a harness log says of its run, copied by allowlist. Times are Unix seconds."""

    model: str | None = None
    provider: str | None = None
    model_revision: str | None = None
    harness: str | None = None
    harness_version: str | None = None
    repository: str | None = None
    commit: str | None = None
    command: tuple[str, ...] = ()
    prompt_digest: str | None = None
    decoding: dict[str, str] = field(default_factory=dict)
    environment: dict[str, str] = field(default_factory=dict)
    started: int | None = None
    finished: int | None = None


@dataclass(frozen=True)
class Answers:
    """One model's answers, in the order of the sheet's questions."""

    values: tuple[str, ...] = field(repr=False)
    transcripts: tuple[str, ...] = field(repr=False)
    """The model's raw output for each item; empty where there is none."""
    coverage: Coverage = Coverage()
    run: Run = field(default_factory=Run)
    warnings: tuple[str, ...] = ()
