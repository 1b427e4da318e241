// Groth16 on BN254, with the checks of zkbench.crypto.groth16.

import { bn254 } from "@noble/curves/bn254.js";
import { element, need } from "./primitives.js";

const { Fp, Fp2, Fp12 } = bn254.fields;

function checked(Point, x, y) {
  const point = Point.fromAffine({ x, y });
  need(!point.is0(), "A proof or a key holds the point at infinity.");
  try {
    point.assertValidity();
  } catch {
    throw new Error("A proof or a key has a point off the curve or outside the subgroup.");
  }
  return point;
}

const extension = ([real, imaginary]) => ({ c0: element(real, Fp), c1: element(imaginary, Fp) });
const g1 = ([x, y]) => checked(bn254.G1.Point, element(x, Fp), element(y, Fp));
const g2 = ([x, y]) => checked(bn254.G2.Point, extension(x), extension(y));

/** A function that tells whether a proof holds for these public inputs under the key. */
export function verifier(key) {
  const [gamma, delta, [base, ...ic]] = [g2(key.gamma), g2(key.delta), key.ic.map(g1)];
  need(!Fp2.eql(gamma.x, delta.x), "The verification key has gamma = ±delta.");
  const expected = bn254.pairing(g1(key.alpha), g2(key.beta));
  return (inputs, proof) => {
    need(inputs.length === ic.length, "The verification key has the wrong number of inputs.");
    const statement = inputs.reduce(
      (sum, input, at) => sum.add(ic[at].multiplyUnsafe(input)),
      base,
    );
    const product = bn254.pairingBatch([
      { g1: g1(proof.a), g2: g2(proof.b) },
      { g1: statement.negate(), g2: gamma },
      { g1: g1(proof.c).negate(), g2: delta },
    ]);
    return Fp12.eql(product, expected);
  };
}
