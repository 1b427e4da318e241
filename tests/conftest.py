import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of public corpora and vectors, which is not part of the repository."""
    if not os.environ.get("ZKBENCH_SHARED"):
        pytest.skip("ZKBENCH_SHARED does not name the folder of corpora and vectors")
    return Path(os.environ["ZKBENCH_SHARED"])


@pytest.fixture(autouse=True)
def _no_user_settings(monkeypatch, tmp_path):
    monkeypatch.setenv("ZKBENCH_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("ZKBENCH_LEDGER", raising=False)
    monkeypatch.delenv("ZKBENCH_PASSPHRASE", raising=False)
