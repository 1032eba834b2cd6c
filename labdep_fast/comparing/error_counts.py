"""How many errors of each kind each system makes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import cycle
from typing import NamedTuple

from labdep_fast.comparing.results import as_inputs
from labdep_fast.metric import Metric
from labdep_fast.text.inputs import Corpus


class ErrorCounts(NamedTuple):
    """By category."""

    major: Counter[str]
    minor: Counter[str]


def error_finder(metrics: Iterable[object]) -> Metric | None:
    """The first of the metrics that can locate errors."""
    return next((metric for metric in metrics if isinstance(metric, Metric) and not metric.uses_parser), None)


def count_errors(metric: Metric, corpus: Corpus) -> dict[str, ErrorCounts]:
    counts = {system: ErrorCounts(Counter(), Counter()) for system in corpus.systems}
    for errors, system in zip(metric.stream_error_spans(as_inputs(corpus)), cycle(counts.values())):
        for error in errors:
            (system.major if error.severity == "major" else system.minor)[error.category] += 1
    return counts


def categories(counts: Sequence[ErrorCounts]) -> list[str]:
    """Those that occur, with the most major errors first."""
    major: Counter[str] = sum((each.major for each in counts), Counter())
    minor: Counter[str] = sum((each.minor for each in counts), Counter())
    return sorted(major | minor, key=lambda category: (-major[category], -minor[category], category))
