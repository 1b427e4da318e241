"""Making other people's text safe to print."""


def printable(text: str) -> str:
    """The text, with control and direction characters spelt out. Line feeds stay."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
