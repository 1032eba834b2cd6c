"""Why systems score as they do: by their errors, segment by segment, and by dependency type."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from labdep_fast._util.progress import progress_bar
from labdep_fast.diagnosis.dependencies import DependencyTally, marked_trees, parses_to_show, type_differences
from labdep_fast.diagnosis.error_tally import ALL, KINDS, ErrorTally, error_differences, kinds_found, per_thousand
from labdep_fast.diagnosis.explanation import (
    Difference,
    ErrorCount,
    ErrorDifference,
    Explanation,
    GroupShare,
    QuotedError,
    SegmentDifference,
    SegmentResult,
    SystemResult,
)
from labdep_fast.diagnosis.shares import group_points
from labdep_fast.errors import InputError
from labdep_fast.learning.significance import paired_randomization
from labdep_fast.metric import rows as shapes
from labdep_fast.metric.error_spans import SegmentErrors, quoted
from labdep_fast.metric.metric import Metric, References, Segments
from labdep_fast.metric.rows import Stream, line_of
from labdep_fast.metric.score import Score, paired_scores
from labdep_fast.syntax.cache import TextOrParsed
from labdep_fast.syntax.segment import ParsedSegment
from labdep_fast.text.cleaning import clean
from labdep_fast.text.words import count_words

MAX_SHOWN = 200
_MOST_FOR_A_CATEGORY = 20
_CHUNK_LINES = 1000  # parses and errors are held for this many lines at a time


def explain(
    metric: Metric,
    systems: Mapping[str, Segments],
    references: Iterable[References],
    *,
    source: Segments | None = None,
    worst: int = 5,
    segments: Iterable[int] = (),
    dependencies: bool = True,
) -> Explanation:
    """Explain each named system's score, and how each later system differs from the first.

    `references` is a list of streams, as for `corpus_score`. Each system shows its `worst` segments, or else those
    numbered (from 1) in `segments`, beside their `source`. Tables by dependency type, and trees, are added where
    there is a parser for the references, unless `dependencies` is false.
    """
    if not isinstance(systems, Mapping) or not systems:
        raise InputError("systems: expected a mapping from names to lists of hypotheses, such as {'baseline': lines}")
    outputs = {str(name): shapes.segment_list(lines, str(name)) for name, lines in systems.items()}
    sources = None if source is None else shapes.segment_list(source, "source")
    sizes = [(name, len(lines)) for name, lines in [*outputs.items(), ("the source", sources)] if lines is not None]
    size = sizes[0][1]
    if any(other != size for _, other in sizes):
        raise InputError("unequal numbers of segments: " + ", ".join(f"{name} has {n}" for name, n in sizes))
    streams = shapes.reference_streams(references, size)
    rows = shapes.corpus_rows(next(iter(outputs.values())), streams)
    chosen = _chosen_lines(list(segments), worst, size)
    for stream in streams:
        metric.check_language(stream)

    notes = []
    if metric.uses_parser:
        notes.append(f"Model {metric.model.name} scores parses and locates no errors. The default model does.")
    elif dependencies and (obstacle := metric.why_unparsable(list(chain(*outputs.values())), streams)):
        notes.append(f"No tables by dependency type, and no trees: {obstacle}.")
        dependencies = False
    words = np.array([next(filter(None, map(_words_in, row.references)), 0) for row in rows])
    task = _Task(metric.without_language_check(), streams, sources, words, dependencies, chosen, worst)

    tallies = [_Tally(task, name, lines) for name, lines in outputs.items()]
    with progress_bar(size, metric.progress) as bar:
        for start in range(0, size, _CHUNK_LINES):
            lines = range(start, min(size, start + _CHUNK_LINES))
            for tally in tallies:
                tally.add(lines)
            bar.update(len(lines))

    word_count = int(words.sum())
    kinds = [] if metric.uses_parser else kinds_found([tally.errors for tally in tallies])
    baseline, *others = tallies
    results = [tally.result(kinds) for tally in tallies]
    by_category = error_differences(baseline.errors, [other.errors for other in others], kinds, word_count)
    differences = [_difference(task, baseline, *pair) for pair in zip(others, by_category, strict=True)]
    partial = metric.partial if dependencies else None
    return Explanation(size, word_count, partial, bool(chosen), results, differences, notes)


@dataclass(frozen=True)
class _Task:
    """What the systems share."""

    metric: Metric
    streams: list[Stream]
    sources: list[TextOrParsed] | None
    words: NDArray[np.int64]  # in each line's first reference
    dependencies: bool
    chosen: list[int]
    worst: int


class _Measured(NamedTuple):
    scores: NDArray[np.float64]
    references: list[TextOrParsed]  # those that give the scores
    errors: list[SegmentErrors]  # none without an encoder
    parses: tuple[list[ParsedSegment], list[ParsedSegment]] | None


class _Tally:
    """One system's totals. Only numbers are kept for each segment; the few that are shown are measured again."""

    def __init__(self, task: _Task, name: str, hypotheses: list[TextOrParsed]) -> None:
        self.name = name
        self.scores = np.empty(len(hypotheses))
        self.errors = ErrorTally(len(hypotheses))
        self.triples = DependencyTally(task.metric)
        # Points are rates, so damage is points times length. The longer side counts, or a loop would do little.
        self.lengths = np.maximum(np.maximum(task.words, list(map(_words_in, hypotheses))), 1)
        self._task, self._hypotheses = task, hypotheses
        self._shown: dict[tuple[int, bool], SegmentResult] = {}  # by line, and whether it has trees

    def add(self, lines: range) -> None:
        measured = self._measure(lines, self._task.dependencies)
        self.scores[lines] = measured.scores
        self.errors.add(lines.start, measured.errors)
        if measured.parses:
            counted = np.ones(len(lines), bool)
            counted[shapes.blank_rows(shapes.corpus_rows(measured.parses[0], [measured.parses[1]]))] = False
            hypotheses, references = ([side[at] for at in np.flatnonzero(counted)] for side in measured.parses)
            self.triples.add(hypotheses, references, measured.scores[counted])

    def score(self) -> Score:
        metric, streams = self._task.metric, self._task.streams
        blank = shapes.blank_rows(shapes.corpus_rows(self._hypotheses, streams))
        return Score.mean_of(self.scores, metric.corpus_signature(self._hypotheses, streams), blank)

    def result(self, kinds: Sequence[str]) -> SystemResult:
        task, score = self._task, self.score()
        counted = len(score.counted_scores)
        damage = (100 - self.scores) * self.lengths
        if kinds:  # small differences in wording add up in any long segment, so they only settle ties
            order = np.lexsort((-damage, -self.errors.points[:, KINDS.index(ALL)] * self.lengths))
        else:
            order = np.argsort(-damage, kind="stable")
        shown = self.segments(task.chosen or order[score.counted[order]][: task.worst].tolist(), task.dependencies)
        errors = {kind: self._error_count(kind, counted) for kind in kinds}
        types, groups = self.triples.types(), self.triples.groups(counted)
        return SystemResult(self.name, score.score, score.signature, errors, types, groups, shown)

    def segments(self, lines: Sequence[int], trees: bool) -> list[SegmentResult]:
        """A long segment tends to be among the worst in every category, and is measured once for them all."""
        if new := [line for line in lines if (line, trees) not in self._shown]:
            self._shown.update(zip([(line, trees) for line in new], self._results(new, trees), strict=True))
        return [self._shown[line, trees] for line in lines]

    def _results(self, lines: Sequence[int], trees: bool) -> list[SegmentResult]:
        metric, sources = self._task.metric, self._task.sources
        measured = self._measure(lines, trees)
        results = [
            SegmentResult(
                line + 1,
                float(measured.scores[at]),
                line_of(self._hypotheses[line]),
                line_of(measured.references[at]),
                None if sources is None else line_of(sources[line]),
                _with_words(measured.errors[at]) if measured.errors else [],
            )
            for at, line in enumerate(lines)
        ]
        if measured.parses:
            groups = group_points(metric, *measured.parses, measured.scores) if metric.uses_parser else {}
            for at, (result, *pair) in enumerate(zip(results, *measured.parses, strict=True)):
                result.alignment = marked_trees(metric.comparer, *pair)
                result.groups = [GroupShare(name, *points[at].tolist()) for name, points in groups.items()]
        return results

    def _error_count(self, kind: str, counted: int) -> ErrorCount:
        task, column = self._task, KINDS.index(kind)
        count, points = int(self.errors.counts[:, column].sum()), self.errors.points[:, column]
        lines = task.chosen or _largest(points * self.lengths, min(task.worst, _MOST_FOR_A_CATEGORY))
        return ErrorCount(
            kind,
            count,
            int(self.errors.majors[column]),
            per_thousand(count, int(task.words.sum())),
            float(points.sum(dtype=np.float64)) / counted,
            self.errors.wrong_words(kind),
            self.segments([line for line in lines if points[line]], trees=False),
        )

    def _measure(self, lines: Sequence[int], parsed: bool) -> _Measured:
        metric = self._task.metric
        hypotheses = [self._hypotheses[line] for line in lines]
        streams = [[stream[line] for line in lines] for stream in self._task.streams]
        if metric.uses_parser:
            errors = []
            best = metric.best_references(hypotheses, streams).tolist() if streams[1:] else [0] * len(lines)
        else:
            errors = metric.error_spans(hypotheses, streams)
            best = [each.reference_index for each in errors]
        references = cast(list[TextOrParsed], [streams[stream][at] for at, stream in enumerate(best)])
        parses = (parses_to_show(metric, hypotheses), parses_to_show(metric, references)) if parsed else None
        if errors:
            return _Measured(np.array([each.score for each in errors]), references, errors, parses)
        scores = metric.segment_scores(parses[0], [parses[1]]) if parses else metric.segment_scores(hypotheses, streams)
        return _Measured(scores, references, errors, parses)


def _difference(task: _Task, baseline: _Tally, system: _Tally, errors: dict[str, ErrorDifference]) -> Difference:
    gaps = np.abs(system.scores - baseline.scores) * np.maximum(system.lengths, baseline.lengths)
    lines = [] if task.chosen else _largest(gaps, task.worst)
    before, after = (tally.segments(lines, task.dependencies) for tally in (baseline, system))
    scores = baseline.score(), system.score()
    return Difference(
        baseline.name,
        system.name,
        scores[1].score - scores[0].score,
        paired_randomization(*paired_scores(scores)),
        errors,
        type_differences(baseline.triples.types(), system.triples.types()),
        list(map(SegmentDifference, before, after)),
    )


def _chosen_lines(segments: list[int], worst: int, size: int) -> list[int]:
    if not 0 <= worst <= MAX_SHOWN or len(segments) > MAX_SHOWN:
        raise InputError(f"from 0 to {MAX_SHOWN} segments can be shown, not {len(segments) or worst}")
    for number in segments:
        if not 1 <= number <= size:
            raise InputError(f"there is no segment {number}: they run from 1 to {size}")
    return [number - 1 for number in dict.fromkeys(segments)]


def _largest(values: NDArray[np.floating], count: int) -> list[int]:
    return [line for line in np.argsort(-values, kind="stable")[:count].tolist() if values[line]]


def _words_in(segment: TextOrParsed) -> int:
    return count_words(clean(line_of(segment)))


def _with_words(errors: SegmentErrors) -> list[QuotedError]:
    return [
        QuotedError(*e, quoted(errors.hypothesis, e.hypothesis_span), quoted(errors.reference, e.reference_span))
        for e in errors
    ]
