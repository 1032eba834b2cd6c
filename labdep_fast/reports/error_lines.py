"""One segment's errors as a line of JSON, or marked in place for a reader."""

from __future__ import annotations

from collections.abc import Sequence
from json.encoder import encode_basestring

from labdep_fast.metric.error_spans import ErrorSpan, SegmentErrors, quoted
from labdep_fast.reports.marking import bracketed, pieces, shortened
from labdep_fast.reports.terminal import visible

_QUOTED_CHARS = 60


def json_line(number: int, system: str, found: SegmentErrors, shown: Sequence[ErrorSpan], source: str | None) -> str:
    """Written by hand, since building dictionaries for `json` would take longer than finding the errors."""
    hypothesis, reference, entries = found.hypothesis, found.reference, []
    for category, severity, points, own, other in shown:
        own_span = own_text = other_span = other_text = "null"
        if own:
            own_span, own_text = f"[{own[0]}, {own[1]}]", encode_basestring(hypothesis[own[0] : own[1]])
        if other:
            other_span, other_text = f"[{other[0]}, {other[1]}]", encode_basestring(reference[other[0] : other[1]])
        entries.append(
            f'{{"category": "{category}", "severity": "{severity}", "points": {points:.4f}, '
            f'"hypothesis_span": {own_span}, "hypothesis_text": {own_text}, '
            f'"reference_span": {other_span}, "reference_text": {other_text}}}'
        )
    source_entry = "" if source is None else f', "source": {encode_basestring(source)}'
    line = (
        f'{{"segment": {number}, "system": {encode_basestring(system)}, "score": {found.score:.4f}, '
        f'"errors": [{", ".join(entries)}], "remainder": {found.remainder:.4f}, '
        f'"hypothesis": {encode_basestring(hypothesis)}, "reference": {encode_basestring(reference)}, '
        f'"reference_index": {found.reference_index}{source_entry}}}\n'
    )
    # JSON allows these three in a string, but many readers end a line at them.
    return line.replace("\x85", "\\u0085").replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")


def marked_lines(number: int, system: str, found: SegmentErrors, shown: Sequence[ErrorSpan], source: str | None) -> str:
    """Nothing for a segment with no error to show."""
    if not shown:
        return ""
    lines = [f"line {number}, {system}: {found.score:.2f}"]
    if source is not None:
        lines.append(f"  source     {source}")
    lines.append(f"  reference  {bracketed(pieces(found.reference, [e.reference_span for e in shown])) or '(empty)'}")
    lines.append(f"  output     {bracketed(pieces(found.hypothesis, [e.hypothesis_span for e in shown])) or '(empty)'}")
    for place, (category, severity, points, own, other) in enumerate(shown, 1):
        words = exchange(quoted(found.hypothesis, own), quoted(found.reference, other))
        lines.append(f"  {error_label(place, points, severity, category)}{words}")
    return "\n".join(map(visible, lines)) + "\n\n"


def error_label(place: int, points: float, severity: str, category: str) -> str:
    return f"{place:>2} {-points:6.1f}  {severity} {category:<14}  "


def exchange(hypothesis: str | None, reference: str | None) -> str:
    """An error's words: what the output has, for what the reference has."""
    own, other = (text and f'"{shortened(text, _QUOTED_CHARS)}"' for text in (hypothesis, reference))
    return f"{own} for {other}" if own and other else own or f"lacks {other}"
