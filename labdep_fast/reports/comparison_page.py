"""A comparison as one HTML page."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from labdep_fast.comparing.breakdown import Group
from labdep_fast.comparing.comparison import Comparison, RankedSystem, first_text
from labdep_fast.comparing.error_counts import categories
from labdep_fast.comparing.results import text_of
from labdep_fast.learning.significance import Scores
from labdep_fast.metric.error_spans import ErrorSpan
from labdep_fast.reports.comparison_tables import (
    ERRORS_NOT_COUNTED,
    breakdown_title,
    error_counts,
    method_note,
    rank_range,
)
from labdep_fast.reports.marking import abridged
from labdep_fast.reports.page import render_page
from labdep_fast.reports.plots import Axis

SEPARATING_SHOWN = 5
WORST_SHOWN = 20
GROUPS_SHOWN = 200
_SENTENCE_BYTES = 40  # of UTF-8, which unlike characters is about as long in every script


class Output(NamedTuple):
    system: str
    score: float
    text: str
    reference: str
    errors: Sequence[ErrorSpan]


class Example(NamedTuple):
    line: int
    source: str | None
    outputs: list[Output]


def comparison_page(comparison: Comparison, *, width: int = 2) -> str:
    """The ranking, the tests, the breakdowns, the segments that separate the top two, and each system's errors."""
    systems = comparison.systems
    separating, weights = [], _length_weights(comparison)
    if len(systems) > 1:
        lead = _merits(systems[0]) - _merits(systems[1])
        separating = [
            _examples(comparison, pair, weights * gap, SEPARATING_SHOWN)
            for pair, gap in [(systems[:2], lead), (systems[1::-1], -lead)]
        ]
    perfect = 0 if systems[0].results[0].lower_is_better else 100
    return render_page(
        "comparison.html",
        comparison=comparison,
        axis=Axis((system.interval for system in systems), covering=[system.score for system in systems]),
        breakdowns=[
            (breakdown_title(name), _largest(groups), len(groups)) for name, groups in comparison.breakdowns.items()
        ],
        separating=separating,
        worst=[
            _examples(comparison, [system], weights * (perfect - _merits(system)), WORST_SHOWN) for system in systems
        ],
        method=method_note(comparison),
        categories=categories(error_counts(comparison)),
        errors_not_counted=ERRORS_NOT_COUNTED,
        abridged=abridged,
        rank_range=rank_range,
        number=lambda value: f"{value:z.{width}f}",
    )


def _length_weights(comparison: Comparison) -> Scores:
    """A line of one word swings from 0 to 100 on a synonym, and a page of those says little. Short ones count less."""
    rows = zip(*comparison.corpus.references, strict=True)
    lengths = np.array([len(first_text(row)[:_SENTENCE_BYTES].encode(errors="replace")) for row in rows])
    return lengths.clip(1, _SENTENCE_BYTES) / _SENTENCE_BYTES


def _merits(system: RankedSystem) -> Scores:
    """Segment scores, turned so that higher is better."""
    result = system.results[0]
    return -result.segment_scores if result.lower_is_better else result.segment_scores


def _examples(comparison: Comparison, systems: Sequence[RankedSystem], interest: Scores, count: int) -> list[Example]:
    """The segments of most interest, of those that have any."""
    interest = np.where(np.any([system.results[0].counted for system in systems], axis=0), interest, 0)
    rows = [row for row in np.argsort(-interest, kind="stable")[:count].tolist() if interest[row] > 0]
    source = comparison.corpus.source
    return [
        Example(
            row + 1, text_of(source[row]) if source else None, [_output(comparison, system, row) for system in systems]
        )
        for row in rows
    ]


def _output(comparison: Comparison, system: RankedSystem, row: int) -> Output:
    hypothesis = comparison.corpus.systems[system.system][row]
    references = [stream[row] for stream in comparison.corpus.references]
    score = system.results[0].segment_scores[row]
    if comparison.error_metric is None:
        return Output(system.system, score, text_of(hypothesis), first_text(references), [])
    [errors] = comparison.error_metric.error_spans([hypothesis], [[reference] for reference in references])
    return Output(system.system, score, errors.hypothesis, errors.reference, errors)


def _largest(groups: list[Group]) -> list[Group]:
    return groups if len(groups) <= GROUPS_SHOWN else sorted(groups, key=lambda group: -group.segments)[:GROUPS_SHOWN]
