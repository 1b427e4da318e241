"""Encryption under a passphrase: libsodium's Argon2id and secretbox.

The cost is fixed. age's passphrase mode times the machine instead, so a busy machine would write a
weaker file, or refuse to open a strong one.
"""

import secrets
import unicodedata

from nacl.exceptions import CryptoError
from nacl.pwhash import argon2id
from nacl.secret import SecretBox

PASSES, MEMORY_BYTES = 3, 256 * 2**20


def _box(passphrase: str, salt: bytes) -> SecretBox:
    typed = unicodedata.normalize("NFC", passphrase).encode(errors="surrogateescape")
    return SecretBox(argon2id.kdf(SecretBox.KEY_SIZE, typed, salt, PASSES, MEMORY_BYTES))


def encrypt(plaintext: bytes, passphrase: str) -> bytes:
    """A 16-byte salt, a 24-byte nonce, then the box."""
    salt = secrets.token_bytes(argon2id.SALTBYTES)
    return salt + _box(passphrase, salt).encrypt(plaintext)


def decrypt(data: bytes, passphrase: str) -> bytes | None:
    """The plaintext, or None under another passphrase."""
    try:
        return _box(passphrase, data[: argon2id.SALTBYTES]).decrypt(data[argon2id.SALTBYTES :])
    except CryptoError:
        return None
