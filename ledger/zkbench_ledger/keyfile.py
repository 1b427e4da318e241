"""The operator's checkpoint key: a file that holds its seed in hex."""

import os
from pathlib import Path

from platformdirs import user_data_path

from zkbench.crypto.signing import Signer
from zkbench.errors import InputError

KEY_SETTING = "ZKBENCH_OPERATOR_KEY"


def key_path(database: Path | None, home: Path | None, public_key: str) -> Path:
    """Beside a SQLite file. For a database server: where the setting says, or under the home."""
    if database:
        return Path(f"{database.resolve()}.key")
    if named := os.environ.get(KEY_SETTING):
        return Path(named).expanduser()
    home = home or Path(os.environ.get("ZKBENCH_HOME") or user_data_path("zkbench"))
    return home / "operators" / f"{public_key}.key"


def save_key(path: Path, seed: bytes) -> None:
    """Write a new file that only its owner can read."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as stream:
            stream.write(seed.hex() + "\n")
            stream.flush()
            os.fsync(stream.fileno())
    except FileExistsError:
        raise InputError(
            f"{path} already exists, and a key is never overwritten. Move it first"
        ) from None
    except OSError as error:
        raise InputError(f"cannot write the operator's key to {path}: {error.strerror}") from None


def load_key(path: Path, public_key: str) -> Signer:
    """The key in that file, which must be the one that the genesis entry names."""
    try:
        key = Signer(bytes.fromhex(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise InputError(
            f"adding to this ledger directly needs its operator's key, {path}: {error.strerror}. "
            "Put the key there, or give the URL of the ledger's server as --ledger"
        ) from None
    except ValueError:
        key = None
    if key is None or key.public_key != public_key:
        raise InputError(f"{path} is damaged, or is another ledger's key. Restore it from a backup")
    return key
