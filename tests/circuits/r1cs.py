"""A compiled constraint system, read from circom's files with none of the product's code."""

import re
import struct
from collections import defaultdict

from zkbench.crypto.canonical import SCALAR_ORDER as R

_SOURCE_POSITION = re.compile(r"(?<=[a-z])_(\d+)_\d+")


def _sections(data):
    sections, at = {}, 12
    while at < len(data):
        kind, size = struct.unpack_from("<IQ", data, at)
        sections[kind] = data[at + 12 : at + 12 + size]
        at += 12 + size
    return sections


def witness_values(wtns):
    """The wires in a `.wtns` file."""
    body = _sections(wtns)[2]
    return [int.from_bytes(body[at : at + 32], "little") for at in range(0, len(body), 32)]


def _combinations(body):
    at = 0
    while at < len(body):
        end = at + 4 + 36 * int.from_bytes(body[at : at + 4], "little")
        terms = struct.iter_unpack("<I32s", body[at + 4 : end])
        yield {wire: int.from_bytes(factor, "little") for wire, factor in terms}
        at = end


def dot(combination, values):
    return sum([factor * values[wire] for wire, factor in combination.items()]) % R


class System:
    """Rows (A, B, C) that each say A.w * B.w = C.w, and the name of each wire. Wire 0 is 1."""

    def __init__(self, r1cs, sym):
        sections = _sections(r1cs.read_bytes())
        _, prime, size, _, self.public, self.private, _, count = struct.unpack(
            "<I32sIIIIQI", sections[1]
        )
        parts = _combinations(sections[2])
        self.rows = list(zip(parts, parts, parts, strict=True))
        assert (int.from_bytes(prime, "little"), len(self.rows)) == (R, count)

        self.names = ["one"] * size
        for line in sym.read_text().splitlines():
            _, wire, _, name = line.split(",")
            if wire != "-1":
                self.names[int(wire)] = name.removeprefix("main.")
        self._found = defaultdict(list)
        for wire, name in enumerate(self.names):
            if ".pEx." not in name:
                lines = [int(line) for line in _SOURCE_POSITION.findall(name)]
                self._found[_SOURCE_POSITION.sub("", name)].append((lines, wire))

    def wire(self, name, nth=0):
        """A signal's wire. Anonymous components go by their template, and `nth` in source order."""
        return sorted(self._found[name])[nth][1]

    def wires(self, name):
        """The wires of a single signal, or of an array."""
        if self._found[name]:
            return [self.wire(name)]
        size = sum(other.startswith(f"{name}[") for other in self._found)
        return [self.wire(f"{name}[{place}]") for place in range(size)]

    def holds(self, row, values):
        a, b, c = self.rows[row]
        return dot(a, values) * dot(b, values) % R == dot(c, values)
