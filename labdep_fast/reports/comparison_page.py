"""A comparison as one HTML page."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from labdep_fast.comparing.breakdown import Group
from labdep_fast.comparing.comparison import Comparison, RankedSystem, first_text
from labdep_fast.comparing.results import text_of
from labdep_fast.learning.significance import Scores
from labdep_fast.reports.comparison_tables import breakdown_title, method_note, rank_range
from labdep_fast.reports.page import render_page
from labdep_fast.reports.plots import Axis

SEGMENTS_SHOWN = 5
GROUPS_SHOWN = 200


class Output(NamedTuple):
    system: str
    score: float
    text: str


class Example(NamedTuple):
    line: int
    source: str | None
    reference: str
    outputs: list[Output]


def comparison_page(comparison: Comparison, *, width: int = 2) -> str:
    """The ranking, the tests, the breakdowns, the segments that separate the top two, and each system's worst."""
    systems = comparison.systems
    separating = []
    if len(systems) > 1:
        lead = _merits(systems[0]) - _merits(systems[1])
        separating = [_examples(comparison, pair, gap) for pair, gap in [(systems[:2], lead), (systems[1::-1], -lead)]]
    perfect = 0 if systems[0].results[0].lower_is_better else 100
    return render_page(
        "comparison.html",
        comparison=comparison,
        axis=Axis((system.interval for system in systems), covering=[system.score for system in systems]),
        breakdowns=[
            (breakdown_title(name), _largest(groups), len(groups)) for name, groups in comparison.breakdowns.items()
        ],
        separating=separating,
        worst=[_examples(comparison, [system], perfect - _merits(system)) for system in systems],
        method=method_note(comparison),
        rank_range=rank_range,
        number=lambda value: f"{value:z.{width}f}",
    )


def _merits(system: RankedSystem) -> Scores:
    """Segment scores, turned so that higher is better."""
    result = system.results[0]
    return -result.segment_scores if result.lower_is_better else result.segment_scores


def _examples(comparison: Comparison, systems: Sequence[RankedSystem], interest: Scores) -> list[Example]:
    """The segments of most interest, of those that have any."""
    outputs, references, source = comparison.corpus
    interest = np.where(np.logical_or.reduce([system.results[0].counted for system in systems]), interest, 0)
    return [
        Example(
            row + 1,
            None if source is None else text_of(source[row]),
            first_text(stream[row] for stream in references),
            [Output(s.system, s.results[0].segment_scores[row], text_of(outputs[s.system][row])) for s in systems],
        )
        for row in np.argsort(-interest, kind="stable")[:SEGMENTS_SHOWN].tolist()
        if interest[row] > 0
    ]


def _largest(groups: list[Group]) -> list[Group]:
    return groups if len(groups) <= GROUPS_SHOWN else sorted(groups, key=lambda group: -group.segments)[:GROUPS_SHOWN]
