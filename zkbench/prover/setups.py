"""The keys that a prover works under: the shipped ones, or a ceremony's."""

import json
from dataclasses import dataclass
from pathlib import Path

import groth16py

from zkbench.crypto.groth16 import VerifyingKey
from zkbench.data import key_file, shipped_key
from zkbench.errors import InputError
from zkbench.protocol.circuits import CircuitName


@dataclass(frozen=True)
class ProvingSetup:
    """A proving key's file, and the verification key that goes with it."""

    circuit: CircuitName
    zkey: Path
    key: VerifyingKey


def load_setup(circuit: CircuitName, zkey: Path | None = None) -> ProvingSetup:
    """The setup in that `.zkey` file, or the shipped one."""
    if zkey is None:
        return ProvingSetup(circuit, key_file(f"{circuit}.zkey"), shipped_key(circuit))
    try:
        exported = groth16py.import_zkey(str(zkey))[1].to_json()
    except (groth16py.EncodingError, groth16py.SetupError, OSError):
        raise InputError(f"{zkey} is not a readable Groth16 proving key") from None
    return ProvingSetup(circuit, zkey, VerifyingKey.from_snarkjs(json.loads(exported)))
