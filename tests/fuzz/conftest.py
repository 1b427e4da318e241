import os
import random
from collections import Counter
from functools import lru_cache

import pytest

from zkbench.crypto import poseidon

SCALE = int(os.environ.get("ZKBENCH_TEST_FUZZ", "1"))


@pytest.fixture
def fuzz(request):
    """Runs `case(draw)` that many times, and counts the outcomes that it yields."""

    def run(times, case):
        outcomes = Counter()
        for number in range(times * SCALE):
            seed = f"{request.node.name} {number}"
            try:
                outcomes.update(case(random.Random(seed)))
            except BaseException as error:  # A panic in a Rust library is no Exception.
                error.add_note(f"The seed was {seed!r}")
                raise
        print(f"{request.node.name}: {times * SCALE} cases, {dict(outcomes.most_common())}")
        return outcomes

    return run


@pytest.fixture(autouse=True, scope="module")
def _remember_hashes():
    """Most cases hash what an earlier one did."""
    remembered = lru_cache(maxsize=4096)(poseidon.poseidon)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(poseidon, "poseidon", lambda inputs: remembered(tuple(inputs)))
        yield
