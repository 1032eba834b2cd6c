"""An explanation for a terminal of 80 columns."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, takewhile
from pathlib import PurePath

from labdep_fast.diagnosis.error_tally import ALL
from labdep_fast.diagnosis.explanation import (
    Difference,
    Explanation,
    MarkedWord,
    SegmentDifference,
    SegmentResult,
    SystemResult,
    TypeResult,
    WrongWords,
)
from labdep_fast.learning.significance import ALPHA
from labdep_fast.reports.error_lines import error_label, exchange
from labdep_fast.reports.marking import abridged, bracketed, shortened
from labdep_fast.reports.terminal import display_width, format_table
from labdep_fast.reports.wrapping import WIDTH, fitted, table_in_blocks, wrapped

_ERRORS_SHOWN = 6
_TRIPLES_SHOWN = 6
_LABEL_WIDTH = 16
_TYPE_WIDTH = 14
_INNER = WIDTH - 2  # under a section's title


def explanation_text(explanation: Explanation, *, types: int = 12) -> str:
    """Each table of words or of types has at most `types` rows."""
    labels = system_labels([system.system for system in explanation.systems])
    title = "Segments" if explanation.segments_chosen else "Costliest segments"
    lines = list(_overview(explanation, labels)) if explanation.systems[1:] else []
    for system in explanation.systems:
        lines += [*wrapped("== ", f"{system.system}: {system.score:.2f}"), ""]
        lines += _errors(system, explanation.word_count, types)
        lines += _section(title, _between_blank_lines(map(_segment, system.segments)))
        lines += _dependencies(system, types)
    for difference, label in zip(explanation.differences, labels[1:], strict=True):
        lines += _difference(difference, types, labels[0], label)
    for note in explanation.notes:
        lines += [*wrapped("", note), ""]
    for signature in dict.fromkeys(system.signature for system in explanation.systems):
        lines += (line.replace("| ", "|") for line in wrapped("", signature.replace("|", "| ")))
    return "".join(line + "\n" for line in lines)


def system_labels(names: Sequence[str]) -> list[str]:
    """Short names for columns: what is left without the folders and the extension that all share, or else numbers."""
    paths = [PurePath(name) for name in names]
    shared = sum(1 for _ in takewhile(_all_equal, zip(*(path.parent.parts for path in paths), strict=False)))
    extension = paths[0].suffix if _all_equal([path.suffix for path in paths]) else ""
    labels = ["/".join(path.parts[shared:]).removesuffix(extension) for path in paths]
    fit = all(label.isprintable() and 0 < display_width(label) <= _LABEL_WIDTH for label in labels)
    if fit and len(set(labels)) == len(labels):
        return labels
    return [f"#{number}" for number in range(1, len(names) + 1)]


def percent(value: float | None) -> str:
    return "-" if value is None else f"{value:.1f}"


def counterparts(words: WrongWords) -> list[tuple[str | None, str]]:
    """What the reference had, each with its count where there is a choice."""
    several = len(words.references) > 1
    return [(text, f" ×{count}" if several and count > 1 else "") for text, count in words.references]


def _all_equal(parts: Sequence[str]) -> bool:
    return len(set(parts)) == 1


def _section(title: str, lines: Iterable[str]) -> list[str]:
    body = [line and f"  {line}" for line in lines]
    return [title, *body, ""] if body else []


def _between_blank_lines(blocks: Iterable[Iterable[str]]) -> list[str]:
    return [line for block in blocks for line in ("", *block)][1:]


def _overview(explanation: Explanation, labels: Sequence[str]) -> Iterator[str]:
    systems = explanation.systems
    if not systems[0].errors:
        return
    rows = [["score", *(f"{system.score:.2f} " for system in systems)]]
    for kind in systems[0].errors:
        stars = [" ", *("*" if each.errors[kind].significant else " " for each in explanation.differences)]
        rates = (f"{system.errors[kind].per_thousand:.1f}{star}" for system, star in zip(systems, stars, strict=True))
        rows.append([kind, *rates])
    lines = [*table_in_blocks(["", *(f"{label} " for label in labels)], rows, _INNER), ""]
    lines += wrapped("* ", f"differs from {labels[0]} (p < {ALPHA}, corrected for the number of tests)", _INNER)
    for label, system in zip(labels, systems, strict=True):
        if label.startswith("#"):
            lines += wrapped(f"{label} ", f"is {system.system}", _INNER)
    yield from _section("Errors per 1,000 words", lines)


def _errors(system: SystemResult, word_count: int, most: int) -> Iterator[str]:
    if not system.errors:
        return
    every = system.errors[ALL]
    if not every.count:
        yield from ["No errors found.", ""]
        return
    _, _, *categories = system.errors.values()
    rows: list[Sequence[object]] = [
        (each.category, each.count, each.major, f"{each.per_thousand:.1f}", f"{each.points:.2f}")
        for each in [*sorted(categories, key=lambda each: -each.points), every]
        if each.count
    ]
    rows.append(("other wording", "", "", "", f"{100 - system.score - every.points:z.2f}"))
    header = ["category", "errors", "major", "per 1,000 words", "points lost"]
    yield from _section(f"Errors against {word_count:,} words of reference", format_table(header, rows))
    yield from _section("Most frequent wrong words", _word_table(every.wrong_words[:most]))


def _word_table(wrong_words: Sequence[WrongWords]) -> list[str]:
    rows = [
        (
            fitted(words.hypothesis or "-", 22),
            fitted(", ".join((text or "-") + count for text, count in counterparts(words)), 29),
            words.category,
            words.count,
        )
        for words in wrong_words
    ]
    return format_table(["output", "reference", "category", "times"], rows, left=3) if rows else []


def _field(label: str, text: str) -> Iterator[str]:
    return wrapped(f"  {label}{' ' * (9 - display_width(label))}  ", text or "(empty)", _INNER)


def _texts(segment: SegmentResult, output_label: str = "output") -> Iterator[str]:
    shown = segment.errors[:_ERRORS_SHOWN]
    yield from _field("reference", bracketed(abridged(segment.reference, [e.reference_span for e in shown])))
    yield from _field(output_label, bracketed(abridged(segment.hypothesis, [e.hypothesis_span for e in shown])))
    for place, error in enumerate(shown, 1):
        label = error_label(place, error.points, error.severity, error.category)
        yield from wrapped(f"  {label}", exchange(error.hypothesis_text, error.reference_text), _INNER)
    if rest := segment.errors[_ERRORS_SHOWN:]:
        yield f"     {-sum(error.points for error in rest):6.1f}  in {len(rest)} more, which `labdep errors` lists"


def _source(segment: SegmentResult) -> Iterable[str]:
    return [] if segment.source is None else _field("source", bracketed(abridged(segment.source, [])))


def _segment(segment: SegmentResult) -> Iterator[str]:
    yield f"line {segment.segment}: {segment.score:.2f}"
    yield from chain(_source(segment), _texts(segment))
    if segment.groups and segment.alignment:  # the score is of triples, and there are no errors to show
        for label, words in ("missing", segment.alignment.reference), ("spurious", segment.alignment.hypothesis):
            wrong = [word for mark in ("missed", "partial") for word in words if word.mark == mark]
            if wrong:
                more = f" and {len(wrong) - _TRIPLES_SHOWN} more" if len(wrong) > _TRIPLES_SHOWN else ""
                yield from _field(label, " ".join(_triple(word, words) for word in wrong[:_TRIPLES_SHOWN]) + more)


def _triple(word: MarkedWord, words: Sequence[MarkedWord]) -> str:
    lemmas = [word.lemma] if word.head < 0 else [words[word.head].lemma, word.lemma]
    return f"{'~' if word.mark == 'partial' else ''}{word.relation}({', '.join(shortened(x, 30) for x in lemmas)})"


def _dependencies(system: SystemResult, most: int) -> Iterator[str]:
    order = "most misused first" if system.errors else "most unmatched triples first"
    for kind, title in ("relation", "Relations"), ("feature", "Morphological features"):
        if results := [result for result in system.types if result.kind == kind and not result.is_echo]:
            cut = f" ({most} of {len(results)})" if len(results) > most else ""
            yield from _section(f"{title}, {order}{cut}", _type_table(results[:most]))
    if groups := [(fitted(each.group, 40), f"{each.earned:.1f}", f"{each.lost:.1f}") for each in system.groups]:
        yield from _section("Points by feature group", format_table(["group", "earned", "lost"], groups))


def _type_table(results: Sequence[TypeResult]) -> list[str]:
    rows = [
        (
            fitted(result.type, _TYPE_WIDTH),
            result.hypothesis_triples,
            result.reference_triples,
            result.matches if result.misused is None else result.misused,
            *map(percent, (result.precision, result.recall, result.f)),
        )
        for result in results
    ]
    third = "matched" if results[0].misused is None else "misused"
    return format_table(["type", "output", "reference", third, "precision", "recall", "F"], rows)


def _difference(difference: Difference, most: int, baseline: str, system: str) -> Iterator[str]:
    result = f"{difference.difference:+.2f} (p = {difference.p_value:.4f})"
    yield from [*wrapped("== ", f"{difference.system} against {difference.baseline}: {result}"), ""]
    if max(map(display_width, [baseline, system])) > len("reference"):
        baseline, system = "baseline", "system"
    blocks = (_pair(pair, baseline, system) for pair in difference.segments)
    yield from _section("Segments that differ most", _between_blank_lines(blocks))
    rows = [
        (
            fitted(change.type, _TYPE_WIDTH),
            change.reference_triples,
            *map(percent, (change.baseline_f, change.system_f)),
            f"{change.system_f - change.baseline_f:+.1f}",
        )
        for change in difference.types[:most]
    ]
    if rows:
        header = ["type", "reference", "baseline F", "system F", "difference"]
        yield from _section("Types that differ most", format_table(header, rows))


def _pair(pair: SegmentDifference, baseline: str, system: str) -> Iterator[str]:
    """The better output stands unmarked above the worse one, whose errors make the difference."""
    yield f"line {pair.system.segment}: {pair.system.score:.2f} against {pair.baseline.score:.2f}"
    (worse, worse_label), (better, better_label) = sorted(
        [(pair.baseline, baseline), (pair.system, system)], key=lambda side: side[0].score
    )
    yield from _source(worse)
    yield from _field(better_label, bracketed(abridged(better.hypothesis, [])))
    yield from _texts(worse, worse_label)
