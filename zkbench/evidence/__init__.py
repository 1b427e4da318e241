"""Evidence beside the proofs: timestamps, leak probes, opened transcripts and bundles."""
