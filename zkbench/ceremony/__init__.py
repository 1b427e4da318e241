"""A multi-party setup for a grading circuit: running one, checking one, and trusting its key."""

from zkbench.ceremony.grading import Ceremony, contribute, start, verify
from zkbench.ceremony.phase2 import finish
from zkbench.ceremony.ptau import PowersOfTau
from zkbench.ceremony.transcript import Contribution, read_transcript
from zkbench.ceremony.trusting import distrust, restore, trust_ceremony

__all__ = [
    "Ceremony",
    "Contribution",
    "PowersOfTau",
    "contribute",
    "distrust",
    "finish",
    "read_transcript",
    "restore",
    "start",
    "trust_ceremony",
    "verify",
]
