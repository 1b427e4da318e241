"""How fast zkbench seals, submits, grades and verifies, beside snarkjs and rapidsnark."""
