pragma circom 2.2.0;

include "lib/step.circom";

// Multiple choice: 1,228 items of up to 15 options a step. The size fills a domain of 2^14 constraints.
component main {
    public [
        keyContext, keyCommitment, answersContext, answersCommitment, chainContext,
        before, after, points, lastLayer, low, high
    ]
} = Step(1228, 1);
