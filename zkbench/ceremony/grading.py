"""Ceremonies on the shipped grading circuits, each compiled afresh from its source."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from zkbench.ceremony import phase2
from zkbench.ceremony.ptau import PowersOfTau, read_ptau
from zkbench.ceremony.transcript import Contribution, Transcript, read_transcript
from zkbench.crypto.groth16 import VerifyingKey
from zkbench.data import data_path, file_sha256, key_file, key_manifest
from zkbench.errors import InputError, Refused, require
from zkbench.protocol.circuits import CIRCUITS, PUBLIC_INPUTS, CircuitName
from zkbench.prover.build import SOURCES
from zkbench.prover.snarkjs import compile_circuit

_MIN_HASH_DIGITS = 32


@dataclass(frozen=True)
class Ceremony:
    """A verified ceremony. Its key is safe if each phase had one contributor who kept no secret."""

    circuit: CircuitName
    key: VerifyingKey
    ptau: PowersOfTau
    transcript: Transcript

    def __str__(self) -> str:
        parties = self.transcript.parties
        ending = "and a beacon" if self.transcript.finished else "and no beacon"
        return f"a ceremony of {parties} contribution{'s' * (parties > 1)} {ending}, on {self.ptau}"

    def to_json(self) -> dict[str, Any]:
        """The document that `zkbench ceremony verify --json` prints."""
        return {
            "circuit": self.circuit,
            "setup": self.key.id,
            "finished": self.transcript.finished,
            "ptau": asdict(self.ptau),
            "contributions": list(map(asdict, self.transcript.contributions)),
        }


@contextmanager
def _constraints(circuit: CircuitName) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        source = data_path("circuits") / SOURCES[circuit]
        r1cs = compile_circuit(source, Path(scratch), wasm=False).r1cs
        require(
            file_sha256(r1cs) == key_manifest().circuits[circuit].r1cs_sha256,
            "key-digest",
            f"{source} does not compile to the constraints in the manifest. Reinstall zkbench",
        )
        yield r1cs


def _suitable_ptau(circuit: CircuitName, ptau: Path) -> PowersOfTau:
    powers = read_ptau(ptau)
    needed = (key_manifest().circuits[circuit].constraints + len(PUBLIC_INPUTS)).bit_length()
    if powers.power < needed:
        raise InputError(
            f"{ptau} has power {powers.power}, and {circuit} needs {needed}. "
            f"Use powersOfTau28_hez_final_{needed}.ptau, which snarkjs's README links to"
        )
    return powers


def circuit_of(transcript: Transcript, zkey: Path) -> CircuitName:
    """The circuit that a key claims to be for. Only `verify` shows that it is."""
    for circuit in CIRCUITS:
        shipped = read_transcript(key_file(f"{circuit}.zkey"))
        if shipped.coefficients_sha256 == transcript.coefficients_sha256:
            return circuit
    raise Refused("ceremony", f"{zkey} is a key for another circuit than {' or '.join(CIRCUITS)}")


def start(circuit: CircuitName, ptau: Path, out: Path) -> PowersOfTau:
    """Write the file that the first contributor takes, and say what `ptau` is."""
    phase2.require_unused(out)
    powers = _suitable_ptau(circuit, ptau)
    with _constraints(circuit) as r1cs:
        phase2.start_from(r1cs, ptau, out)
    return powers


def _require_included(transcript: Transcript, given: str) -> None:
    digits = "".join(given.lower().split())
    if not _MIN_HASH_DIGITS <= len(digits) <= 128 or digits.strip("0123456789abcdef"):
        raise InputError(f"a contribution's hash is {_MIN_HASH_DIGITS} to 128 of its hex digits")
    found = any(one.hash.startswith(digits) for one in transcript.contributions)
    require(found, "ceremony", f"the contribution {digits[:16]} is not in this ceremony")


def _verified(zkey: Path, ptau: Path, transcript: Transcript) -> Ceremony:
    """Rebuild the first file from the source, and follow every contribution from it to `zkey`.

    A public powers-of-tau file is known by its hash. Any other has its own transcript checked.
    """
    circuit = circuit_of(transcript, zkey)
    powers = _suitable_ptau(circuit, ptau)
    with _constraints(circuit) as r1cs:
        key = phase2.verified_key(r1cs, ptau, zkey, check_ptau=not powers.public)
    return Ceremony(circuit, key, powers, transcript)


def contribute(zkey: Path, ptau: Path, out: Path, name: str, mix: bytes = b"") -> Contribution:
    """Verify `zkey`, then add a secret drawn from the operating system and `mix`.

    A doctored file could draw the secret out, with a point off the curve, and its maker could then
    put the same contribution into a file that verifies. So the check cannot be skipped.
    """
    phase2.require_name(name)
    phase2.require_unused(out)
    _verified(zkey, ptau, phase2.unfinished_transcript(zkey))
    return phase2.add_secret(zkey, out, name, mix)


def verify(zkey: Path, ptau: Path, contributions: Sequence[str] = ()) -> Ceremony:
    """Check a whole ceremony, and that it includes the contributions with these hashes."""
    transcript = read_transcript(zkey)
    phase2.require_contributed(transcript, zkey)
    for given in contributions:
        _require_included(transcript, given)
    return _verified(zkey, ptau, transcript)
