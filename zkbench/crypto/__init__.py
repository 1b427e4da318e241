"""Primitives: hashing, signing, envelopes, the Merkle tree and Groth16 verification."""
