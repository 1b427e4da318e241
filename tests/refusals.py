"""The check that both the operator and a verifier hold an entry to a rule."""

import pytest

from zkbench.errors import Refused


def assert_refused(world, body, rule, by="author"):
    """By an honest operator, and by a verifier once a dishonest one has signed it in."""
    entry = world.entry(body, by)
    with pytest.raises(Refused) as refusal:
        world.ledger.append(entry)
    assert refusal.value.rule == rule
    world.ledger.force(entry)
    [error] = world.verify().errors
    assert error.startswith(f"entry {len(world.ledger.leaves) - 1} ") and f"[rule: {rule}]" in error
