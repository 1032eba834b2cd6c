"""A score with the settings that produced it."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

NAME = "labdep"


@dataclass(frozen=True, slots=True)
class Score:
    """`score` runs from 0 to 100, and is the mean of `segment_scores`."""

    score: float
    signature: str
    segment_scores: NDArray[np.float64] = field(repr=False, compare=False)

    name = NAME

    @classmethod
    def mean_of(cls, segment_scores: NDArray[np.float64], signature: str) -> Score:
        # An exact sum, so that the order of the segments cannot change the last digit.
        return cls(math.fsum(segment_scores) / len(segment_scores), signature, segment_scores)

    def format(self, width: int = 2, score_only: bool = False) -> str:
        number = f"{self.score:.{width}f}"
        return number if score_only else f"{NAME}|{self.signature} = {number}"

    def __str__(self) -> str:
        return self.format()

    def __float__(self) -> float:
        return self.score
