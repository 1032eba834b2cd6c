"""Scales for the SVG plots in templates/plots.html."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from labdep_fast.diagnosis.distance import Estimate


class Axis:
    """Round ticks that cover 0 and the intervals of the estimates."""

    def __init__(self, estimates: Iterable[Estimate]) -> None:
        covered = [0, 1, *(end for estimate in estimates for end in (estimate.low, estimate.high))]
        rough_step = (max(covered) - min(covered)) / 6
        magnitude = 10 ** math.floor(math.log10(rough_step))
        step = next(factor * magnitude for factor in (1, 2, 5, 10) if factor * magnitude >= rough_step)
        self.ticks = [step * n for n in range(math.floor(min(covered) / step), math.ceil(max(covered) / step) + 1)]

    def place(self, value: float, start: float, end: float) -> float:
        """Where a value lies, if the first tick is at `start` and the last at `end`."""
        return round(start + (end - start) * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 1)
