// Serves snarkjs calls, one JSON line each way. Arguments arrive on standard input, so entropy
// and witnesses never show in a process list. The process ends when its input closes.
const fs = require("node:fs");
const readline = require("node:readline");
const snarkjs = require(require.resolve("snarkjs", { paths: [process.argv[2]] }));

const reply = process.stdout.write.bind(process.stdout);
console.log = console.error;

const provingKeys = new Map();
const own = {
  prove(zkey, witness) {
    if (!provingKeys.has(zkey)) provingKeys.set(zkey, fs.readFileSync(zkey));
    return snarkjs.groth16.prove(provingKeys.get(zkey), Buffer.from(witness, "base64"));
  },
};

// In arguments, {"$": "logger"} and {"$": "curve"} stand for objects that JSON cannot carry.
async function run({ name, args }, log) {
  const record = (line) => log.push(String(line));
  const logger = { debug() {}, info: record, warn: record, error: record };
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
