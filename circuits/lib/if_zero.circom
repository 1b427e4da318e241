pragma circom 2.2.0;

// out = value if test is 0, else 0.
//
// If test is 0, the first constraint gives out = value. If it is not, the second gives out = 0.
// So `out` has one possible value whatever the prover puts in `hint`. Where test is 0 the hint
// itself is free, and nothing else reads it.
template IfZero() {
    signal input test;
    signal input value;
    signal output out;

    signal hint <-- test != 0 ? value / test : 0;
    out <== value - test * hint;
    test * out === 0;
}
