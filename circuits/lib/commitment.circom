pragma circom 2.2.0;

include "circomlib/circuits/poseidon.circom";

// A salted commitment to N field elements, bound to a public context.
//
// The salt and the words are absorbed 15 at a time into a chain of Poseidon hashes that starts at
// the context. N is fixed by the circuit, so no padding is needed. The context is a SHA-256 digest
// with its own domain tag, which keeps keys, answers and states apart.
//
// The commitment binds field elements. A caller that reads a word as packed values must
// range-check it.
template Commitment(N) {
    signal input context;
    signal input salt;
    signal input words[N];
    signal output out;

    var RATE = 15;
    var LINKS = (N + RATE) \ RATE;

    component link[LINKS];
    for (var k = 0; k < LINKS; k++) {
        var left = N + 1 - k * RATE;
        var taken = left < RATE ? left : RATE;
        link[k] = Poseidon(taken + 1);
        if (k == 0) {
            link[k].inputs[0] <== context;
        } else {
            link[k].inputs[0] <== link[k - 1].out;
        }
        for (var j = 0; j < taken; j++) {
            if (k == 0 && j == 0) {
                link[k].inputs[1] <== salt;
            } else {
                link[k].inputs[j + 1] <== words[k * RATE + j - 1];
            }
        }
    }
    out <== link[LINKS - 1].out;
}
