#!/usr/bin/env bash
# One season from sealing to errata, with real proofs. `zkbench` must be on the PATH.
#
#   examples/season/season.sh [NEW_DIR]
#
# Every party shares one home and one passphrase here. In a real season each has their own.
# The columns of runs.csv are made-up answers, one for each run.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
work=${1:-$(mktemp -d)/season}
mkdir "$work"
cd "$work"
export ZKBENCH_HOME=$PWD/home ZKBENCH_LEDGER=ledger.db ZKBENCH_PASSPHRASE=only-an-example

step() { printf '\n== %s\n' "$1"; }
submit() { # SIGNER MODEL COLUMN
  zkbench submit arithmetic "$here/runs.csv" --as "$1" --model "$2" --answer-field "$3" \
    --run "$here/run.toml" --yes
}

step "The author seals the key, and admits a lab and an auditor, who may both replay runs"
zkbench ledger init
zkbench identity new author
zkbench seal "$here/benchmark.toml" --as author
for handle in lab auditor; do
  key=$(zkbench identity new "$handle")
  zkbench admit arithmetic "$handle" "$key" --attestor --as author
done

step "The author submits a reference model, and the lab one of its own"
submit author reference reference
submit lab bold bold

step "The questions become public, and the lab submits another model"
zkbench mark arithmetic released --reason "The questions are published." --as author
submit lab late late

step "The attestors repeat the first two runs, and the author grades all six"
submit auditor author/reference reference-again-1
submit lab author/reference reference-again-2
submit auditor lab/bold bold-again
zkbench grade arithmetic --as author
zkbench board arithmetic

step "The lab disputes the replay that contests its row, and loses"
disputed=$(zkbench dispute arithmetic lab/bold --replay-by auditor --as lab \
  --reason "The replay used other weights.")
echo "$disputed"
entry=${disputed##* }
zkbench resolve arithmetic "${entry%.}" --dismiss --reason "The weights are the same." --as author

step "The lab opens one transcript, which anyone can check"
zkbench transcript open arithmetic lab/bold opened.json --item q07 --as lab
zkbench transcript verify opened.json

step "The season closes, and the author proves a random sample of the key"
zkbench close arithmetic --as author
zkbench challenge arithmetic --as lab
zkbench audit arithmetic --as author

step "The author reveals the key, and corrects one item"
zkbench reveal arithmetic --as author
zkbench errata arithmetic "$here/errata.csv" --reason "One is not a prime." --as author

step "The auditor bundles the evidence for the contested row, and anyone verifies it offline"
zkbench bundle create arithmetic evidence.tar --model lab/bold --transcripts opened.json \
  --as auditor > /dev/null
zkbench bundle verify evidence.tar

step "The verifier derived every label"
zkbench board arithmetic --format csv > board.csv
for label in "pre-release reference" "verified replay" community post-release contested; do
  grep -q "$label" board.csv || { echo "No row is labelled '$label'." >&2; exit 1; }
  echo "$label: $(grep "$label" board.csv | cut -d, -f2 | xargs)"
done
echo "The season is in $PWD."
