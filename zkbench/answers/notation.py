"""What only a whole column can tell: how it names options, and its decimal mark."""

import re
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from zkbench.answers.choices import DEFAULT_OPTIONS, by_letter, by_text
from zkbench.answers.model import Kind, Question
from zkbench.answers.numbers import unclear_mark, with_decimal_point
from zkbench.errors import InputError

DecimalMark = Literal["point", "comma"]

_INDEX = re.compile(r"\s*+([0-9]{1,4})(?:\.0+)?\s*")


class Cell(NamedTuple):
    """A written answer, and the item that it answers."""

    text: str
    question: Question


Reading = Callable[[Cell], int | None]
"""The option that a cell names: 0 if none, None if the notation does not cover the cell."""


def choice_reading(
    source: object, cells: Sequence[Cell], index_base: int | None, option_text: bool
) -> Reading:
    """Decide whether the column holds indices or option text. Letters need no decision."""
    if index_base not in (None, 0, 1):
        raise InputError("--index-base is 0 or 1.")
    if option_text:
        if not any(cell.question.choices for cell in cells):
            raise InputError(
                f"{source}: --option-text needs the options: --choices-field for a key, "
                "--pack for answers."
            )
        return lambda cell: by_text(*cell)
    if index_base is not None:
        return _indexed(index_base)
    filled = [cell for cell in cells if cell.text.strip()]
    indices = [(int(m[1]), cell) for cell in filled if (m := _INDEX.fullmatch(cell.text))]
    others = [cell for cell in filled if not _INDEX.fullmatch(cell.text)]
    if 2 * len(indices) <= len(filled):
        # Among option texts, "A" is the option that reads "A", such as a blood group.
        texts = sum(not by_letter(c.text, c.question.options) for c in filled if by_text(*c))
        as_text = 2 * texts > len(filled) or (texts and all(by_text(*cell) for cell in others))
        return lambda cell: (by_text(*cell) or None) if as_text else None
    bases = [b for b in (0, 1) if all(0 <= n - b < c.question.options for n, c in indices)]
    as_text = all(by_text(*cell) for _, cell in indices)
    if as_text and not bases:
        return lambda cell: by_text(*cell) or None
    if len(bases) == 1 and not as_text:
        return _indexed(bases[0])
    doubt = "either" if bases else "neither"
    raise InputError(
        f"{source}: the answers are numbers, and they fit {doubt} way of counting options. Pass "
        "--index-base 0 if 0 is the first option, --index-base 1 if 1 is, or --option-text if "
        "they are the options' own text."
    )


def _indexed(base: int) -> Reading:
    def read(cell: Cell) -> int | None:
        match = _INDEX.fullmatch(cell.text)
        if not match:
            return None
        option = int(match[1]) - base + 1
        return option if option <= cell.question.options else 0

    return read


def with_known_mark(
    kind: Kind, text: str, mark: DecimalMark | None, semicolons: bool, place: Callable[[], str]
) -> str:
    """`text` with a decimal point. Refuses a number whose mark is in doubt."""
    if mark not in (None, "point", "comma"):
        raise InputError("--decimal-mark is 'point' or 'comma'.")
    if kind != "number" or mark == "point":
        return text
    if mark == "comma":
        return with_decimal_point(text)
    if unclear_mark(text, semicolons):
        raise InputError(
            f"{place()}: this number may be written with a decimal comma. Pass --decimal-mark "
            "comma (1.234,5) or --decimal-mark point (1,234.5)."
        )
    return text


def plainly_an_answer(kind: Kind) -> Callable[[str], bool] | None:
    """A test for a cell that no one would use as a column name, for kinds that have one."""
    if kind == "choice":
        return lambda cell: cell.isupper() and by_letter(cell, DEFAULT_OPTIONS) > 0
    return None
