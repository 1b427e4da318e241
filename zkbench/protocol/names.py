"""The strings that may stand in public records."""

from typing import Annotated

from pydantic import Field

_SLUG = r"[a-z0-9]([a-z0-9._-]{0,98}[a-z0-9])?"
_PRINTABLE = r"^[^\x00-\x1f\x7f-\x9f]*$"

Slug = Annotated[str, Field(pattern=f"^{_SLUG}$")]
"""A handle, or the name of a benchmark or split: lower-case ASCII, so none looks like another."""
ModelName = Annotated[str, Field(pattern=f"^{_SLUG}/{_SLUG}$")]
Origin = Annotated[str, Field(pattern=r"^[!-*,-~]{1,200}$")]
Line = Annotated[str, Field(pattern=_PRINTABLE, min_length=1, max_length=200)]
Note = Annotated[str, Field(pattern=_PRINTABLE, max_length=2000)]
Settings = Annotated[dict[Line, Note], Field(max_length=64)]
