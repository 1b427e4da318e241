"""What follows from a seal: values, words, commitments, and the public inputs of a chain."""

from itertools import count

from spec.second.primitives import canonical, commit, digest, field, frame, runs
from spec.second.records import SLOTS, full_marks, need, shards_of


def value(circuit, answer):
    if not answer or circuit == "text-v1":
        return field("answer", answer) if answer else 0
    need(answer in map(str, range(1, 16)), "answer")
    return int(answer)


def words(circuit, kind, values):
    """Of the kind `key`, `answers` or `mask`."""
    lanes = [*values, *[0] * (SLOTS[circuit] - len(values))]
    if kind != "mask" and circuit == "text-v1":
        return lanes
    lanes = [(lane - 1) % 16 for lane in lanes] if kind == "key" else lanes
    bits = 1 if kind == "mask" else 4
    return [sum(one << at * bits for at, one in enumerate(run)) for run in runs(lanes, 252 // bits)]


def opens(split):
    return split["disclosure"]["mode"] == "withheld" or len(split["sections"]) > 1


def allows(split, low, high):
    cuts, most = split["disclosure"]["cuts"], full_marks(shards_of(split))
    if split["disclosure"]["mode"] == "exact":
        return low == high <= most
    return (low, high + 1) in zip([0, *cuts], [*cuts, most + 1], strict=True)


class Sealed:
    def __init__(self, seal):
        self.rules, self.commitments = seal["rules"], seal["key_commitments"]
        self.circuit, self.shards = self.rules["circuit"], shards_of(*self.rules["splits"])
        self.id = digest("benchmark", canonical(self.rules))
        self.hash = digest("seal", self.id, *(one for row in self.commitments for one in row))
        self.width = 1 if self.circuit == "choice-v1" else 31
        self.home = {item: at for at, shard in enumerate(self.shards) for item in shard["slots"]}

    def values(self, answers):
        return [value(self.circuit, answer) for answer in answers]

    def worth(self, item):
        return self.shards[self.home[item]]["points"][0]

    def commit_key(self, shard, layer, opening):
        held = words(self.circuit, "key", self.values(opening["answers"]))
        return commit(field("key-context", self.id, shard, layer), opening["salt"], held)

    def commit_answers(self, subject, shard, salt, values):
        held = words(self.circuit, "answers", [values[at] for at in self.shards[shard]["slots"]])
        return commit(field("answers-context", self.hash, subject, shard), salt, held)

    def info(self, nullifier):
        return frame("envelope", self.hash, nullifier)

    def matching_values(self, submit, contents):
        cut = 31 * len(self.shards)
        values = [int.from_bytes(run) for run in runs(contents[cut:], self.width)]
        made = (
            str(self.commit_answers(submit["nullifier"], shard, int.from_bytes(salt), values))
            for shard, salt in enumerate(runs(contents[:cut], 31))
        )
        fits = self.width > 1 or max(values) <= 15
        return values if fits and list(made) == submit["commitments"] else None

    def chains(self, submit):
        position = count()
        for split in self.rules["splits"]:
            shards = [next(position) for _ in shards_of(split)]
            answers = {shard: int(submit["commitments"][shard]) for shard in shards}
            yield Chain(self, submit["nullifier"], split["name"], answers)

    def draw(self, seed, nonce):
        drawn, size = [], len(self.rules["items"])
        for attempt in count():
            if len(drawn) == min(size, self.rules["audit_items"]):
                return drawn
            item = field("audit-draw", self.hash, seed, nonce, attempt) % size
            drawn += [item] * (item not in drawn)

    def audit_chain(self, challenge, drawn, answers):
        subject = digest("audit-subject", challenge)
        shown = dict(zip(drawn, self.values(answers), strict=True))
        values = [shown.get(item, 0) for item in range(len(self.rules["items"]))]
        shards = sorted({self.home[item] for item in drawn})
        made = {shard: self.commit_answers(subject, shard, 0, values) for shard in shards}
        return Chain(self, subject, "audit", made)


class Chain:
    def __init__(self, sealed, subject, name, answers):
        self.sealed, self.subject, self.answers = sealed, subject, answers
        self.context = field("chain-context", sealed.hash, subject, name, 0)
        self.most = full_marks(sealed.shards[shard] for shard in answers)
        self.steps = [
            (shard, layer, points, layer + 1 == len(sealed.shards[shard]["points"]))
            for shard in answers
            for layer, points in enumerate(sealed.shards[shard]["points"])
        ]

    def state(self, blind, total, mask=()):
        return commit(self.context, blind, [total, *words(self.sealed.circuit, "mask", mask)])

    def inputs(self, states, low, high):
        sealed, links = self.sealed, [self.state(0, 0), *map(int, states)]
        for at, (shard, layer, points, last) in enumerate(self.steps):
            yield (
                field("key-context", sealed.id, shard, layer),
                int(sealed.commitments[shard][layer]),
                field("answers-context", sealed.hash, self.subject, shard),
                self.answers[shard],
                self.context,
                *links[at : at + 2],
                points,
                int(last),
                *((low, high) if at + 1 == len(self.steps) else (0, self.most)),
            )
