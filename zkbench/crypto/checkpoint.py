"""Checkpoints (c2sp.org/tlog-checkpoint) in signed notes (c2sp.org/signed-note)."""

import base64
import hashlib
import re
from dataclasses import dataclass

from zkbench.crypto.canonical import to_base64
from zkbench.crypto.signing import Signer, is_signed
from zkbench.errors import Refused, require

ED25519 = b"\x01"
MAX_SIGNATURES = 100
MAX_NOTE_CHARACTERS = 65_536

_BODY = re.compile(r"([!-*,-~]{1,200})\n(0|[1-9][0-9]{0,15})\n([A-Za-z0-9+/]{43}=)\n")
_SIGNATURE = re.compile(r"— ([^\s+\x00-\x1f\ud800-\udfff]+) ([A-Za-z0-9+/=]{8,})")


def key_id(name: str, key_type: bytes, public_key: str) -> bytes:
    """The four bytes that tell which key made a note's signature."""
    named = name.encode() + b"\n" + key_type + bytes.fromhex(public_key)
    return hashlib.sha256(named).digest()[:4]


def signature_line(name: str, key_type: bytes, public_key: str, signature: bytes) -> str:
    """One signature, as it follows a note's text."""
    return f"— {name} {to_base64(key_id(name, key_type, public_key) + signature)}\n"


@dataclass(frozen=True)
class Checkpoint:
    """A tree head, and the signatures that came with it, none of them checked yet."""

    origin: str
    size: int
    root: bytes
    signatures: tuple[tuple[str, bytes], ...] = ()

    @property
    def body(self) -> str:
        """The text that is signed."""
        return f"{self.origin}\n{self.size}\n{to_base64(self.root)}\n"

    @property
    def note(self) -> str:
        """The text with its signatures."""
        lines = (f"— {name} {to_base64(blob)}\n" for name, blob in self.signatures)
        return f"{self.body}\n{''.join(lines)}"

    @classmethod
    def parse(cls, note: str) -> "Checkpoint":
        """Read an untrusted note."""
        malformed = Refused("checkpoint", "the checkpoint is not a well-formed signed note")
        body = _BODY.match(note) if len(note) <= MAX_NOTE_CHARACTERS else None
        if body is None:
            raise malformed
        lines = [_SIGNATURE.fullmatch(line) for line in note[body.end() + 1 :].split("\n")[:-1]]
        try:
            signatures = tuple((line[1], base64.b64decode(line[2])) for line in lines if line)
        except ValueError:
            raise malformed from None
        checkpoint = cls(body[1], int(body[2]), base64.b64decode(body[3]), signatures)
        if checkpoint.note != note or not 1 <= len(signatures) <= MAX_SIGNATURES:
            raise malformed
        return checkpoint

    def signed_by(self, operator: Signer) -> str:
        """The note, with the operator's signature alone. Its key is named after the origin."""
        signature = operator.sign(self.body.encode())
        line = signature_line(self.origin, ED25519, operator.public_key, signature)
        return f"{self.body}\n{line}"

    def signatures_of(self, name: str, key_type: bytes, public_key: str) -> list[bytes]:
        """The signatures that claim to be by this key."""
        wanted = (name, key_id(name, key_type, public_key))
        return [blob[4:] for signer, blob in self.signatures if (signer, blob[:4]) == wanted]

    def require_operator(self, origin: str, public_key: str) -> None:
        """Refuse a checkpoint that the operator of that ledger did not sign."""
        require(self.origin == origin, "checkpoint", "the checkpoint is for another ledger")
        claimed = self.signatures_of(origin, ED25519, public_key)
        require(
            claimed and all(is_signed(public_key, self.body.encode(), one) for one in claimed),
            "checkpoint",
            "the checkpoint does not carry the operator's valid signature",
        )
