"""The scale of a board's chart."""

from collections.abc import Iterable
from math import ceil, floor

from zkbench.verifier.rows import Row


class Scale:
    """Whole tens of per cent, from below the lowest interval to above the highest."""

    def __init__(self, rows: Iterable[Row]) -> None:
        bounds = [bound for row in rows for bound in row.confidence_interval or ()] or [0, 1]
        step = 10 if max(bounds) - min(bounds) <= 0.4 else 20
        self._low = min(floor(min(bounds) * 100 / step) * step, 100 - step)
        self._high = max(ceil(max(bounds) * 100 / step) * step, self._low + step)
        self.ticks = range(self._low, self._high + 1, step)

    def x(self, share: float) -> str:
        """Where a share of full marks lies, as an SVG length."""
        return f"{(share * 100 - self._low) / (self._high - self._low):.2%}"
