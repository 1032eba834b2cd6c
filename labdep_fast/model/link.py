"""The increasing function that turns a model's raw output into a score from 0 to 100."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from labdep_fast.errors import InputError

_MARGIN = 5.0  # points left at each end for outputs more extreme than nearly all those seen in training
_TAIL_STEPS = 2.0 ** np.arange(1, 31)


class Link:
    """Piecewise linear through the knots (`raw[i]`, `scores[i]`), and level beyond them."""

    def __init__(self, raw: ArrayLike, scores: ArrayLike) -> None:
        self.raw = np.array(raw, dtype=np.float64)
        self.scores = np.array(scores, dtype=np.float64)
        if self.raw.ndim != 1 or self.raw.shape != self.scores.shape or len(self.raw) < 2:
            raise InputError("a link needs two or more knots, each with a raw value and a score")
        increasing = (np.diff(self.raw) > 0).all() and (np.diff(self.scores) > 0).all()
        if not (increasing and np.isfinite(self.raw).all() and self.scores[0] >= 0 and self.scores[-1] <= 100):
            raise InputError("a link must increase, with scores from 0 to 100")

    def __call__(self, raw: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.interp(raw, self.raw, self.scores)

    @classmethod
    def spanning(cls, outputs: ArrayLike, *, best: float | None = None) -> Link:
        """A straight line across the usual `outputs`, with tails that approach 0 and 100 and never reach them.

        Given `best`, the raw output for equal texts, the line runs on to exactly 100 there.
        """
        low, high = np.quantile(np.asarray(outputs, dtype=np.float64), [0.005, 0.995])
        high, top = (high, 100 - _MARGIN) if best is None else (best, 100.0)
        if high - low <= 1e-9 * max(1.0, abs(high)):
            low = high - max(1.0, abs(high))
        # Each step halves what is left of the margin: a hyperbola that leaves the line smoothly.
        reach = (_TAIL_STEPS - 1) * _MARGIN * (high - low) / (top - _MARGIN)
        left = _MARGIN / _TAIL_STEPS
        raw, scores = [*(low - reach)[::-1], low, high], [*left[::-1], _MARGIN, top]
        if best is None:
            raw += [*(high + reach)]
            scores += [*(100 - left)]
        return cls(raw, scores)
