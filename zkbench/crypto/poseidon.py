"""Poseidon over the BN254 scalar field, equal to circomlib's at every width.

The constants are derived, as the Poseidon paper specifies, from a Grain shift register seeded with
the parameters. The first matrix drawn is the one that circomlib uses, at all of its widths.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import compress, islice
from operator import mul

from zkbench.crypto.canonical import SCALAR_ORDER as R

_FULL_ROUNDS = 8
_PARTIAL_ROUNDS = (56, 57, 56, 60, 60, 63, 64, 63, 60, 66, 60, 65, 70, 60, 64, 68)
_RATE = 15

Matrix = list[list[int]]


def _grain(width: int, partial_rounds: int) -> Iterator[int]:
    """254-bit numbers from the self-shrinking register: of each two bits, 1b yields b."""
    seed = f"010000{254:012b}{width:012b}{_FULL_ROUNDS:010b}{partial_rounds:010b}" + "1" * 30
    register = int(seed, 2)

    def clock() -> str:
        # The nearest tap is 18 places from the input, so 16 bits can be made at once.
        nonlocal register
        r = register
        new = (r >> 64 ^ r >> 51 ^ r >> 41 ^ r >> 26 ^ r >> 13 ^ r >> 2) & 0xFFFF
        register = (r << 16 | new) & (1 << 80) - 1
        return f"{new:016b}"

    for _ in range(10):
        clock()
    pending = ""
    while True:
        while len(pending) < 254:
            raw = "".join([clock() for _ in range(64)])
            pending += "".join(compress(raw[1::2], map("1".__eq__, raw[::2])))
        yield int(pending[:254], 2)
        pending = pending[254:]


@cache
def constants(width: int) -> tuple[Matrix, Matrix]:
    """The round constants, a row for each round, and the Cauchy mixing matrix."""
    partial_rounds = _PARTIAL_ROUNDS[width - 2]
    numbers = _grain(width, partial_rounds)
    elements = (number for number in numbers if number < R)
    rounds = [list(islice(elements, width)) for _ in range(_FULL_ROUNDS + partial_rounds)]
    xs, ys = list(islice(numbers, width)), list(islice(numbers, width))
    return rounds, [[pow(x + y, -1, R) for y in ys] for x in xs]


def poseidon(inputs: Sequence[int]) -> int:
    """Hash 1 to 16 field elements."""
    if not 1 <= len(inputs) <= 16 or not all(0 <= value < R for value in inputs):
        raise ValueError("Poseidon takes 1 to 16 integers, each below the scalar order")
    rounds, matrix = constants(len(inputs) + 1)
    partial = range(_FULL_ROUNDS // 2, len(rounds) - _FULL_ROUNDS // 2)
    state = [0, *inputs]
    for number, added in enumerate(rounds):
        state = [value + constant for value, constant in zip(state, added, strict=True)]
        if number in partial:
            state[0] = pow(state[0], 5, R)
        else:
            state = [pow(value, 5, R) for value in state]
        state = [sum(map(mul, row, state)) % R for row in matrix]
    return state[0]


def commit(context: int, salt: int, words: Sequence[int]) -> int:
    """The `Commitment` template of the circuits."""
    payload = [salt, *words]
    link = context
    for start in range(0, len(payload), _RATE):
        link = poseidon([link, *payload[start : start + _RATE]])
    return link
