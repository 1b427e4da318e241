from pathlib import Path

import pytest

from simulator import KEY, scoring


def _write(name, values):
    rows = (f"q{at},{' ABCD'[int(value)].strip()}\n" for at, value in enumerate(values))
    Path(name).write_text("id,answer\n" + "".join(rows))


@pytest.fixture
def quiz(cli):
    """Identities alice and lab, key.csv, and answers.csv, which scores 11. Returns the keys."""
    _write("key.csv", KEY)
    _write("answers.csv", scoring(11)[:15] + "0")
    return cli.start("alice", "lab")


@pytest.fixture
def sealed(cli, quiz):
    cli("seal key.csv --name quiz --kind choice --as alice")
    cli("admit quiz lab", quiz["lab"], "--as", "alice")
