"""A dishonest prover, which works from the constraints as written (--O0) and never from the wasm.

It orders the wires so that each follows from earlier ones, by three rules:

1. A row with one unknown wire, which appears only in C, fixes that wire.
2. A linear row fixes its unknown wires if each is a bit and their factors are distinct powers of
   two below 2^253: such a sum cannot wrap around the field, so it has one solution at most.
3. The rows `test * hint = value - out` and `test * out = 0` together fix `out`. Nothing else may
   read `hint`.

Each rule leaves one possible value. So a plan that reaches every wire proves that the inputs have
one result. To forge, the prover lies on some wires and computes all the later ones from the lie.
"""

from collections import defaultdict, deque
from collections.abc import Callable
from typing import NamedTuple

from circuits.r1cs import dot
from circuits.steps import COMMITMENTS
from zkbench.crypto.canonical import SCALAR_ORDER as R


class Move(NamedTuple):
    wire: int
    row: int
    compute: Callable


class Forger:
    def __init__(self, system):
        self.system = system
        self.row_wires = [{*a, *b, *c} - {0} for a, b, c in system.rows]
        self._readers = defaultdict(list)
        for row, wires in enumerate(self.row_wires):
            for wire in wires:
                self._readers[wire].append(row)
        self._bits = {wire for row in system.rows for wire in _made_a_bit(*row)}
        self._zero_products = {frozenset((*a, *b)) for a, b, c in system.rows if _is_pair(a, b, c)}
        self.hints, self.moves = [], []

        inputs = range(1, 1 + system.public + system.private)
        names = {system.names[wire].partition("[")[0] for wire in inputs}
        self._inputs = {name: system.wires(name) for name in names}
        self.known = {0, *inputs} - {system.wire(name) for name in COMMITMENTS}
        waiting = deque(range(len(system.rows)))
        while waiting:
            row = waiting.popleft()
            for wire, compute in self._solve(row, self.row_wires[row] - self.known):
                self.moves.append(Move(wire, row, compute))
                self.known.add(wire)
                waiting.extend(self._readers[wire])

    def _solve(self, row, unknown):
        a, b, c = self.system.rows[row]
        in_product = unknown & {*a, *b}
        if len(unknown) == 1 and not in_product:
            return [self._linear(row, *unknown)]
        if unknown and not a and unknown <= self._bits:
            return _decomposition(c, unknown)
        if len(unknown) == 2 and len(in_product) == len(a) == len(b) == 1 and a.keys() != b.keys():
            (hint,), (out,), (test,) = in_product, unknown - in_product, {*a, *b} - in_product
            if {test, out} in self._zero_products and self._readers[hint] == [row]:
                self.hints.append(hint)
                value = {wire: factor for wire, factor in c.items() if wire != out}
                scale = (a | b)[test] * (a | b)[hint]

                def quotient(values):
                    return values[test] and dot(value, values) * pow(scale * values[test], -1, R)

                return [(hint, quotient), self._linear(row, out)]
        return []

    def _linear(self, row, wire):
        a, b, c = self.system.rows[row]
        rest = {other: factor for other, factor in c.items() if other != wire}
        inverse = {1: 1, R - 1: -1}.get(c[wire]) or pow(c[wire], -1, R)
        if not a:
            return wire, lambda values: -dot(rest, values) * inverse
        return wire, lambda values: (dot(a, values) * dot(b, values) - dot(rest, values)) * inverse

    def compute(self, signals):
        """Every wire, with no lie. The commitments are among the results."""
        values = [1] * len(self.system.names)
        for name, numbers in signals.items():
            for wire, number in zip(self._inputs[name], numbers, strict=True):
                values[wire] = number
        for wire, _, compute in self.moves:
            values[wire] = compute(values) % R
        return values

    def lie(self, truth, lies):
        """The wires when those in `lies` are overridden, and every row that reads a changed one."""
        values, touched = list(truth), set()
        for wire, row, compute in self.moves:
            if wire in lies or row in touched:
                values[wire] = (lies[wire] if wire in lies else compute(values)) % R
                if values[wire] != truth[wire]:
                    touched.update(self._readers[wire])
        return values, touched

    def broken(self, values, rows=None):
        rows = range(len(self.system.rows)) if rows is None else rows
        return {row for row in rows if not self.system.holds(row, values)}

    def signals(self, values):
        """The inputs that these wires claim, commitments included."""
        return {name: [values[wire] for wire in wires] for name, wires in self._inputs.items()}


def _made_a_bit(a, b, c):
    """[x] if the row says k * x * (x - 1) = 0."""
    for lone, shifted in ((a, b), (b, a)):
        if not c and len(lone) == 1 and 0 not in lone and shifted.keys() == {0, *lone}:
            return list(lone) if sum(shifted.values()) == R else []
    return []


def _is_pair(a, b, c):
    return not c and len(a) == len(b) == 1


def _decomposition(combination, bits):
    for sign in (1, R - 1):
        weights = {wire: combination[wire] * sign % R for wire in bits}
        powers = {weight for weight in weights.values() if weight.bit_count() == 1}
        if len(powers) == len(bits) and max(powers) < 2**253:
            rest = {
                wire: -sign * factor for wire, factor in combination.items() if wire not in bits
            }
            return [
                (wire, lambda values, at=weight, rest=rest: dot(rest, values) // at & 1)
                for wire, weight in weights.items()
            ]
    return []
