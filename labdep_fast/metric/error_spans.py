"""Errors with their places in the caller's own strings, from the computation that gives the score."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple, cast

from labdep_fast.errors import InputError
from labdep_fast.metric.rows import Row, Stream, line_of
from labdep_fast.metric.scoring import Scorer, best_pairs, pairs_of
from labdep_fast.text.cleaning import clean

if TYPE_CHECKING:
    from labdep_fast.metric.vectors import VectorAnalysis
    from labdep_fast.model.model import Model

Span = tuple[int, int]
_Found = tuple[str, bool, float, Span | None, Span | None]  # as FaultFinder.errors gives it

_SEVERITIES = ("minor", "major")


class ErrorSpan(NamedTuple):
    """One difference from the reference.

    Attributes:
        category: Such as "number", "omission" or "mistranslation".
        severity: "minor" or "major".
        points: How much of the segment's score it costs.
        hypothesis_span: (start, end) in the hypothesis, or None where it has no place there.
        reference_span: The same in the reference.
    """

    category: str
    severity: str
    points: float
    hypothesis_span: Span | None
    reference_span: Span | None


class SegmentErrors(list[ErrorSpan]):
    """A segment's errors, costliest first. It is a list, which also knows what they were found in.

    Attributes:
        score: The segment's score.
        hypothesis: The string that the hypothesis spans index: the caller's own, or a parsed segment's text.
        reference: The same for the reference that gives the score.
        reference_index: Which stream that reference is from, counted from 0.
    """

    __slots__ = ("hypothesis", "reference", "reference_index", "score")
    score: float
    hypothesis: str
    reference: str
    reference_index: int

    @property
    def remainder(self) -> float:
        """The points lost to small differences in wording, which no error accounts for."""
        return max(0.0, 100 - self.score - sum([error.points for error in self]))


def quoted(text: str, span: Span | None) -> str | None:
    return text[span[0] : span[1]] if span else None


def require_encoder(model: Model) -> None:
    if model.encoder is None:
        raise InputError(
            f"model {model.name} scores parses as a whole and cannot locate errors: "
            "use the default model, or another that has an encoder"
        )


def find_errors(scorer: Scorer, rows: Sequence[Row]) -> list[SegmentErrors]:
    """What one thread does with one chunk of rows."""
    analysis = cast("VectorAnalysis", scorer.analysis)
    hypotheses, references, places = pairs_of(rows)
    left, right = analysis.cleaned(hypotheses), analysis.cleaned(references)
    features, found = analysis.encoder.errors(left, right)
    values = scorer.scores_of(analysis.compared(features, left, right))
    scores = values.tolist()
    results = []
    for pair in range(len(rows)) if places is None else best_pairs(places, values).tolist():
        hypothesis, reference, loss = line_of(hypotheses[pair]), line_of(references[pair]), 100 - scores[pair]
        errors = found[pair] if left[pair] and right[pair] else _one_sided(left[pair], right[pair])
        result = SegmentErrors()
        if errors and loss > 0:
            categories, majors, shares, own, other = zip(*errors, strict=True)
            fields = zip(
                categories,
                map(_SEVERITIES.__getitem__, majors),
                map(loss.__mul__, shares),
                own if hypothesis == left[pair] else _traced(own, hypothesis, left[pair]),
                other if reference == right[pair] else _traced(other, reference, right[pair]),
                strict=True,
            )
            result += map(ErrorSpan._make, fields)
        result.score, result.hypothesis, result.reference = scores[pair], hypothesis, reference
        result.reference_index = 0 if places is None else places[pair][1]
        results.append(result)
    return results


def by_stream(chunks: Iterable[list[SegmentErrors]], streams: Sequence[Stream]) -> list[SegmentErrors]:
    """The chunks as one list. A row holds no absent references, which `reference_index` must count."""
    segments = [segment for chunk in chunks for segment in chunk]
    if any(None in stream for stream in streams):
        for segment, references in zip(segments, zip(*streams, strict=True), strict=True):
            present = [index for index, reference in enumerate(references) if reference is not None]
            segment.reference_index = present[segment.reference_index]
    return segments


def _one_sided(hypothesis: str, reference: str) -> list[_Found]:
    if reference:
        return [("omission", True, 1.0, None, (0, len(reference)))]
    return [("addition", True, 1.0, (0, len(hypothesis)), None)] if hypothesis else []


def _traced(spans: Sequence[Span | None], text: str, read: str) -> list[Span | None]:
    """Spans of what the encoder has `read`, as spans of the `text` that it came from."""
    from labdep_fast.text.spans import original_spans

    placed = [span for span in spans if span]
    if "i\u0307" in read and len(cleaned := clean(text)) < len(read):  # İ alone grows when it is lowercased
        ends = list(accumulate(len(character.lower()) for character in cleaned))
        placed = [(bisect_right(ends, start), bisect_left(ends, end) + 1) for start, end in placed]
    traced = iter(original_spans(text, placed))
    return [span and next(traced) for span in spans]
