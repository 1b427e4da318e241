"""The four kinds of answer and their normalisers.

A seal names `NORMALISER_VERSION`. Any change to a result here, or in extraction, needs a new one.
"""

import re
import string
import unicodedata

from zkbench.answers.choices import DEFAULT_OPTIONS, letter, normalise_choice
from zkbench.answers.model import Kind, Question
from zkbench.answers.numbers import display_number, normalise_number
from zkbench.errors import InputError

NORMALISER_VERSION = 1

_ARTICLES = frozenset({"a", "an", "the"})
_ANY_ITEM = Question("", options=DEFAULT_OPTIONS)
# A minus sign, a decimal point or a fraction bar changes a number, so those stay.
_MARK = re.compile(r"((?<!\S)-(?=[0-9])|(?<=[0-9])[./](?=[0-9]))|[^0-9a-z\s]")


def check_version(version: int) -> None:
    """Refuse a benchmark sealed with a normaliser that this release lacks."""
    if version != NORMALISER_VERSION:
        raise InputError(
            f"This benchmark was sealed with normaliser version {version}, and this zkbench has "
            f"version {NORMALISER_VERSION}. Upgrade zkbench."
        )


def normalise(kind: Kind, text: str, question: Question = _ANY_ITEM) -> str:
    """The canonical form of a bare answer; empty if `text` is not an answer of this kind."""
    match kind:
        case "choice":
            return normalise_choice(text, question)
        case "number":
            return normalise_number(text)
        case "text":
            return normalise_text(text)
        case "exact":
            return text.strip()


def normalise_text(text: str) -> str:
    """NFKC and case folding, then no punctuation, English articles or extra spaces."""
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
    words = _MARK.sub(_kept, folded.replace("\u2212", "-")).split()
    return " ".join(word for word in words if word not in _ARTICLES)


def _kept(match: re.Match[str]) -> str:
    return match[0] if match[1] or not is_dropped(match[0]) else ""


def is_dropped(character: str) -> bool:
    """Whether `text` deletes this character: punctuation, or an invisible one."""
    category = unicodedata.category(character)
    return category[0] == "P" or category in ("Cc", "Cf") or character in string.punctuation


def display(kind: Kind, value: str) -> str:
    """A normalised answer as people write it: choice "3" is "C", number "5/2" is "2.5"."""
    if value and kind == "choice":
        return letter(int(value))
    if value and kind == "number":
        return display_number(value)
    return value
