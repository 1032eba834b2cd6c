"""Divides the lines of two corpora into balanced training and test cases.

Lines that belong together (a sentence, its repeats and its translations) form a group. A group is never divided
between training and test, nor between validation folds, and it counts as one observation in an interval.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from labdep_fast.diagnosis.features import Columns, join_columns, take_lines

TRAINING_SHARE = 0.7

Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Cases:
    """Equally many lines of each corpus. Arrays over the cases hold those of the first corpus first."""

    lines: tuple[Indices, Indices]
    groups: Indices  # numbered in random order

    @property
    def is_first(self) -> NDArray[np.bool_]:
        return np.arange(len(self.groups)) < len(self.lines[0])

    def gather(self, first: Columns, second: Columns) -> Columns:
        return join_columns([take_lines(first, self.lines[0]), take_lines(second, self.lines[1])])


def split_aligned(first: Sequence[str], seed: int) -> tuple[Cases, Cases]:
    """Line i of the second corpus goes where line i of the first goes, so the split depends on the first alone."""
    lines = _filled_lines(first)
    groups = _number_groups([first[line] for line in lines], np.random.default_rng(seed))
    training = groups < TRAINING_SHARE * (groups.max() + 1)
    train, test = (Cases((lines[side], lines[side]), np.tile(groups[side], 2)) for side in (training, ~training))
    return train, test


def split_unaligned(first: Sequence[str], second: Sequence[str], seed: int) -> tuple[Cases, Cases]:
    """Equal lines stay together, and the larger corpus is sampled down to the size of the smaller."""
    random = np.random.default_rng(seed)
    lines = _filled_lines(first), _filled_lines(second)
    numbers = _number_groups([*(first[line] for line in lines[0]), *(second[line] for line in lines[1])], random)
    groups = np.split(numbers, [len(lines[0])])
    # The smaller corpus places the boundary, since it decides how many cases there are.
    boundary = np.quantile(min(map(np.unique, groups), key=len), TRAINING_SHARE)

    def balance(sides: list[NDArray[np.bool_]]) -> Cases:
        size = min(side.sum() for side in sides)
        a, b = (np.sort(random.choice(np.flatnonzero(side), size, replace=False)) for side in sides)
        return Cases((lines[0][a], lines[1][b]), np.concatenate([groups[0][a], groups[1][b]]))

    return balance([part <= boundary for part in groups]), balance([part > boundary for part in groups])


def split_halves(texts: Sequence[str], seed: int) -> tuple[Cases, Cases]:
    """Two random halves of one corpus's distinct lines, which no classifier should tell apart."""
    distinct = np.array(list({text: line for line, text in enumerate(texts) if text}.values()))
    pairs = np.random.default_rng(seed).permutation(distinct)[: len(distinct) // 2 * 2].reshape(-1, 2)
    train, test = (
        Cases((part[:, 0], part[:, 1]), np.arange(part.size))
        for part in np.split(pairs, [round(TRAINING_SHARE * len(pairs))])
    )
    return train, test


def _filled_lines(texts: Sequence[str]) -> Indices:
    return np.flatnonzero([bool(text) for text in texts])


def _number_groups(texts: list[str], random: np.random.Generator) -> Indices:
    numbers: dict[str, int] = {}
    in_order = [numbers.setdefault(text, len(numbers)) for text in texts]
    return random.permutation(len(numbers))[in_order]
