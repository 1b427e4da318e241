"""Scoring in the clear, after a reveal: every score again with no proof, and the errata."""

from collections.abc import Sequence
from dataclasses import dataclass

from zkbench.protocol.contents import Contents, open_envelope
from zkbench.protocol.state import Season, Submission
from zkbench.protocol.statement import audit_draw

Accepted = dict[str, int]
"""What each normalised answer to one item earns."""


def audited_answers(season: Season) -> dict[str, str]:
    """The answers that spot audits have shown, by item id."""
    shown: dict[str, str] = {}
    for _, audit in sorted(season.audits.items()):
        if audit.answer:
            drawn = audit_draw(season.sealed, audit.answer.body.seed, audit.challenge.body.nonce)
            items = (season.sealed.rules.items[at] for at in drawn)
            shown |= dict(zip(items, audit.answer.body.answers, strict=True))
    return shown


def revealed_key(season: Season, *, corrected: bool) -> list[Accepted]:
    """What each item accepts, as sealed or after the errata. Empty before the reveal."""
    if season.reveal is None:
        return []
    key: list[Accepted] = [{} for _ in season.sealed.rules.items]
    for shard, layers in zip(season.sealed.shards, season.reveal.body.key, strict=True):
        for points, layer in zip(shard.points, layers, strict=True):
            for item, answer in zip(shard.slots, layer.answers, strict=True):
                if answer:
                    key[item].setdefault(answer, points)
    places = season.sealed.place_of
    for errata in season.errata if corrected else ():
        for correction in errata.body.corrections:
            lowest_first = sorted(correction.accepted, key=lambda one: one.points)
            key[places[correction.item]] = {one.answer: one.points for one in lowest_first}
    return key


@dataclass(frozen=True)
class Recount:
    """One envelope's scores by split and section: against the sealed key, and after the errata."""

    sealed: list[list[int]]
    corrected: list[list[int]]


class Recounter:
    """Opens and scores a season's envelopes, if its reveal included the envelope key."""

    def __init__(self, season: Season) -> None:
        self._sealed = season.sealed
        self._seed = season.reveal.body.envelope_seed if season.reveal else None
        value = season.sealed.circuit.value
        self._keys = [
            [{value(answer): points for answer, points in item.items()} for item in key]
            for key in (revealed_key(season, corrected=flag) for flag in (False, True))
        ]

    @property
    def possible(self) -> bool:
        """Whether the envelope key is public."""
        return self._seed is not None

    def recount(self, submission: Submission) -> Recount | None:
        """The scores, or None if the envelope key is secret or the envelope is unsound."""
        if self._seed is None:
            return None
        contents = open_envelope(self._sealed, submission.submit.body, self._seed)
        if not isinstance(contents, Contents):
            return None
        return Recount(*(self._totals(key, contents.values) for key in self._keys))

    def _totals(self, key: Sequence[dict[int, int]], values: Sequence[int]) -> list[list[int]]:
        return [
            [
                sum(key[item].get(values[item], 0) for shard in one.shards for item in shard.slots)
                for one in split.sections
            ]
            for split in self._sealed.rules.splits
        ]
