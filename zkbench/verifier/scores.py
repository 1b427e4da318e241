"""What the ledger shows of one submission's scores."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from math import sqrt
from statistics import NormalDist

from zkbench.protocol.rules import Rules, Split
from zkbench.protocol.state import Submission

_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class SectionScore:
    """An opened subtotal."""

    name: str
    score: int
    max_score: int


@dataclass(frozen=True)
class SplitScore:
    """A proved interval. `score` is None unless the exact score is disclosed."""

    name: str
    score: int | None
    low: int
    high: int
    max_score: int
    withheld: bool
    sections: tuple[SectionScore, ...]


def split_scores(rules: Rules, submission: Submission) -> tuple[SplitScore, ...]:
    """One for each split, narrowed by its opening if there is one. Empty without a grade."""
    if submission.grade is None:
        return ()
    scores = []
    for at, (split, chain) in enumerate(
        zip(rules.splits, submission.grade.body.chains, strict=True)
    ):
        totals = (
            [one.total for one in submission.opening.body.splits[at]] if submission.opening else []
        )
        low, high = (totals[-1], totals[-1]) if totals else (chain.low, chain.high)
        sections = tuple(
            SectionScore(section.name, end - start, section.max_score)
            for section, (start, end) in zip(split.sections, pairwise([0, *totals]), strict=False)
            if len(split.sections) > 1
        )
        withheld = split.disclosure.mode == "withheld" and not totals
        exact = low if low == high else None
        scores.append(SplitScore(split.name, exact, low, high, split.max_score, withheld, sections))
    return tuple(scores)


def effective_items(split: Split) -> Fraction:
    """Kish's effective sample size: the number of items, when all weigh the same."""
    squares = sum(len(shard.slots) * shard.points[0] ** 2 for shard in split.shards)
    return Fraction(split.max_score**2, squares)


def confidence_interval(split: Split, score: SplitScore) -> tuple[float, float]:
    """Wilson's 95% interval for the share of full marks, widened to cover a disclosed interval.

    It treats the items as a sample of independent questions. The proof says nothing of that.
    """
    n = float(effective_items(split))

    def bound(points: int, side: int) -> float:
        p = points / score.max_score
        spread = _Z * sqrt(p * (1 - p) / n + _Z**2 / (4 * n**2))
        return abs(round((p + _Z**2 / (2 * n) + side * spread) / (1 + _Z**2 / n), 6))

    return bound(score.low, -1), bound(score.high, 1)
