"""Envelopes: HPKE base mode (RFC 9180) with X25519, HKDF-SHA256 and ChaCha20-Poly1305.

Both key pairs come from 32-byte seeds through DeriveKeyPair. Whoever shows the sender's seed and
the contents lets anyone rebuild the envelope, byte for byte.
"""

from pyhpke import AEADId, CipherSuite, KDFId, KEMId, OpenError

from zkbench.errors import Refused

_SUITE = CipherSuite.new(
    KEMId.DHKEM_X25519_HKDF_SHA256, KDFId.HKDF_SHA256, AEADId.CHACHA20_POLY1305
)
_SHARE_BYTES = 32
OVERHEAD = _SHARE_BYTES + 16
"""An envelope is this much longer than its contents: the sender's share, and the tag."""


def recipient_key(seed: bytes) -> str:
    """The public key, in hex, of the recipient who holds `seed`."""
    return _SUITE.kem.derive_key_pair(seed).public_key.to_public_bytes().hex()


def enclose(recipient: str, seed: bytes, binding: bytes, contents: bytes) -> bytes:
    """Encrypt `contents`. The seed must be fresh for each envelope."""
    public_key = _SUITE.kem.deserialize_public_key(bytes.fromhex(recipient))
    try:
        share, sender = _SUITE.create_sender_context(
            public_key, info=binding, eks=_SUITE.kem.derive_key_pair(seed)
        )
    except ValueError:
        raise Refused("envelope-key", "the envelope key has small order") from None
    return share + sender.seal(contents)


def disclose(seed: bytes, binding: bytes, envelope: bytes) -> bytes | None:
    """The contents, for the recipient who holds `seed`, or None if the envelope does not open."""
    private_key = _SUITE.kem.derive_key_pair(seed).private_key
    try:
        recipient = _SUITE.create_recipient_context(
            envelope[:_SHARE_BYTES], private_key, info=binding
        )
        return recipient.open(envelope[_SHARE_BYTES:])
    except (OpenError, ValueError):
        return None
