"""From a model's output to a normalised answer, for every kind."""

import re

from zkbench.answers.extraction.choice import extract_choice
from zkbench.answers.extraction.cues import cues, without_thinking
from zkbench.answers.extraction.number import extract_number
from zkbench.answers.extraction.pattern import last_match
from zkbench.answers.kinds import normalise
from zkbench.answers.model import Kind, Question

_STYLED = re.compile(r"(?:\*\*)?([^*].*)\*\*\.?|`([^`]+)`\.?")
_JSON_STRING = re.compile(r'"([^"\\]*)"')
_LATEX_TEXT = re.compile(r"\\(?:text|textbf|mathrm)\{([^{}]+)\}")


def extract(kind: Kind, output: str, question: Question, pattern: str | None = None) -> str:
    """The normalised answer in `output`; empty if it holds no single answer."""
    output = without_thinking(output).strip()
    if pattern is not None:
        found = last_match(pattern, output)
        if found is None:
            # A bare letter or number needs no finding. Bare text cannot be told from prose.
            found = output if kind in ("choice", "number") else ""
        return normalise(kind, found, question)
    if kind == "choice":
        return extract_choice(output, question)
    if kind == "number":
        return extract_number(output)
    phrase = _phrase(output)
    return normalise(kind, _LATEX_TEXT.sub(r"\1", phrase) if kind == "text" else phrase)


def _phrase(output: str) -> str:
    """The text after the last cue, or the whole output."""
    for cue in cues(output):
        if cue.style == "short" or (cue.style == "hashes" and not cue.final):
            continue
        if cue.style == "box":
            return cue.span
        in_json = output.endswith('":', 0, cue.start)
        if wrapped := (in_json and _JSON_STRING.match(cue.span)) or _STYLED.fullmatch(cue.span):
            return wrapped[wrapped.lastindex or 0]
        return cue.span.removesuffix(".") if cue.style == "sentence" else cue.span
    return output
