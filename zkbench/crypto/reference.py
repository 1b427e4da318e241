"""A second Groth16 verifier, in pure Python on py-ecc. It shares no check with the native one.

py-ecc reduces any integer silently and does not test for the subgroup, so both are tested here.
"""

import secrets
import sys
from collections.abc import Iterable, Sequence
from functools import lru_cache, reduce
from importlib import import_module
from operator import mul
from typing import Any, NamedTuple

from zkbench.crypto.groth16 import G1, G2, Claim, VerifyingKey
from zkbench.errors import Refused, require

# Importing py-ecc lifts the recursion limit, which is what stops deeply nested JSON before it
# overflows the C stack. Nothing used here needs more than the default.
_limit = sys.getrecursionlimit()
bn = import_module("py_ecc.optimized_bn128")
sys.setrecursionlimit(_limit)

_Point = Any  # Projective coordinates, in py-ecc's field classes.
_WEIGHT_BITS = 128


class _Key(NamedTuple):
    alpha: _Point
    beta: _Point
    gamma: _Point
    delta: _Point
    ic: list[_Point]


class _Claim(NamedTuple):
    name: str
    inputs: tuple[int, ...]
    a: _Point
    b: _Point
    c: _Point


class _Reader(NamedTuple):
    """Reads the points of one key or proof, and refuses in its name."""

    rule: str
    name: str

    def _numbers(self, texts: Iterable[str]) -> list[int]:
        numbers = []
        for text in texts:
            number = int(text) if text.isdecimal() and len(text) < 80 else -1
            canonical = str(number) == text and 0 <= number < bn.field_modulus
            require(canonical, self.rule, f"{self.name} has a coordinate that is not canonical")
            numbers.append(number)
        require(any(numbers), self.rule, f"{self.name} holds the point at infinity")
        return numbers

    def _require_in_group(self, condition: bool) -> None:
        reason = f"{self.name} has a point off the curve or outside the subgroup"
        require(condition, self.rule, reason)

    def g1(self, coordinates: G1) -> _Point:
        x, y = self._numbers(coordinates)
        point = bn.FQ(x), bn.FQ(y), bn.FQ.one()
        self._require_in_group(bn.is_on_curve(point, bn.b))  # This curve has prime order.
        return point

    def g2(self, coordinates: G2) -> _Point:
        numbers = self._numbers((*coordinates[0], *coordinates[1]))
        point = bn.FQ2(numbers[:2]), bn.FQ2(numbers[2:]), bn.FQ2.one()
        self._require_in_group(
            bn.is_on_curve(point, bn.b2) and bn.is_inf(bn.multiply(point, bn.curve_order))
        )
        return point


@lru_cache(maxsize=32)
def _read_key(key: VerifyingKey) -> _Key:
    read = _Reader("setup", "the verification key")
    beta, gamma, delta = map(read.g2, (key.beta, key.gamma, key.delta))
    require(gamma not in (delta, bn.neg(delta)), "setup", "the verification key has gamma = ±delta")
    return _Key(read.g1(key.alpha), beta, gamma, delta, list(map(read.g1, key.ic)))


def _read_claim(key: _Key, claim: Claim, name: str) -> _Claim:
    inputs, proof = claim
    require(len(inputs) + 1 == len(key.ic), "proof", f"{name} has the wrong number of inputs")
    in_field = all(0 <= value < bn.curve_order for value in inputs)
    require(in_field, "proof", f"{name} has a public input outside the field")
    read = _Reader("proof", name)
    return _Claim(name, inputs, read.g1(proof.a), read.g2(proof.b), read.g1(proof.c))


def _weighted_sum(points: Iterable[_Point], weights: Iterable[int]) -> _Point:
    terms = zip(points, weights, strict=True)
    return reduce(bn.add, (bn.multiply(point, weight % bn.curve_order) for point, weight in terms))


def _all_hold(key: _Key, claims: Sequence[_Claim]) -> bool:
    """Whether e(A, B) = e(alpha, beta) e(inputs . IC, gamma) e(C, delta) for every claim.

    Each equation is raised to a secret random weight and the results are multiplied. A false one
    survives with probability 2^-128, and n claims take n + 3 Miller loops, not 4n.
    """
    weights = [1 + secrets.randbits(_WEIGHT_BITS) for _ in claims]
    columns = zip(*((1, *claim.inputs) for claim in claims), strict=True)
    inputs = [sum(map(mul, column, weights)) for column in columns]
    pairs = [
        (key.beta, _weighted_sum([key.alpha], [sum(weights)])),
        (key.gamma, _weighted_sum(key.ic, inputs)),
        (key.delta, _weighted_sum((claim.c for claim in claims), weights)),
    ]
    for claim, weight in zip(claims, weights, strict=True):
        pairs.append((claim.b, bn.neg(bn.multiply(claim.a, weight))))
    product = reduce(mul, (bn.pairing(q, p, final_exponentiate=False) for q, p in pairs))
    return bool(bn.final_exponentiate(product) == bn.FQ12.one())


def check_reference(key: VerifyingKey, claims: Sequence[Claim]) -> None:
    """A `ProofCheck` that tests all the claims at once, and names the first that is false."""
    points = _read_key(key)
    suspects = [
        _read_claim(points, claim, f"proof {number} of {len(claims)}")
        for number, claim in enumerate(claims, 1)
    ]
    if not suspects or _all_hold(points, suspects):
        return
    while half := len(suspects) // 2:
        suspects = suspects[half:] if _all_hold(points, suspects[:half]) else suspects[:half]
    raise Refused("proof", f"{suspects[0].name} does not prove its statement")
