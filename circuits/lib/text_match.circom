pragma circom 2.2.0;

include "if_zero.circom";

// credit[i] = open[i] where the answer equals the key and is not 0, else 0.
//
// Each side is one field element an item: a digest of the normalised answer, or 0 for a blank
// answer or a dead key slot. Elements are only compared, so they need no range check.
//
// The caller must ensure that each open[i] is 0 or 1.
template TextMatch(N) {
    signal input key[N];
    signal input answers[N];
    signal input open[N];
    signal output credit[N];

    signal blank[N];
    for (var i = 0; i < N; i++) {
        blank[i] <== IfZero()(answers[i], open[i]);
        credit[i] <== IfZero()(answers[i] - key[i], open[i] - blank[i]);
    }
}
