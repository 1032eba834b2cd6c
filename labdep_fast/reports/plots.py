"""Scales for the SVG plots in the templates."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Protocol


class Range(Protocol):
    @property
    def low(self) -> float: ...

    @property
    def high(self) -> float: ...


class Axis:
    """Round ticks that cover some intervals, and the values in `covering`."""

    def __init__(self, estimates: Iterable[Range], covering: Iterable[float] = (0, 1)) -> None:
        ends = (end for estimate in estimates for end in (estimate.low, estimate.high))
        covered = [*covering, *filter(math.isfinite, ends)]
        low, high = min(covered), max(*covered, min(covered) + 0.1)
        rough_step = (high - low) / 6
        magnitude = 10 ** math.floor(math.log10(rough_step))
        step = next(factor * magnitude for factor in (1, 2, 5, 10) if factor * magnitude >= rough_step)
        self.ticks = [step * n for n in range(math.floor(low / step), math.ceil(high / step) + 1)]

    def place(self, value: float, start: float, end: float) -> float:
        """Where a value lies, if the first tick is at `start` and the last at `end`."""
        share = min((value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 1)
        return round(start + (end - start) * share, 1)
