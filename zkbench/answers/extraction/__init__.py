"""Finding the one answer in a model's full output."""

from zkbench.answers.extraction.extract import extract
from zkbench.answers.extraction.pattern import check_pattern

__all__ = ["check_pattern", "extract"]
