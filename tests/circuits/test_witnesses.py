"""The shipped witness programs against the statement in plain Python. These need no Node."""

import pytest

from circuits.r1cs import witness_values
from circuits.steps import (
    POINTS,
    TOP,
    TOTAL,
    committed,
    honest,
    mixed,
    outcome,
    public_inputs,
    uncommitted,
)
from zkbench.crypto.canonical import SCALAR_ORDER as R
from zkbench.errors import Refused
from zkbench.protocol.circuits import PUBLIC_INPUTS


def exactly(circuit, total, *lanes, **changes):
    """A step that claims this total and discloses it."""
    signals = uncommitted(circuit, *lanes, low=total, high=total, **changes)
    return committed(signals, total, outcome(circuit, signals)[1])


def test_the_public_inputs_come_first_and_in_the_verifiers_order(circuit, calculator):
    signals = honest(circuit, mixed(circuit, lastLayer=1, low=7))
    wires = witness_values(calculator.calculate(signals))
    assert tuple(wires[1 : 1 + len(PUBLIC_INPUTS)]) == public_inputs(signals)


def test_of_all_pairs_of_lanes_only_equal_options_score(circuit, calculator):
    pairs = [(key, answer) for key in range(16) for answer in range(16)]
    for part in (pairs[:128], pairs[128:]):
        right = sum(key == answer != 0 for key, answer in part)
        calculator.calculate(exactly(circuit, TOTAL + POINTS * right, *zip(*part, strict=True)))


@pytest.mark.parametrize(
    ("key", "answer", "credited", "scores"),
    [(15, 15, 0, True), (1, 1, 1, False), (0, 0, 0, False), (1, 0, 0, False), (0, 15, 0, False)],
    ids=["right", "credited-before", "blank-on-dead", "blank", "dead"],
)
def test_a_full_shard_of_one_case(circuit, calculator, key, answer, credited, scores):
    lanes = ([value] * circuit.size for value in (key, answer, credited))
    calculator.calculate(exactly(circuit, TOTAL + POINTS * circuit.size * scores, *lanes))


def test_the_highest_total_is_provable(circuit, calculator):
    calculator.calculate(exactly(circuit, TOP, [1], [1], points=TOP - TOTAL))


@pytest.mark.parametrize("error", [POINTS, -POINTS])
def test_a_wrong_total_has_no_witness(circuit, calculator, error):
    with pytest.raises(Refused, match="do not satisfy"):
        calculator.calculate(exactly(circuit, TOTAL + POINTS + error, [1, 2], [1, 3]))


def test_an_input_is_never_reduced_into_the_field(circuit, calculator):
    signals = honest(circuit, mixed(circuit))
    with pytest.raises(Refused, match="outside the field"):
        calculator.calculate(signals | {"total": [TOTAL + R]})
