// The check of one row. It touches neither the page nor the network.
//
// It sees only the entries that the row rests on, so it cannot apply the rules that need the whole
// ledger: admission, quotas, order, and that no rotation or second grade was left out.

import canonicalize from "canonicalize";
import { verifier } from "./groth16.js";
import { parseLeaf, requireIncluded, signedHead, signers } from "./log.js";
import { digest, fingerprint, need } from "./primitives.js";
import { chains, openedTotals, publicInputs, sealed } from "./statement.js";

/** The seal, and the entries after it, once each is shown to be about this one submission. */
function boundEntries(leaves, accounts) {
  const [seal, submit, grade, reprove, open] = ["seal", "submit", "grade", "reprove", "open"].map(
    (type) => {
      const found = leaves.filter((leaf) => leaf.body.type === type);
      need(found.length <= 1, `The evidence has more than one ${type} entry.`);
      return found[0];
    },
  );
  need(
    seal?.index < submit?.index && submit.index < grade?.index,
    "The evidence lacks a seal, a submission and a grade, in that order.",
  );
  const benchmark = sealed(seal.body);
  const { origin, author } = benchmark.rules;
  need(
    origin === seal.entry.origin && author === accounts.get(seal.signer).id,
    "The rules name another ledger or author.",
  );
  const { model, nullifier } = submit.body;
  need(
    submit.body.benchmark === benchmark.id && submit.body.seal === benchmark.hash,
    "The submission was made for another sealed key.",
  );
  need(
    model.startsWith(`${submit.signer}/`) &&
      nullifier === digest("nullifier", [benchmark.id, accounts.get(submit.signer).id, model]),
    "The submission is not this owner's for this model.",
  );
  for (const { index, signer, body } of [grade, reprove, open].filter(Boolean)) {
    const bound = body.benchmark === benchmark.id && body.nullifier === nullifier;
    need(
      bound && signer === seal.signer && index >= grade.index,
      `Entry ${index} is not the author's result for this submission.`,
    );
  }
  return { benchmark, seal, submit, grade, open, proved: (reprove ?? grade).body.proved };
}

/** What the page must show of one split, in the words of zkbench.report.cells. */
function* scoreTexts({ split, sections, most, low, high }, totals, at) {
  const interval = low === high ? low : `${low} to ${high}`;
  const withheld = split.disclosure.mode === "withheld" && !totals.length;
  yield [`split ${at}`, split.name];
  yield [`score ${at}`, withheld ? "withheld" : `${totals.at(-1) ?? interval}/${most}`];
  for (const [place, total] of sections.length > 1 ? totals.entries() : []) {
    yield [`section ${at}.${place}`, sections[place].name];
    yield [
      `subtotal ${at}.${place}`,
      `${total - (totals[place - 1] ?? 0)}/${sections[place].most}`,
    ];
  }
}

function requireShown(shown, expected) {
  const unseen = new Set(expected.keys());
  for (const [name, text] of shown) {
    const due = expected.get(name);
    need(
      text === due,
      `The page shows "${text}" where the entries give ${due ? `"${due}"` : "nothing"}.`,
    );
    unseen.delete(name);
  }
  need(!unseen.size, `The page leaves out: ${[...unseen].join(", ")}.`);
}

/**
 * Yields `{passed}` after each check and `{working}` before each proof, and throws at the first
 * fault. `trusted` lists key ids by circuit, and `shown()` gives the page's [name, text] pairs.
 */
export function* verifyRow({ checkpoint, key, leaves: given, trusted, shown }) {
  // 1. The operator signed a checkpoint that holds every entry.
  const leaves = given.map(parseLeaf);
  const [genesis] = leaves;
  need(genesis?.index === 0 && genesis.body.type === "genesis", "The first entry is no genesis.");
  const head = signedHead(checkpoint, genesis);
  for (const leaf of leaves) requireIncluded(leaf, head);
  yield {
    passed: `The operator's signed checkpoint includes the ${leaves.length} entries of this row.`,
  };

  // 2. The author sealed and graded, and the owner submitted to that very seal.
  const accounts = signers(leaves);
  const { benchmark, seal, submit, grade, open, proved } = boundEntries(leaves, accounts);
  yield { passed: "The author signed the seal and the grade, and the owner the submission." };

  // 3. The verification key is one that the site's builder trusts for this circuit.
  const { rules } = benchmark;
  const setup = digest("setup", [canonicalize(key)]);
  need(setup === proved.setup, "The verification key is not the one that the grade names.");
  need(trusted[rules.circuit].includes(setup), `Setup ${setup.slice(0, 16)} is not trusted.`);
  yield { passed: `This site trusts setup ${setup.slice(0, 16)} for ${rules.circuit}.` };

  // 4. Every step of every chain is proved, on inputs rebuilt from the entries.
  const splits = chains(benchmark, submit.body, grade.body);
  const inputs = splits.flatMap((chain) => publicInputs(benchmark, submit.body, chain));
  need(proved.proofs.length === inputs.length, "The grade does not have one proof for each step.");
  const holds = verifier(key);
  for (const [at, proof] of proved.proofs.entries()) {
    const which = `Proof ${at + 1} of ${inputs.length}`;
    yield { working: which };
    need(holds(inputs[at], proof), `${which} does not prove its statement.`);
  }
  yield { passed: `Every Groth16 proof holds (${inputs.length}), on public inputs rebuilt here.` };

  // 5. Opened totals match the proved states.
  const totals = splits.map((chain, at) =>
    open ? openedTotals(benchmark, chain, open.body.splits[at]) : [],
  );
  if (open) yield { passed: "The opened totals match the proved commitments." };

  // 6. The page shows exactly this.
  const expected = new Map([
    ["benchmark", `${seal.signer}/${rules.name}@${rules.version}`],
    ["model", submit.body.model],
    ["owner's handle", submit.signer],
    ["author's handle", seal.signer],
    ["owner", fingerprint(accounts.get(submit.signer).key)],
    ["author", fingerprint(accounts.get(seal.signer).key)],
    ["origin", genesis.entry.origin],
    ["operator", fingerprint(genesis.body.operator_key)],
    ["size", String(head.size)],
    ["root", head.root],
    ["setup", setup],
    ...splits.flatMap((chain, at) => [...scoreTexts(chain, totals[at], at)]),
  ]);
  requireShown(shown(), expected);
  yield { passed: "The scores, names and fingerprints on this page are the ones checked." };
}
