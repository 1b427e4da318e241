// Serves snarkjs calls, one JSON line each way. Arguments arrive on standard input, so entropy
// and witnesses never show in a process list. The process ends when its input closes.
const crypto = require("node:crypto");
const fs = require("node:fs");
const readline = require("node:readline");
const snarkjs = require(require.resolve("snarkjs", { paths: [process.argv[2]] }));

const reply = process.stdout.write.bind(process.stdout);

const provingKeys = new Map();
const own = {
  prove(zkey, witness) {
    if (!provingKeys.has(zkey)) provingKeys.set(zkey, fs.readFileSync(zkey));
    return snarkjs.groth16.prove(provingKeys.get(zkey), Buffer.from(witness, "base64"));
  },

  // Whether each G1 point of `after` is its twin in `before` divided by delta, a point of G2.
  // Both lists are base64, as a .zkey stores them. 16 random bytes weigh each 64-byte point.
  async dividedBy(curve, before, after, delta) {
    const lists = [before, after].map((text) => new Uint8Array(Buffer.from(text, "base64")));
    const weights = new Uint8Array(crypto.randomBytes(lists[0].length / 4));
    const [old, now] = await Promise.all(lists.map((one) => curve.G1.multiExpAffine(one, weights)));
    const divisor = curve.G2.fromObject(delta.map((pair) => pair.map(BigInt)));
    return curve.pairingEq(old, curve.G2.g, curve.G1.neg(now), divisor);
  },
};

// In arguments, {"$": "logger"} and {"$": "curve"} stand for objects that JSON cannot carry.
async function run({ name, args }, log) {
  const record = (line) => log.push(String(line));
  const logger = { debug() {}, info: record, warn: record, error: record };
  console.log = record; // snarkjs prints some of its findings, past the logger.
  const resolved = [];
  for (const arg of args) {
    if (arg?.$ === "logger") resolved.push(logger);
    else if (arg?.$ === "curve") resolved.push(await snarkjs.curves.getCurveFromName("bn128"));
    else resolved.push(arg);
  }
  const target = own[name] ?? name.split(".").reduce((inner, part) => inner[part], snarkjs);
  return target(...resolved);
}

function plain(_, value) {
  if (typeof value === "bigint") return value.toString();
  return value instanceof Uint8Array ? Buffer.from(value).toString("hex") : value;
}

(async () => {
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const log = [];
    const answer = await run(JSON.parse(line), log).then(
      (value) => ({ value: value ?? null, log }),
      (error) => ({ error: String(error?.message ?? error), log }),
    );
    reply(JSON.stringify(answer, plain) + "\n");
  }
  process.exit(0); // The curve's worker threads would keep the process alive.
})();
