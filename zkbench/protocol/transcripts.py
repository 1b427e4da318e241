"""The salted Merkle tree over a run's transcripts, from which single items can be opened."""

from collections.abc import Sequence

from zkbench.crypto.domains import Tag, digest, frame
from zkbench.crypto.merkle import Tree, leaf_hash


def transcript_salt(seed: bytes, index: int) -> bytes:
    """The salt of one leaf. Showing it tells nothing of the others."""
    return digest(Tag.TRANSCRIPT_SALT, seed, index)


def transcript_leaf(salt: bytes, item: str, transcript: str) -> bytes:
    """The leaf hash of one item's transcript."""
    return leaf_hash(frame(Tag.TRANSCRIPT, salt, item, transcript))


def transcript_tree(seed: bytes, items: Sequence[str], transcripts: Sequence[str]) -> Tree:
    """One leaf for each item, in the order of the rules."""
    return Tree(
        transcript_leaf(transcript_salt(seed, index), item, transcript)
        for index, (item, transcript) in enumerate(zip(items, transcripts, strict=True))
    )
