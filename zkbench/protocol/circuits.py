"""The two grading circuits' sizes, and how answers become their field elements."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from zkbench.crypto.domains import Tag, field_digest
from zkbench.errors import require

CircuitName = Literal["choice-v1", "text-v1"]

PUBLIC_INPUTS = (
    "keyContext",
    "keyCommitment",
    "answersContext",
    "answersCommitment",
    "chainContext",
    "before",
    "after",
    "points",
    "lastLayer",
    "low",
    "high",
)
MAX_OPTIONS = 15
_WORD_BITS = 252
_OPTIONS = {"": 0} | {str(option): option for option in range(1, MAX_OPTIONS + 1)}


def _pack(lanes: Sequence[int], bits: int) -> list[int]:
    held = _WORD_BITS // bits
    return [
        sum(lane << place * bits for place, lane in enumerate(lanes[start : start + held]))
        for start in range(0, len(lanes), held)
    ]


@dataclass(frozen=True)
class Circuit:
    """One instance of the `Step` template.

    A *value* is an answer as a number: an option from 1, or a digest. The value 0 is a blank
    answer or a dead key slot, and fills a shard's unused slots.
    """

    name: CircuitName
    size: int
    packed: bool

    @property
    def value_bytes(self) -> int:
        """The room that one value takes in an envelope."""
        return 1 if self.packed else 31

    def value(self, answer: str) -> int:
        """The value of a normalised answer."""
        if not self.packed:
            return field_digest(Tag.ANSWER, answer) if answer else 0
        require(answer in _OPTIONS, "answer", "a choice is not an option's number from 1 to 15")
        return _OPTIONS[answer]

    def answer_words(self, values: Sequence[int]) -> list[int]:
        """What an answers commitment holds."""
        lanes = self._filled(values)
        return _pack(lanes, 4) if self.packed else lanes

    def key_words(self, values: Sequence[int]) -> list[int]:
        """What a key commitment holds. A packed key stores value - 1, so dead is 15."""
        lanes = self._filled(values)
        return _pack([(lane - 1) % 16 for lane in lanes], 4) if self.packed else lanes

    def mask_words(self, credited: Sequence[int]) -> list[int]:
        """The mask, as a state commitment holds it."""
        return _pack(self._filled(credited), 1)

    def _filled(self, values: Sequence[int]) -> list[int]:
        return [*values, *[0] * (self.size - len(values))]


CHOICE = Circuit("choice-v1", 1228, packed=True)
TEXT = Circuit("text-v1", 179, packed=False)
CIRCUITS: dict[CircuitName, Circuit] = {circuit.name: circuit for circuit in (CHOICE, TEXT)}


def circuit_for(kind: str, options: Sequence[int]) -> Circuit:
    """The circuit that grades this kind of answer."""
    return CHOICE if kind == "choice" and max(options, default=0) <= MAX_OPTIONS else TEXT
