"""A score with the settings that produced it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from labdep_fast.errors import InputError

NAME = "labdep"


@dataclass(frozen=True, slots=True)
class Score:
    """The result of scoring a segment or a corpus.

    Attributes:
        score: From 0 to 100: the mean of `counted_scores`.
        signature: The settings. Two scores compare only when theirs agree.
        segment_scores: A score for each row.
        blank_rows: The positions of the rows that are blank on every side. They have 100, and count for nothing.
    """

    score: float
    signature: str
    segment_scores: NDArray[np.float64] = field(repr=False, compare=False)
    blank_rows: Sequence[int] = field(default=(), repr=False, compare=False)

    name = NAME

    @classmethod
    def mean_of(cls, segment_scores: NDArray[np.float64], signature: str, blank_rows: Sequence[int] = ()) -> Score:
        counted = np.delete(segment_scores, blank_rows) if len(blank_rows) else segment_scores
        if not len(counted):
            raise InputError("there are no segments to score: every row is blank")
        # An exact sum, so that the order of the segments cannot change the last digit.
        return cls(math.fsum(counted.data) / len(counted), signature, segment_scores, blank_rows)

    @property
    def counted(self) -> NDArray[np.bool_]:
        """For each row, whether it counts in corpus scores, intervals and tests."""
        counted = np.ones(len(self.segment_scores), bool)
        counted[list(self.blank_rows)] = False
        return counted

    @property
    def counted_scores(self) -> NDArray[np.float64]:
        """`segment_scores` without the blank rows."""
        return self.segment_scores[self.counted]

    def format(self, width: int = 2, score_only: bool = False) -> str:
        """The score with `width` decimals, after its name and signature unless `score_only`."""
        number = f"{self.score:.{width}f}"
        return number if score_only else f"{NAME}|{self.signature} = {number}"

    def __str__(self) -> str:
        return self.format()

    def __float__(self) -> float:
        return self.score


def paired_scores(scores: Sequence[Score]) -> NDArray[np.float64]:
    """An array [systems, rows] for paired tests, without the rows that are blank for all the systems."""
    return np.array([score.segment_scores for score in scores])[:, np.any([score.counted for score in scores], axis=0)]
