"""Scoring one chain in the clear, as the circuit will: every state, and each step's secrets.

Blinds derive from the vault's seed, so the same states come out each time. That lets an
interrupted grade run again, and a state be opened or proved again later with nothing stored.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from zkbench.author.vault import VaultSecrets
from zkbench.crypto.domains import Tag, field_digest
from zkbench.protocol.circuits import PUBLIC_INPUTS
from zkbench.protocol.statement import Chain
from zkbench.prover.witness import Signals


@dataclass(frozen=True, repr=False)
class HiddenState:
    """What a state commitment holds."""

    blind: int = 0
    total: int = 0
    credited: bytes = b""


@dataclass(frozen=True)
class Trace:
    """A chain, with the openings of its answers: salts by shard, and every item's value."""

    vault: VaultSecrets = field(repr=False)
    chain: Chain = field(repr=False)
    salts: Sequence[int] | Mapping[int, int] = field(repr=False)
    values: Sequence[int] = field(repr=False)

    def _lanes(self, shard: int, layer: int) -> tuple[list[int], list[int]]:
        sealed = self.chain.sealed
        key = [sealed.circuit.value(answer) for answer in self.vault.key[shard][layer].answers]
        return key, [self.values[item] for item in sealed.shards[shard].slots]

    @cached_property
    def hidden(self) -> list[HiddenState]:
        """The state after each step."""
        states, last = [], HiddenState()
        for number, step in enumerate(self.chain.steps):
            key, answers = self._lanes(step.shard, step.layer)
            before = last.credited or bytes(len(key))
            lanes = zip(before, key, answers, strict=True)
            after = bytes(done or 0 != answer == right for done, right, answer in lanes)
            last = HiddenState(
                field_digest(Tag.STATE_BLIND, self.vault.blind_seed, self.chain.context, number),
                last.total + step.points * (sum(after) - sum(before)),
                b"" if step.last_layer else after,
            )
            states.append(last)
        return states

    @cached_property
    def states(self) -> tuple[str, ...]:
        """The commitment to each of them."""
        return tuple(
            str(self.chain.state(one.blind, one.total, one.credited)) for one in self.hidden
        )

    def signals(self, public: Sequence[tuple[int, ...]]) -> Iterator[Signals]:
        """Each step's inputs to the circuit, given its public ones."""
        circuit, before = self.chain.sealed.circuit, HiddenState()
        for step, after, inputs in zip(self.chain.steps, self.hidden, public, strict=True):
            key, answers = self._lanes(step.shard, step.layer)
            yield {name: [value] for name, value in zip(PUBLIC_INPUTS, inputs, strict=True)} | {
                "key": circuit.key_words(key),
                "keySalt": [int(self.vault.key[step.shard][step.layer].salt)],
                "answers": circuit.answer_words(answers),
                "answersSalt": [self.salts[step.shard]],
                "total": [before.total],
                "mask": circuit.mask_words(before.credited),
                "blindBefore": [before.blind],
                "blindAfter": [after.blind],
            }
            before = after
