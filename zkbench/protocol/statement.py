"""What the proofs state. The prover and each verifier build public inputs here and nowhere else."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, count
from typing import NamedTuple

from zkbench.crypto.domains import Tag, digest, field_digest
from zkbench.crypto.poseidon import commit
from zkbench.protocol.circuits import CIRCUITS, Circuit
from zkbench.protocol.rules import Rules, Shard

KEY_VERSION = 0
"""Only the sealed key is ever graded in a circuit. Errata are applied in the clear."""
AUDIT_SALT = 0
"""An audit's answers are public, so their commitments hide nothing."""


def benchmark_id(rules: Rules) -> str:
    """The hash of the whole rules object."""
    return digest(Tag.BENCHMARK, rules.encode()).hex()


def nullifier(benchmark: str, owner_id: str, model: str) -> str:
    """What one owner's submission for one model spends."""
    return digest(Tag.NULLIFIER, benchmark, owner_id, model).hex()


def audit_commitment(seed: str) -> str:
    """What the rules hold of the audit seed."""
    return digest(Tag.AUDIT_SEED, seed).hex()


def key_context(benchmark: str, shard: int, layer: int) -> int:
    """What a key commitment is bound to."""
    return field_digest(Tag.KEY_CONTEXT, benchmark, shard, layer)


class Step(NamedTuple):
    """One layer of one shard."""

    shard: int
    layer: int
    points: int
    last_layer: bool


@dataclass(frozen=True)
class Sealed:
    """A sealed benchmark: the rules, their id, and the key commitments by shard and layer."""

    rules: Rules
    id: str
    key_commitments: tuple[tuple[str, ...], ...]

    @cached_property
    def hash(self) -> str:
        """The seal hash, which every submission signs."""
        flat = (commitment for shard in self.key_commitments for commitment in shard)
        return digest(Tag.SEAL, self.id, *flat).hex()

    @cached_property
    def shards(self) -> list[Shard]:
        """Every shard, by position."""
        return self.rules.shards

    @cached_property
    def shard_of(self) -> dict[int, int]:
        """The position of the shard that holds each item."""
        return {item: at for at, shard in enumerate(self.shards) for item in shard.slots}

    @cached_property
    def place_of(self) -> dict[str, int]:
        """The index of each item id."""
        return {item: at for at, item in enumerate(self.rules.items)}

    @property
    def circuit(self) -> Circuit:
        """The circuit that grades it."""
        return CIRCUITS[self.rules.circuit]

    def answers_context(self, subject: str, shard: int) -> int:
        """What an answers commitment is bound to. The subject is a nullifier, or an audit's."""
        return field_digest(Tag.ANSWERS_CONTEXT, self.hash, subject, shard)

    def commit_answers(self, subject: str, shard: int, salt: int, values: Sequence[int]) -> int:
        """The commitment to one shard of `values`, which has a value for every item."""
        words = self.circuit.answer_words([values[item] for item in self.shards[shard].slots])
        return commit(self.answers_context(subject, shard), salt, words)

    def chains(self, subject: str, commitments: Sequence[str]) -> list["Chain"]:
        """A submission's chains, one for each split."""
        positions = count()
        chains = []
        for split in self.rules.splits:
            shards = [next(positions) for _ in split.shards]
            answers = {shard: int(commitments[shard]) for shard in shards}
            chains.append(Chain(self, subject, split.name, answers))
        return chains


@dataclass(frozen=True)
class Chain:
    """The steps that add up one score. `answers` maps shard positions, in order, to commitments."""

    sealed: Sealed
    subject: str
    name: str
    answers: Mapping[int, int]

    @cached_property
    def context(self) -> int:
        """What each of its states is bound to."""
        parts = (self.sealed.hash, self.subject, self.name, KEY_VERSION)
        return field_digest(Tag.CHAIN_CONTEXT, *parts)

    @cached_property
    def steps(self) -> list[Step]:
        """Every layer of every shard, once and in order."""
        return [
            Step(shard, layer, points, layer == len(self.sealed.shards[shard].points) - 1)
            for shard in self.answers
            for layer, points in enumerate(self.sealed.shards[shard].points)
        ]

    @cached_property
    def max_score(self) -> int:
        """The top of the full range."""
        return sum(self.sealed.shards[shard].max_score for shard in self.answers)

    def state(self, blind: int, total: int, credited: Sequence[int] = ()) -> int:
        """A state commitment. With no blind and no total, it is the public zero state."""
        return commit(self.context, blind, [total, *self.sealed.circuit.mask_words(credited)])

    def public_inputs(self, states: Sequence[str], low: int, high: int) -> list[tuple[int, ...]]:
        """Each step's inputs, in the order of `PUBLIC_INPUTS`. `states` has one for each step."""
        links = [self.state(0, 0), *map(int, states)]
        intervals = [*[(0, self.max_score)] * (len(states) - 1), (low, high)]
        return [
            (
                key_context(self.sealed.id, step.shard, step.layer),
                int(self.sealed.key_commitments[step.shard][step.layer]),
                self.sealed.answers_context(self.subject, step.shard),
                self.answers[step.shard],
                self.context,
                links[number],
                links[number + 1],
                step.points,
                int(step.last_layer),
                *interval,
            )
            for number, (step, interval) in enumerate(zip(self.steps, intervals, strict=True))
        ]


def section_ends(rules: Rules, split: int) -> list[int]:
    """The number, from 0, of the last step of each section in that split's chain."""
    sections = rules.splits[split].sections
    lengths = (sum(len(shard.points) for shard in section.shards) for section in sections)
    return [end - 1 for end in accumulate(lengths)]


def audit_draw(sealed: Sealed, seed: str, nonce: str) -> list[int]:
    """The distinct items that a challenge picks. Neither party alone chooses them."""
    size = len(sealed.rules.items)
    candidates: Iterator[int] = (
        field_digest(Tag.AUDIT_DRAW, sealed.hash, seed, nonce, attempt) % size
        for attempt in count()
    )
    drawn: dict[int, None] = {}
    while len(drawn) < min(sealed.rules.audit_items, size):
        drawn[next(candidates)] = None
    return list(drawn)


class AuditStatement(NamedTuple):
    """A public answer vector, the chain over the shards that it touches, and its full marks."""

    values: list[int]
    chain: Chain
    full_marks: int


def audit_statement(sealed: Sealed, challenge: int, answers: Mapping[int, str]) -> AuditStatement:
    """What the author proves to answer the challenge at that entry index."""
    subject = digest(Tag.AUDIT_SUBJECT, challenge).hex()
    values = [0] * len(sealed.rules.items)
    for item, answer in answers.items():
        values[item] = sealed.circuit.value(answer)
    homes = [sealed.shard_of[item] for item in answers]
    commitments = {
        shard: sealed.commit_answers(subject, shard, AUDIT_SALT, values)
        for shard in sorted(set(homes))
    }
    full_marks = sum(sealed.shards[shard].points[0] for shard in homes)
    return AuditStatement(values, Chain(sealed, subject, "audit", commitments), full_marks)
