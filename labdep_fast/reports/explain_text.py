"""An explanation for the terminal."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from labdep_fast.diagnosis.alignment import MarkedWord
from labdep_fast.diagnosis.explanation import Difference, Explanation, SegmentResult, SystemResult, TypeResult
from labdep_fast.reports.terminal import format_table, visible

_TRIPLES_SHOWN = 6
_CHARS_SHOWN = 400


def explanation_text(explanation: Explanation, *, types: int = 12) -> str:
    """Each table has at most `types` rows."""
    lines: list[str] = []
    for system in explanation.systems:
        lines += _system(system, types, "Segments" if explanation.segments_chosen else "Worst segments")
    for difference in explanation.differences:
        lines += _difference(difference, types)
    lines += dict.fromkeys(system.signature for system in explanation.systems)
    return "".join(visible(line) + "\n" for line in lines)


def percent(value: float | None) -> str:
    return "-" if value is None else f"{value:.1f}"


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def _section(title: str, lines: Iterable[str]) -> list[str]:
    body = [f"  {line}" for line in lines]
    return [title, *body, ""] if body else []


def _system(system: SystemResult, types: int, segments_title: str) -> Iterator[str]:
    yield from [f"== {system.system}: {system.score:.2f}", ""]
    for kind, title in ("relation", "Relations"), ("feature", "Morphological features"):
        results = [result for result in system.types if result.kind == kind]
        if results:
            cut = f" ({types} of {len(results)})" if len(results) > types else ""
            yield from _section(f"{title}, most unmatched triples first{cut}", _type_table(results[:types]))
    groups = [(share.group, f"{share.earned:.1f}", f"{share.lost:.1f}") for share in system.groups]
    yield from _section("Points by feature group", format_table(["group", "earned", "lost"], groups))
    yield from _section(segments_title, (line for segment in system.segments for line in _segment(segment)))


def _type_table(results: Sequence[TypeResult]) -> list[str]:
    rows = [
        (r.type, r.hypothesis_triples, r.reference_triples, r.matches, *map(percent, (r.precision, r.recall, r.f)))
        for r in results
    ]
    return format_table(["type", "output", "reference", "matched", "precision", "recall", "F"], rows)


def _segment(segment: SegmentResult) -> Iterator[str]:
    yield f"line {segment.segment}: {segment.score:.2f}"
    yield f"  reference  {shortened(segment.reference, _CHARS_SHOWN)}"
    yield f"  output     {shortened(segment.hypothesis, _CHARS_SHOWN) or '(empty)'}"
    for label, words in ("missing", segment.alignment.reference), ("spurious", segment.alignment.hypothesis):
        wrong = [word for mark in ("missed", "partial") for word in words if word.mark == mark]
        if wrong:
            more = f" and {len(wrong) - _TRIPLES_SHOWN} more" if len(wrong) > _TRIPLES_SHOWN else ""
            yield f"  {label:<9}  {' '.join(_triple(word, words) for word in wrong[:_TRIPLES_SHOWN])}{more}"


def _triple(word: MarkedWord, words: Sequence[MarkedWord]) -> str:
    lemmas = [word.lemma] if word.head < 0 else [words[word.head].lemma, word.lemma]
    return f"{'~' if word.mark == 'partial' else ''}{word.relation}({', '.join(shortened(x, 30) for x in lemmas)})"


def _difference(difference: Difference, types: int) -> Iterator[str]:
    baseline, system = difference.baseline, difference.system
    yield from [f"== {system} against {baseline}: {difference.difference:+.2f} (p = {difference.p_value:.4f})", ""]
    rows = [
        (t.type, t.reference_triples, percent(t.baseline_f), percent(t.system_f), f"{t.system_f - t.baseline_f:+.1f}")
        for t in difference.types[:types]
    ]
    if rows:
        header = ["type", "reference", "baseline F", "system F", "difference"]
        yield from _section("Types that differ most", format_table(header, rows))
    lines = []
    for pair in difference.segments:
        lines += [
            f"line {pair.system.segment}: {pair.system.score:.2f} against {pair.baseline.score:.2f}",
            f"  reference  {shortened(pair.baseline.reference, _CHARS_SHOWN)}",
            f"  baseline   {shortened(pair.baseline.hypothesis, _CHARS_SHOWN) or '(empty)'}",
            f"  system     {shortened(pair.system.hypothesis, _CHARS_SHOWN) or '(empty)'}",
        ]
    yield from _section("Segments that differ most", lines)
