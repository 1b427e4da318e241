pragma circom 2.2.0;

include "if_zero.circom";
include "unpack.circom";

// credit[i] = open[i] where the answer picks the key's option, else 0.
//
// Both sides are 4-bit lanes. An answer is its option's number from 1, or 0 for a blank. The key
// stores that number minus 1, or 15 for a dead slot. Comparing answer with key + 1, which runs
// from 1 to 16, rules out blanks (0) and dead slots (16) with no further constraint.
//
// The caller must ensure that each open[i] is 0 or 1.
template ChoiceMatch(N) {
    var WORDS = (N + 62) \ 63;

    signal input key[WORDS];
    signal input answers[WORDS];
    signal input open[N];
    signal output credit[N];

    signal keyLanes[N] <== Unpack(N, 4)(key);
    signal answerLanes[N] <== Unpack(N, 4)(answers);
    for (var i = 0; i < N; i++) {
        credit[i] <== IfZero()(answerLanes[i] - (keyLanes[i] + 1), open[i]);
    }
}
