"""Rebuild the shipped keys, or check that they belong to the circuits' source.

python -m zkbench.prover.build keys           # a new single-party setup
python -m zkbench.prover.build keys --check   # recompile, and compare digests
"""

import argparse
import json
import secrets
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from zkbench.data import CircuitFacts, KeyManifest, data_path, file_sha256
from zkbench.prover.snarkjs import CURVE, LOGGER, Compiled, Snarkjs, ToolError, compile_circuit

POWER = 14
SOURCES = {"choice-v1": "choice.circom", "text-v1": "text.circom"}
_SETUP = (
    f"Single-party, by the zkbench project, with snarkjs: a new power-{POWER} powers-of-tau file "
    "with one contribution, then one phase-2 contribution for each circuit. The entropy came from "
    "the operating system, was held in memory only, and was discarded. Whoever had kept it could "
    "forge scores."
)


def _compile_all(out: Path) -> dict[str, Compiled]:
    sources = [data_path("circuits") / source for source in SOURCES.values()]
    with ThreadPoolExecutor() as pool:
        compiled = pool.map(lambda source: compile_circuit(source, out), sources)
        return dict(zip(SOURCES, compiled, strict=True))


def _new_ptau(snarkjs: Snarkjs, folder: Path) -> Path:
    empty, contributed, prepared = (folder / f"{stage}.ptau" for stage in range(3))
    snarkjs.call("powersOfTau.newAccumulator", CURVE, POWER, empty)
    snarkjs.call("powersOfTau.contribute", empty, contributed, "zkbench", secrets.token_hex(64))
    snarkjs.call("powersOfTau.preparePhase2", contributed, prepared)
    return prepared


def build(keys: Path, ptau: Path | None = None) -> None:
    """Write the wasm, both keys of each circuit, and the manifest."""
    circuits: dict[str, CircuitFacts] = {}
    files: dict[str, str] = {}
    with tempfile.TemporaryDirectory() as scratch, Snarkjs() as snarkjs:
        ptau = ptau or _new_ptau(snarkjs, Path(scratch))
        for name, compiled in _compile_all(Path(scratch)).items():
            wasm, zkey, vkey = (keys / f"{name}.{end}" for end in ("wasm", "zkey", "vkey.json"))
            start = Path(scratch) / f"{name}.zkey"
            made = snarkjs.call("zKey.newZKey", compiled.r1cs, ptau, start, LOGGER)
            if made.value == -1:
                raise ToolError(f"no key for {name}: {made.log[-1]}")
            snarkjs.call("zKey.contribute", start, zkey, "zkbench", secrets.token_hex(64))
            exported = snarkjs.call("zKey.exportVerificationKey", zkey).value
            vkey.write_text(json.dumps(exported, indent=1) + "\n")
            shutil.copy(compiled.wasm, wasm)
            constraints = compiled.report.partition("non-linear constraints:")[2].split()[0]
            circuits[name] = CircuitFacts(
                r1cs_sha256=file_sha256(compiled.r1cs), constraints=int(constraints)
            )
            files |= {path.name: file_sha256(path) for path in (wasm, zkey, vkey)}
    locked = json.loads(data_path("package.json").read_text())["dependencies"]
    tools = {name: locked[name] for name in ("circom2", "circomlib", "snarkjs")}
    manifest = KeyManifest(setup=_SETUP, tools=tools, circuits=circuits, files=files)
    (keys / "manifest.json").write_text(manifest.model_dump_json(indent=2) + "\n")


def differences(keys: Path) -> list[str]:
    """What does not match the manifest, among the files and a fresh compilation."""
    manifest = KeyManifest.model_validate_json((keys / "manifest.json").read_bytes())
    found = [name for name, sha in manifest.files.items() if file_sha256(keys / name) != sha]
    with tempfile.TemporaryDirectory() as scratch:
        for name, compiled in _compile_all(Path(scratch)).items():
            if file_sha256(compiled.r1cs) != manifest.circuits[name].r1cs_sha256:
                found.append(f"the recompiled constraints of {name}")
            if file_sha256(compiled.wasm) != manifest.files[f"{name}.wasm"]:
                found.append(f"the recompiled wasm of {name}")
    return found


def main() -> None:
    """Run from the command line."""
    parser = argparse.ArgumentParser(description="Rebuild or check the shipped keys.")
    parser.add_argument("keys", type=Path, help="the folder of keys")
    parser.add_argument("--check", action="store_true", help="change nothing; compare digests")
    parser.add_argument("--ptau", type=Path, help="reuse your own prepared powers-of-tau file")
    options = parser.parse_args()
    if not options.check:
        build(options.keys, options.ptau)
    elif found := differences(options.keys):
        raise SystemExit(f"These do not match the manifest: {', '.join(found)}")
    else:
        print("The keys' digests and the recompiled circuits match the manifest.")


if __name__ == "__main__":
    main()
