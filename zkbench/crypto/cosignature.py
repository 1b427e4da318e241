"""Witnesses' Ed25519 cosignatures on checkpoints (c2sp.org/tlog-cosignature)."""

import base64
import re
from dataclasses import dataclass

from zkbench.crypto.canonical import to_base64
from zkbench.crypto.checkpoint import Checkpoint, key_id, signature_line
from zkbench.crypto.signing import Signer, is_signed
from zkbench.errors import InputError, require

COSIGNATURE = b"\x04"
_TIME_BYTES = 8
_VERIFIER_KEY = re.compile(r"([!-*,-~]{1,200})\+[0-9a-f]{8}\+([A-Za-z0-9+/]{44})")


def _message(checkpoint: Checkpoint, time: int) -> bytes:
    return f"cosignature/v1\ntime {time}\n{checkpoint.body}".encode()


@dataclass(frozen=True)
class Witness:
    """A cosigner's name and public key. As text, it is a C2SP verifier key."""

    name: str
    public_key: str

    def __str__(self) -> str:
        typed = to_base64(COSIGNATURE + bytes.fromhex(self.public_key))
        return f"{self.name}+{key_id(self.name, COSIGNATURE, self.public_key).hex()}+{typed}"

    @classmethod
    def parse(cls, text: str) -> "Witness":
        """Read `name+id+key`. The id is a checksum of the other two."""
        parts = _VERIFIER_KEY.fullmatch(text.strip())
        witness = cls(parts[1], base64.b64decode(parts[2])[1:].hex()) if parts else None
        if witness is None or str(witness) != text.strip():
            raise InputError(
                "this is not a witness's key, or it was copied wrongly. It has the form "
                "NAME+ID+KEY, and its owner prints it with: zkbench witness --show-key --as NAME"
            )
        return witness

    def cosigned_at(self, checkpoint: Checkpoint) -> int | None:
        """When this witness cosigned, in Unix seconds, or None if it did not.

        A signature that claims to be this witness's, and is not, is `Refused`.
        """
        times = []
        for stamped in checkpoint.signatures_of(self.name, COSIGNATURE, self.public_key):
            time, signature = int.from_bytes(stamped[:_TIME_BYTES]), stamped[_TIME_BYTES:]
            require(
                time < 2**63 and is_signed(self.public_key, _message(checkpoint, time), signature),
                "witness",
                f"the checkpoint carries a false cosignature in the name of '{self.name}'",
            )
            times.append(time)
        return max(times, default=None)


def cosignature_line(name: str, key: Signer, checkpoint: Checkpoint, time: int) -> str:
    """The line that a witness adds to a note: at `time`, this is the largest tree it has seen."""
    stamped = time.to_bytes(_TIME_BYTES) + key.sign(_message(checkpoint, time))
    return signature_line(name, COSIGNATURE, key.public_key, stamped)
