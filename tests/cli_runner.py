"""Running `zkbench` commands inside the test process. Use it through the `cli` fixture."""

import hashlib
import json
import shlex
from typing import NamedTuple

import pyrage
import pytest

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
        with pytest.raises(SystemExit) as ended:
            main([*shlex.split(line), *map(str, more)])
        result = Result(ended.value.code or 0, *self._capsys.readouterr())
        assert result.status == status, result
        return result

    def start(self, *handles):
        """A new ledger and these identities. Returns their public keys."""
        self("ledger init")
        return {handle: self("identity new", handle).out.strip() for handle in handles}


def skip_key_derivation(monkeypatch):
    """Stand in for scrypt, which takes a second a command. Tests of identities do not."""

    def tag(passphrase):
        return hashlib.sha256(passphrase.encode()).digest()

    def decrypt(data, passphrase):
        if not data.startswith(tag(passphrase)):
            raise pyrage.DecryptError("Decryption failed")
        return data[32:]

    monkeypatch.setattr(pyrage.passphrase, "encrypt", lambda data, words: tag(words) + data)
    monkeypatch.setattr(pyrage.passphrase, "decrypt", decrypt)
