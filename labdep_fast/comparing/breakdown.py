"""Scores within groups of segments: those that share a label, or a range of lengths."""

from __future__ import annotations

import unicodedata
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from labdep_fast.comparing.results import Result, Rows
from labdep_fast.learning.significance import Interval, confidence_intervals, corpus_scores
from labdep_fast.text.cleaning import clean

BY_LENGTH = "length"
_NO_LABEL = "(none)"
_LENGTH_GROUPS = 4


class Group(NamedTuple):
    """`scores` and `intervals` have an entry for each system, in the order of the whole ranking."""

    label: str
    segments: int
    scores: list[float]
    intervals: list[Interval]


def rows_by_label(labels: Sequence[str], rows: Rows) -> dict[str, Rows]:
    """The groups stand in the order in which their labels first occur."""
    groups: dict[str, list[int]] = {}
    for row in rows.tolist():
        groups.setdefault(unicodedata.normalize("NFC", labels[row].strip()) or _NO_LABEL, []).append(row)
    return {label: np.array(members) for label, members in groups.items()}


def rows_by_length(references: Sequence[str], rows: Rows) -> dict[str, Rows]:
    """Quarters by the reference's length in characters, which unlike words can be counted in any script."""
    lengths = np.array([len(clean(references[row])) for row in rows.tolist()])
    limits = np.quantile(lengths, np.arange(1, _LENGTH_GROUPS) / _LENGTH_GROUPS, method="lower")
    quarters = np.searchsorted(limits, lengths)
    masks = (quarters == quarter for quarter in np.unique(quarters))
    return {f"{lengths[mask].min()} to {lengths[mask].max()}": rows[mask] for mask in masks}


def break_down(results: Sequence[Result], groups: Mapping[str, Rows], resamples: int, seed: int) -> list[Group]:
    scored, bounds, formula = [], results[0].bounds, results[0].formula
    for label, rows in groups.items():
        statistics = np.array([result.statistics(rows) for result in results])
        intervals = confidence_intervals(statistics, resamples=resamples, seed=seed, bounds=bounds, formula=formula)
        scored.append(Group(label, len(rows), corpus_scores(statistics, formula).tolist(), intervals))
    return scored
