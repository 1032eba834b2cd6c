"""Judgements as the encoder learns from them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Spans = Sequence[tuple[int, int, float]]  # characters, and the share of the raters who marked them


@dataclass(frozen=True)
class Group:
    """The cleaned translations of one sentence."""

    reference: str
    source: str
    hypotheses: list[str]
    votes: NDArray[np.float32]  # how clearly the row's is better than the column's, from -1 to 1; NaN if not compared
    levels: NDArray[np.float32]  # standard scores that compare across sentences, or NaN
    spans: list[Spans | None]


class JudgedSet(NamedTuple):
    groups: list[Group]
    share: float  # of the training, relative to the other sets
