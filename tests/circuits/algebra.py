"""Evaluates a constraint system in galois, which shares no arithmetic with the provers."""

import galois
import numpy as np

from zkbench.crypto.canonical import SCALAR_ORDER

GF = galois.GF(SCALAR_ORDER, primitive_element=5, verify=False)


class Matrices:
    """A, B and C, each as its factors at every (row, wire) where one of them is not zero."""

    def __init__(self, system):
        used = [sorted({0, *a, *b, *c}) for a, b, c in system.rows]
        self._rows = np.repeat(np.arange(len(used)), [len(wires) for wires in used])
        self._starts = np.searchsorted(self._rows, np.arange(len(used)))
        self._wires = np.concatenate(used)
        pairs = list(zip(system.rows, used, strict=True))
        self._factors = [
            GF([row[side].get(wire, 0) for row, wires in pairs for wire in wires])
            for side in range(3)
        ]

    def _sides(self, values):
        terms = values[self._wires]
        return [np.add.reduceat(factors * terms, self._starts) for factors in self._factors]

    def broken_rows(self, witness):
        a, b, c = self._sides(GF(witness))
        return np.flatnonzero(a * b != c).tolist()

    def unnoticed(self, witness, changes):
        """The wires that can each, alone, have its change added and leave every row true."""
        change = GF(changes)[self._wires]
        sides = zip(self._sides(GF(witness)), self._factors, strict=True)
        a, b, c = (side[self._rows] + factors * change for side, factors in sides)
        return set(range(1, len(witness))) - set(self._wires[a * b != c].tolist())
