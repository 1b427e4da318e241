pragma circom 2.2.0;

include "circomlib/circuits/bitify.circom";

// Enforces low <= value <= high.
//
// The caller must ensure that low and high are below 2^32. Both differences then fit 32 bits only
// if neither wraps around the field, which also puts value itself below 2^32.
template Within() {
    signal input value;
    signal input low;
    signal input high;

    _ <== Num2Bits(32)(value - low);
    _ <== Num2Bits(32)(high - value);
}
