"""Why systems score as they do: by dependency type, by feature group, and segment by segment."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from labdep_fast._util.progress import progress_bar
from labdep_fast.diagnosis import shares
from labdep_fast.diagnosis.alignment import align
from labdep_fast.diagnosis.explanation import (
    Difference,
    Explanation,
    GroupShare,
    SegmentDifference,
    SegmentResult,
    SystemResult,
    TypeDifference,
    TypeResult,
)
from labdep_fast.errors import InputError
from labdep_fast.learning.significance import paired_randomization
from labdep_fast.matching.comparer import types_by_kind
from labdep_fast.metric import rows as shapes
from labdep_fast.metric.metric import Metric, References, Segments
from labdep_fast.metric.score import Score
from labdep_fast.syntax.cache import TextOrParsed
from labdep_fast.syntax.segment import ParsedSegment

MAX_SHOWN = 200
_CHUNK_LINES = 1000  # parses are held for this many lines at a time


def explain(
    metric: Metric,
    systems: Mapping[str, Segments],
    references: Iterable[References],
    *,
    worst: int = 5,
    segments: Iterable[int] = (),
) -> Explanation:
    """Explain each named system's score, and how each later system differs from the first.

    `references` is a list of streams, as for `corpus_score`. Each system shows its `worst` segments, or else those
    numbered (from 1) in `segments`.
    """
    if not isinstance(systems, Mapping) or not systems:
        raise InputError("systems: expected a mapping from names to lists of hypotheses, such as {'baseline': lines}")
    outputs = {str(name): shapes.segment_list(lines, str(name)) for name, lines in systems.items()}
    size = len(next(iter(outputs.values())))
    if any(len(lines) != size for lines in outputs.values()):
        raise InputError("unequal numbers of segments: " + ", ".join(f"{n} has {len(s)}" for n, s in outputs.items()))
    streams = shapes.reference_streams(references, size)
    shapes.corpus_rows(next(iter(outputs.values())), streams)  # names a line with no reference, before any work
    chosen = _chosen_lines(list(segments), worst, size)
    for stream in streams:
        metric.check_language(stream)
    metric = metric.without_language_check()

    tallies = [_Tally(metric, name, lines, streams) for name, lines in outputs.items()]
    with progress_bar(size, metric.progress) as bar:
        for start in range(0, size, _CHUNK_LINES):
            lines = range(start, min(size, start + _CHUNK_LINES))
            parsed = _parse_references(metric, streams, lines)
            for tally in tallies:
                tally.add(lines, parsed)
            bar.update(len(lines))
    results = [tally.result(chosen or np.argsort(tally.scores, kind="stable")[:worst].tolist()) for tally in tallies]
    differences = [_difference(tallies[0], tally, 0 if chosen else worst) for tally in tallies[1:]]
    return Explanation(size, metric.partial, bool(chosen), results, differences)


def _chosen_lines(segments: list[int], worst: int, size: int) -> list[int]:
    if not 0 <= worst <= MAX_SHOWN or len(segments) > MAX_SHOWN:
        raise InputError(f"from 0 to {MAX_SHOWN} segments can be shown, not {len(segments) or worst}")
    for number in segments:
        if not 1 <= number <= size:
            raise InputError(f"there is no segment {number}: they run from 1 to {size}")
    return [number - 1 for number in dict.fromkeys(segments)]


def _parse_references(
    metric: Metric, streams: Sequence[Sequence[TextOrParsed | None]], lines: Sequence[int]
) -> list[list[ParsedSegment | None]]:
    chunks = [[stream[line] for line in lines] for stream in streams]
    parsed = iter(metric.parse([segment for chunk in chunks for segment in chunk if segment is not None]))
    return [[None if segment is None else next(parsed) for segment in chunk] for chunk in chunks]


class _Measured(NamedTuple):
    hypotheses: list[ParsedSegment]
    references: list[ParsedSegment]
    streams: list[int]  # which reference each segment's score came from
    scores: NDArray[np.float64]
    types: list[tuple[str, str]]  # name and kind
    counts: NDArray[np.int64]  # [segments, types, 4]
    groups: list[str]
    points: NDArray[np.float64]  # [segments, groups, 2]


class _Tally:
    """One system's totals. Only scores are kept for each segment; the few that are shown are measured again."""

    def __init__(
        self, metric: Metric, name: str, hypotheses: list[TextOrParsed], streams: list[list[TextOrParsed | None]]
    ) -> None:
        self.name = name
        self.scores = np.empty(len(hypotheses))
        self._metric, self._hypotheses, self._streams = metric, hypotheses, streams
        self._signature = metric.corpus_signature(hypotheses, streams)
        self._counts: defaultdict[tuple[str, str], NDArray[np.int64]] = defaultdict(lambda: np.zeros(4, np.int64))
        self._points: defaultdict[str, NDArray[np.float64]] = defaultdict(lambda: np.zeros(2))

    def add(self, lines: range, references: list[list[ParsedSegment | None]]) -> None:
        measured = self._measure(lines, references)
        self.scores[lines] = measured.scores
        for name_and_kind, counts in zip(measured.types, measured.counts.sum(axis=0), strict=True):
            self._counts[name_and_kind] += counts
        for group, points in zip(measured.groups, measured.points.sum(axis=0), strict=True):
            self._points[group] += points

    def types(self) -> list[TypeResult]:
        types = [_type_result(*key, *counts.tolist()) for key, counts in self._counts.items() if counts.any()]
        return sorted(types, key=lambda result: (-result.unmatched, result.type))

    def result(self, shown: Sequence[int]) -> SystemResult:
        groups = [GroupShare(group, *(points / len(self.scores)).tolist()) for group, points in self._points.items()]
        score = Score.mean_of(self.scores, self._signature).score
        return SystemResult(self.name, score, self._signature, self.types(), groups, self.segments(shown))

    def segments(self, lines: Sequence[int]) -> list[SegmentResult]:
        if not lines:
            return []
        measured = self._measure(lines, _parse_references(self._metric, self._streams, lines))
        return [
            SegmentResult(
                line + 1,
                float(measured.scores[at]),
                _text(self._hypotheses[line]),
                _text(self._streams[measured.streams[at]][line] or ""),
                [
                    GroupShare(name, *both)
                    for name, both in zip(measured.groups, measured.points[at].tolist(), strict=True)
                ],
                align(self._metric.comparer, measured.hypotheses[at], measured.references[at]),
            )
            for at, line in enumerate(lines)
        ]

    def _measure(self, lines: Sequence[int], candidates: list[list[ParsedSegment | None]]) -> _Measured:
        metric = self._metric
        hypotheses = metric.parse([self._hypotheses[line] for line in lines])
        streams = metric.best_references(hypotheses, candidates).tolist() if candidates[1:] else [0] * len(lines)
        references = cast(list[ParsedSegment], [candidates[stream][at] for at, stream in enumerate(streams)])
        scores = metric.segment_scores(hypotheses, [references])
        names, counts = metric.comparer.type_counts(hypotheses, references)
        relations, _ = types_by_kind(hypotheses + references)
        if metric.model.columns == ["F"]:
            effects = shares.f_score_effects(names, relations, counts)
        else:
            features, best = (metric.comparer.rows(side, references) for side in (hypotheses, references))
            effects = shares.model_effects(metric.model, features, best)
        types = [(name, "relation" if name in relations else "feature") for name in names]
        points = shares.points(effects, scores)
        return _Measured(hypotheses, references, streams, scores, types, counts, list(effects), points)


def _text(segment: TextOrParsed) -> str:
    return segment if isinstance(segment, str) else " ".join(segment.words)


def _type_result(name: str, kind: str, exact: int, synonym: int, hypothesis: int, reference: int) -> TypeResult:
    matches = exact + synonym
    precision, recall = (100 * matches / triples if triples else None for triples in (hypothesis, reference))
    f = 200 * matches / (hypothesis + reference)
    return TypeResult(name, kind, matches, synonym, hypothesis, reference, precision, recall, f)


def _difference(baseline: _Tally, system: _Tally, shown: int) -> Difference:
    before, after = ({result.type: result for result in tally.types()} for tally in (baseline, system))
    # Each system meets the reference parse that suits it best, so their counts of reference triples differ a little.
    types = [
        TypeDifference(name, max(old.reference_triples, after[name].reference_triples), old.f, after[name].f)
        for name, old in before.items()
        if name in after and old.f != after[name].f
    ]
    types.sort(key=lambda change: (-abs(change.system_f - change.baseline_f) * change.reference_triples, change.type))
    gaps = system.scores - baseline.scores
    lines = [line for line in np.argsort(-np.abs(gaps), kind="stable")[:shown].tolist() if gaps[line]]
    segments = list(map(SegmentDifference, baseline.segments(lines), system.segments(lines)))
    p_value = paired_randomization(baseline.scores, system.scores)
    return Difference(baseline.name, system.name, float(gaps.mean()), p_value, types, segments)
