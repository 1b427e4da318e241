"""How much a benchmark's results can tell of its key, before the close."""

from math import log, log2, sqrt

from zkbench.protocol.rules import Rules, Split


def _outcomes(split: Split) -> int:
    if split.disclosure.mode == "exact":
        return split.max_score + 1
    return len(split.disclosure.cuts) + 1


def bits_per_result(rules: Rules) -> float:
    """The most that one result can tell. A withheld split tells nothing."""
    return sum(log2(_outcomes(split)) for split in rules.splits)


def gain_bound(rules: Rules, results: int) -> float:
    """The most that this many results add, on average, to the share of disclosed items guessed.

    With B bits over n items it is sqrt(B ln 2 / 2n). It assumes that the items' answers are
    independent, given what the guesser knows.
    """
    shown = [split for split in rules.splits if split.disclosure.mode != "withheld"]
    items = sum(len(shard.slots) for split in shown for shard in split.shards)
    return min(1.0, sqrt(results * bits_per_result(rules) * log(2) / (2 * items))) if items else 0.0
