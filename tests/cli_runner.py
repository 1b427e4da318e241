"""Running `zkbench` commands inside the test process. Use it through the `cli` fixture."""

import json
import os
import shlex
from typing import NamedTuple
from unittest.mock import patch

import pytest

from zkbench.crypto import passphrase
from zkbench_cli.main import main


class Result(NamedTuple):
    status: int
    out: str
    err: str

    def json(self):
        return json.loads(self.out)


class Cli:
    """`cli("seal key.csv --name quiz", more, arguments, status=0)` asserts the exit status."""

    def __init__(self, capsys):
        self._capsys = capsys

    def __call__(self, line, *more, status=0):
        self._capsys.readouterr()
        with patch.dict(os.environ), pytest.raises(SystemExit) as ended:
            main([*shlex.split(line), *map(str, more)])
        result = Result(ended.value.code or 0, *self._capsys.readouterr())
        assert result.status == status, result
        return result

    def start(self, *handles):
        """A new ledger and these identities. Returns their public keys."""
        self("ledger init")
        return {handle: self("identity new", handle).out.strip() for handle in handles}


def skip_key_derivation(monkeypatch):
    """Argon2id at its lowest cost. The tests of identities and of frozen files pay the real one."""
    monkeypatch.setattr(passphrase, "PASSES", 1)
    monkeypatch.setattr(passphrase, "MEMORY_BYTES", 8192)
