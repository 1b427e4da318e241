pragma circom 2.2.0;

include "circomlib/circuits/bitify.circom";

// Splits words into N lanes of BITS bits each, lowest lane first, 252 bits to a word.
//
// Each word is range-checked to exactly the lanes it holds, the last word included. 2^252 is below
// the field's order, so a word has one decomposition and no bit can hide above the last lane.
template Unpack(N, BITS) {
    var LANES = 252 \ BITS;
    var WORDS = (N + LANES - 1) \ LANES;

    signal input words[WORDS];
    signal output lanes[N];

    component bits[WORDS];
    for (var w = 0; w < WORDS; w++) {
        var left = N - w * LANES;
        var held = left < LANES ? left : LANES;
        bits[w] = Num2Bits(held * BITS);
        bits[w].in <== words[w];
        for (var i = 0; i < held; i++) {
            var lane = 0;
            for (var b = 0; b < BITS; b++) {
                lane += bits[w].out[i * BITS + b] * (1 << b);
            }
            lanes[w * LANES + i] <== lane;
        }
    }
}
