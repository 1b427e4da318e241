#!/bin/sh
# Seals a quiz, runs a real model on it in lm-eval and in Inspect, then grades and verifies.
# Usage: run.sh NEW_FOLDER
set -eu

MODEL=HuggingFaceTB/SmolLM2-135M-Instruct
quiz="$(cd "$(dirname "$0")" && pwd)/quiz.csv"
mkdir "${1:?name a new folder to work in}"
cd "$1"

# One folder plays every role here. Real identities need real passphrases.
export ZKBENCH_HOME="$PWD/home" ZKBENCH_LEDGER="$PWD/ledger.db" ZKBENCH_PASSPHRASE=only-an-example
zkbench ledger init
zkbench identity new alice
lab_key=$(zkbench identity new lab)

# The author seals the key, and hands out the questions.
zkbench seal "$quiz" --name quiz --kind choice --as alice
zkbench admit quiz lab "$lab_key" --as alice
zkbench pack quiz --out pack --as alice

# The owner runs the model with no key in reach, and submits the logs as they are.
cd pack
lm_eval --model hf --model_args "pretrained=$MODEL,dtype=float32" --device cpu \
    --include_path . --tasks zkbench_quiz,zkbench_quiz_likelihood --gen_kwargs max_gen_toks=24 \
    --apply_chat_template --predict_only --output_path results
inspect eval inspect_task.py --model "hf/$MODEL" -M device=cpu -M dtype=float32 \
    -M do_sample=false --max-tokens 24 --log-dir logs --display plain

submit() { zkbench submit quiz "$2" --model "$1" --pack . --as lab --yes; }
submit smollm2-lm-eval results/*/samples_zkbench_quiz_[0-9]*.jsonl
submit smollm2-likelihood results/*/samples_zkbench_quiz_likelihood_*.jsonl
submit smollm2-inspect logs/*.eval
cd ..

# The author proves the scores. Anyone checks them from the export alone.
zkbench grade quiz --as alice
zkbench board quiz
zkbench ledger export ledger.jsonl
zkbench verify ledger.jsonl
