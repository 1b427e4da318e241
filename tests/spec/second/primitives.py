"""Hashes, commitments, envelopes and the log, as docs/formats.md gives them.

Nothing in this folder imports zkbench, or its libraries for JSON, HPKE, records and proofs.
"""

import base64
import hashlib
import hmac
import json
import sys
from functools import cache, lru_cache
from importlib import import_module
from itertools import islice

from cryptography.exceptions import InvalidSignature, InvalidTag
from cryptography.hazmat.primitives.asymmetric import ed25519, x25519
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

R = 21888242871839275222246405745257275088548364400416034343698204186575808495617
Q = 21888242871839275222246405745257275088696311157297823662689037894645226208583
PARTIAL = 56, 57, 56, 60, 60, 63, 64, 63, 60, 66, 60, 65, 70, 60, 64, 68


def sha256(data):
    return hashlib.sha256(data).digest()


def b64(data):
    return base64.b64encode(data).decode()


def canonical(value):
    def ordered(value):
        if isinstance(value, dict):
            names = sorted(value, key=lambda name: name.encode("utf-16-be"))
            return {name: ordered(value[name]) for name in names}
        return list(map(ordered, value)) if isinstance(value, list) else value

    return json.dumps(ordered(value), ensure_ascii=False, separators=(",", ":")).encode()


def frame(purpose, *parts):
    framed = b""
    for part in f"zkbench:{purpose}:v1", *parts:
        data = part if isinstance(part, bytes) else str(part).encode()
        framed += len(data).to_bytes(8) + data
    return framed


def digest(purpose, *parts):
    return sha256(frame(purpose, *parts)).hex()


def field(purpose, *parts):
    return int(digest(purpose, *parts)[:62], 16)


def entry_id(entry):
    return digest("entry-id", canonical({k: v for k, v in entry.items() if k != "signature"}))


def signed(key, message, signature):
    try:
        ed25519.Ed25519PublicKey.from_public_bytes(bytes.fromhex(key)).verify(signature, message)
    except InvalidSignature:
        return False
    return signature[:32] != b"\x01" + bytes(31)  # No other R of small order fits a valid key.


def grain(t):
    b = [int(bit) for bit in f"010000{254:012b}{t:012b}{8:010b}{PARTIAL[t - 2]:010b}" + "1" * 30]
    kept = ""
    while True:
        b.append(b[-18] ^ b[-29] ^ b[-42] ^ b[-57] ^ b[-67] ^ b[-80])
        b.append(b[-18] ^ b[-29] ^ b[-42] ^ b[-57] ^ b[-67] ^ b[-80])
        if b[-2] and len(b) > 240:
            kept += "01"[b[-1]]
            if len(kept) == 254:
                yield int(kept, 2)
                kept = ""


@cache
def constants(t):
    numbers = grain(t)
    added = list(islice((n for n in numbers if n < R), (8 + PARTIAL[t - 2]) * t))
    x, y = list(islice(numbers, t)), list(islice(numbers, t))
    return added, [[pow(x[i] + y[j], -1, R) for j in range(t)] for i in range(t)]


@lru_cache(maxsize=4096)
def poseidon(*inputs):
    state, t = [0, *inputs], len(inputs) + 1
    added, matrix = constants(t)
    for turn in range(8 + PARTIAL[t - 2]):
        state = [one + added[turn * t + i] for i, one in enumerate(state)]
        for i in range(1 if 4 <= turn < 4 + PARTIAL[t - 2] else t):
            state[i] = pow(state[i], 5, R)
        state = [sum(map(int.__mul__, row, state)) % R for row in matrix]
    return state[0]


def runs(items, size):
    return [items[start : start + size] for start in range(0, len(items), size)]


def commit(context, salt, words):
    link = context
    for run in runs([int(salt), *words], 15):
        link = poseidon(link, *run)
    return link


KEM, SUITE = b"KEM\x00\x20", b"HPKE\x00\x20\x00\x01\x00\x03"


def extract(suite, salt, label, material):
    return hmac.digest(salt, b"HPKE-v1" + suite + label + material, "sha256")


def expand(suite, key, label, info, size=32):
    labelled = size.to_bytes(2) + b"HPKE-v1" + suite + label + info
    return hmac.digest(key, labelled + b"\x01", "sha256")[:size]


def key_pair(seed):
    secret = expand(KEM, extract(KEM, b"", b"dkp_prk", bytes.fromhex(seed)), b"sk", b"")
    private = x25519.X25519PrivateKey.from_private_bytes(secret)
    return private, private.public_key().public_bytes_raw()


def cipher(private, peer, both_keys, info):
    """The AEAD and its nonce. An exchange that gives zero is a ValueError."""
    exchanged = private.exchange(x25519.X25519PublicKey.from_public_bytes(peer))
    shared = expand(KEM, extract(KEM, b"", b"eae_prk", exchanged), b"shared_secret", both_keys)
    context = b"\x00" + extract(SUITE, b"", b"psk_id_hash", b"")
    context += extract(SUITE, b"", b"info_hash", info)
    secret = extract(SUITE, shared, b"secret", b"")
    key = expand(SUITE, secret, b"key", context)
    return ChaCha20Poly1305(key), expand(SUITE, secret, b"base_nonce", context, 12)


def encrypt(envelope_key, seed, info, contents):
    (private, enc), recipient = key_pair(seed), bytes.fromhex(envelope_key)
    aead, nonce = cipher(private, recipient, enc + recipient, info)
    return enc + aead.encrypt(nonce, contents, b"")


def decrypt(seed, info, envelope):
    (private, recipient), enc = key_pair(seed), envelope[:32]
    try:
        aead, nonce = cipher(private, enc, enc + recipient, info)
        return aead.decrypt(nonce, envelope[32:], b"")
    except (ValueError, InvalidTag):
        return None


@lru_cache(maxsize=4096)
def root(*hashes):
    if len(hashes) < 2:
        return hashes[0] if hashes else sha256(b"")
    left = 2 ** ((len(hashes) - 1).bit_length() - 1)
    return sha256(b"\x01" + root(*hashes[:left]) + root(*hashes[left:]))


def checkpoint_text(origin, hashes):
    return f"{origin}\n{len(hashes)}\n{b64(root(*hashes))}\n"


def key_id(name, kind, key):
    return sha256(name.encode() + b"\n" + kind + bytes.fromhex(key))[:4]


def holds(key, inputs, proof):
    """The pairing equation. py-ecc tests that points are on the curve, but not the subgroup."""
    limit = sys.getrecursionlimit()
    bn = import_module("py_ecc.optimized_bn128")
    sys.setrecursionlimit(limit)  # The import lifts it.

    def g1(point):
        return *(bn.FQ(int(n)) for n in point), bn.FQ.one()

    def e(first, second):
        twisted = *(bn.FQ2([int(n) for n in pair]) for pair in second), bn.FQ2.one()
        return bn.pairing(twisted, first, final_exponentiate=False)

    total = g1(key["ic"][0])
    for x, point in zip(inputs, key["ic"][1:], strict=True):
        total = bn.add(total, bn.multiply(g1(point), x))
    right = e(g1(key["alpha"]), key["beta"]) * e(total, key["gamma"])
    right *= e(g1(proof["c"]), key["delta"])
    return bn.final_exponentiate(e(g1(proof["a"]), proof["b"]) / right) == bn.FQ12.one()
