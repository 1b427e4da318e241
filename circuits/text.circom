pragma circom 2.2.0;

include "lib/step.circom";

// Free-form answers: 179 digests a step. The size fills a domain of 2^14 constraints.
component main {
    public [
        keyContext, keyCommitment, answersContext, answersCommitment, chainContext,
        before, after, points, lastLayer, low, high
    ]
} = Step(179, 0);
