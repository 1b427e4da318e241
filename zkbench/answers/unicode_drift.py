"""Characters that the `text` normaliser may treat differently under two Unicode versions."""

import re
import unicodedata

from zkbench.answers.kinds import is_dropped

# Punctuation, format, combining and compatibility characters, by the version that added them.
# Each was found by comparing the tables of two Python releases.
_ADDED = {
    (15, 0, 0): re.compile(
        "[\U00010efd-\U00010eff\U00011b00-\U00011b09\U00011f41-\U00011f4f"
        "\U00013439-\U0001343f\U0001e030-\U0001e06d\U0001e08f\U0001e4ec-\U0001e4ef]"
    ),
}
_COMPARED = {"14.0.0": (14, 0, 0), "15.0.0": (15, 0, 0), "15.1.0": (15, 1, 0)}


def may_differ(text: str, sealed: str, local: str = unicodedata.unidata_version) -> bool:
    """Whether `text` could normalise differently under the `sealed` and the `local` version."""
    if text.isascii() or sealed in ("", local):
        return False
    if sealed in _COMPARED and local in _COMPARED:
        older, newer = sorted((_COMPARED[sealed], _COMPARED[local]))
        return any(older < at <= newer and added.search(text) for at, added in _ADDED.items())
    return any(map(_unsettled, set(text)))


def _unsettled(character: str) -> bool:
    """Unassigned here, or a late addition that the normaliser does not simply pass through."""
    if unicodedata.ucd_3_2_0.category(character) != "Cn":
        return False
    return (
        unicodedata.category(character) == "Cn"
        or is_dropped(character)
        or unicodedata.combining(character) != 0
        or unicodedata.normalize("NFKC", character.casefold()) != character
    )
