"""What a reader must be told of a season whose entries all follow the rules.

An error means that a score cannot be believed. A warning means that something is owed, disputed
or left out. A note is neither.
"""

from collections.abc import Iterator, Mapping, Sequence

from zkbench.protocol.state import Season, State, Submission
from zkbench.verifier.clear import Recount
from zkbench.verifier.rows import Row
from zkbench.verifier.scores import split_scores
from zkbench.verifier.trust import Trust, relied_on

DEMONSTRATION_ITEMS = 200

Recounts = Mapping[str, Recount | None]
"""By nullifier. It is empty unless the envelope key is public."""


def contradiction(season: Season, submission: Submission, recounts: Recounts) -> str | None:
    """How the revealed key and envelope gainsay a grade, if they do."""
    if not submission.grade or submission.nullifier not in recounts:
        return None
    recount = recounts[submission.nullifier]
    if recount is None:
        return "its envelope is not sound, so it cannot be recounted and should have been voided"
    for shown, subtotals in zip(
        split_scores(season.sealed.rules, submission), recount.sealed, strict=True
    ):
        if not shown.low <= (counted := sum(subtotals)) <= shown.high:
            return (
                f"the revealed key gives {counted} on '{shown.name}', outside the proved "
                f"[{shown.low}, {shown.high}]. The proof is forged"
            )
        if shown.sections and [section.score for section in shown.sections] != subtotals:
            return f"the revealed key gives other subtotals on '{shown.name}'. The proof is forged"
    return None


def errors(season: Season, trust: Trust, recounts: Recounts) -> Iterator[str]:
    """Proofs under a setup that is not trusted, and scores that the reveal contradicts."""
    accepted = trust.accepted(season.sealed.rules.circuit)
    for one in season.in_order():
        if one.grade is None:
            continue
        place = f"entry {one.grade.index} (grade of {one.model})"
        if not relied_on(accepted, one.proved):
            yield f"{place}: {trust.why_not(one.proved)} [rule: trust]"
        if fault := contradiction(season, one, recounts):
            yield f"{place}: {fault} [rule: recount]"


def warnings(
    season: Season, trust: Trust, rows: Sequence[Row], recounts: Recounts
) -> Iterator[str]:
    """Everything pending, void, unopened, unanswered, contested or marked."""
    if mark := season.marks.get("contaminated"):
        yield f"its author marked it contaminated, so no score has a rank: {mark.body.reason}"
    unopened = {one.nullifier for one in season.unopened()}
    for one in season.in_order():
        name = f"{one.submit.signer}'s replay of {one.model}" if one.is_replay else one.model
        recount = recounts.get(one.nullifier)
        if one.status == "pending":
            yield f"{name} is pending, since entry {one.submit.index}"
        elif one.void and (one.refutation or recount):
            yield f"{name} was voided wrongly: its envelope is shown to be sound"
        elif one.void:
            yield f"{name} is void: {one.void.body.reason}"
        if one.nullifier in unopened:
            yield f"{name} has scores that are not opened" + (
                "" if season.close else " until close"
            )
        if one.annulled:
            yield f"{name} is annulled, by an upheld dispute"
    for row in rows:
        if "contested" in row.labels:
            yield f"{row.model} is contested"
        if row.departures:
            yield f"{row.model} is not canonical: {'; '.join(row.departures)}"
    for handle in sorted(season.suspended):
        yield f"the attestor {handle} is suspended"
    accepted = trust.accepted(season.sealed.rules.circuit)
    for index, audit in sorted(season.audits.items()):
        if audit.answer is None:
            yield f"{audit.challenge.signer}'s spot audit, at entry {index}, is unanswered"
        elif not relied_on(accepted, audit.proved):
            yield f"the spot audit at entry {audit.answer.index} is under an untrusted setup"


def notes(state: State, season: Season) -> Iterator[str]:
    """Facts that change how a board should be read."""
    count = len(season.sealed.rules.items)
    if count < DEMONSTRATION_ITEMS:
        yield f"{count} items is a demonstration size: a few scores tell much of the key"
    rules, closed = season.sealed.rules, season.close.index if season.close else state.size
    earlier = state.seasons[rules.supersedes] if rules.supersedes else None
    if earlier and earlier.reveal and earlier.reveal.index < closed:
        yield f"{earlier.title} was revealed before this closed: any answers they share were public"
    if season.phase == "closed" and rules.reveal != "none":
        yield "its rules promise a reveal, which has not come yet"
    if answered := sum(audit.answer is not None for audit in season.audits.values()):
        yield f"spot audits answered: {answered}"
    if season.errata:
        changed = {one.item for errata in season.errata for one in errata.body.corrections}
        yield f"items that errata correct: {len(changed)}. The sealed scores keep the ranking"
        if season.reveal and season.reveal.body.envelope_seed is None:
            yield "corrected scores cannot be counted, since the answers were not revealed"
