"""The Verify button's libraries, which are served unchanged from the locked npm install."""

import json
from pathlib import Path

from zkbench.errors import ZkbenchError
from zkbench.prover.snarkjs import install_packages, packages_path

FOLDER = "assets/libraries/"
_FILES = {
    "@noble/curves": ("LICENSE", "*.js", "abstract/*.js"),
    "@noble/hashes": ("LICENSE", "*.js"),
    "canonicalize": ("LICENSE", "lib/*.js"),
}
_FROM_A_ROW = f"../../../../../{FOLDER}"

IMPORT_MAP = json.dumps(
    {
        "imports": {
            "@noble/": f"{_FROM_A_ROW}@noble/",
            "canonicalize": f"{_FROM_A_ROW}canonicalize/lib/canonicalize.js",
        }
    }
)
"""The pages' only inline script. It stands in row pages, which all lie at one depth."""


def install_libraries() -> list[str]:
    """Install the libraries, unless they are there. Returns a warning if that cannot be done."""
    try:
        install_packages()
    except (ZkbenchError, OSError) as error:
        return [f"the pages show the Python command in place of the Verify button: {error}"]
    return []


def has_libraries() -> bool:
    """Whether they are installed."""
    return packages_path().exists()


def library_files() -> dict[str, Path]:
    """Each file, by its path in the site. Empty when they are not installed."""
    modules = packages_path()
    return {
        FOLDER + file.relative_to(modules).as_posix(): file
        for package, patterns in _FILES.items()
        for pattern in patterns
        for file in sorted((modules / package).glob(pattern))
    }
