"""Google's MQM annotation files, with a row for each error that a rater marked, as ordinary judgement tables."""

from __future__ import annotations

import json
import math
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from labdep_fast.errors import InputError, LabdepWarning
from labdep_fast.text.columns import loose_name, segment_labels, system_names
from labdep_fast.text.tables import Row, Table, column_key

_NEEDED = {"system", "doc", "rater", "source", "target", "category", "severity"}
_SEGMENT_COLUMNS = ("docid", "docsegid", "segid", "globalsegid")
_SEVERITIES = {"critical": 5, "major": 5, "minor": 1, "trivial": 0.1, "neutral": 0, "noerror": 0}
_ATTENTION_CHECK = "hotwtest"  # an error planted to keep the rater alert
_SPAN_MARKS = re.compile("</?v>")
_HUMAN_SYSTEM = re.compile(r"(ref|reference|human)([-_. ]?\w)?(\.\d+)?", re.IGNORECASE)

Segment = tuple[str, str]  # a document, and a place in it


@dataclass
class _Translation:
    line: int
    source: str
    text: str
    penalties: dict[str, list[float]] = field(default_factory=dict)  # by rater
    peers: dict[str, str] = field(default_factory=dict)

    @property
    def score(self) -> str:
        """Minus the raters' mean penalty. Rounding keeps the order of a sum from breaking a tie."""
        totals = [math.fsum(penalties) for penalties in self.penalties.values()]
        return repr(round(-math.fsum(totals) / len(totals), 9)) if totals else ""


def is_mqm_header(names: list[str]) -> bool:
    return set(names) >= _NEEDED and any(name in names for name in _SEGMENT_COLUMNS)


@cache
def error_weight(severity: str, category: str) -> float | None:
    """The weights of Freitag et al. (2021), as Google's viewer Marot applies them. None for an unknown severity."""
    severity, category = column_key(severity), column_key(category)
    if severity not in _SEVERITIES:
        return None
    if category.startswith("source") or "reinterpretation" in category:
        return 0
    if category.startswith("nontranslation"):
        return 25
    return 0.1 if severity == "minor" and "punctuation" in category else _SEVERITIES[severity]


def scored_table(table: Table, reference_system: str | None, peers: Sequence[str]) -> Table:
    """A row for each translation, with its reference, its score and those of the peers that the file has."""
    translations, references = _gather(table, [column_key(peer) for peer in peers])
    if not translations:
        raise InputError(f"{table.name}: there are no annotations under the header")
    systems = list(dict.fromkeys(system for _, system in translations))
    if reference_system is not None or not references:
        reference_system = _reference_system(table, systems, reference_system)
        references = {
            segment: one.text for (segment, system), one in translations.items() if system == reference_system
        }
    segments = {segment for segment, _ in translations}
    if missing := len(segments - references.keys()):
        message = f"{table.name}: {missing:,} of {len(segments):,} segments have no reference and are left out"
        warnings.warn(message, LabdepWarning, stacklevel=2)
    found = sorted({peer for one in translations.values() for peer in one.peers})

    def rows() -> Iterator[Row]:
        for (segment, system), one in translations.items():
            if system != reference_system and segment in references:
                cells = [":".join(segment), system, one.source, references[segment], one.text, one.score]
                yield one.line, [*cells, *(one.peers.get(peer, "") for peer in found)]

    header = ["segment", "system", "source", "reference", "hypothesis", "score", *found]
    return replace(table, header=header, rows=list(rows()))


def _gather(table: Table, peers: list[str]) -> tuple[dict[tuple[Segment, str], _Translation], dict[Segment, str]]:
    place = next(name for name in _SEGMENT_COLUMNS if name in table.header)
    translations: dict[tuple[Segment, str], _Translation] = {}
    references: dict[Segment, str] = {}
    width = 1 + max(table.header.index(name) for name in (*_NEEDED, place) if name not in ("category", "severity"))
    table.check_width(width)
    segments = list(zip(table.texts("doc"), segment_labels(table.texts(place)), strict=True))
    texts = [_SPAN_MARKS.sub("", text) for text in table.texts("target")]
    systems = system_names(table.texts("system"), segments, texts)
    for (line, cells), segment, system, text in zip(table.rows, segments, systems, texts, strict=True):
        row = dict.fromkeys(table.header, "") | dict(zip(table.header, (str(c).strip() for c in cells), strict=False))
        severity = column_key(row["severity"])
        if severity in (_ATTENTION_CHECK, "severity"):  # the second is the header of a file joined on
            continue
        if (segment, system) not in translations:
            translations[segment, system] = _Translation(line, _SPAN_MARKS.sub("", row["source"]), text)
        translation = translations[segment, system]
        if row["rater"] or severity:  # other rows only carry references and metrics
            weight = error_weight(severity, row["category"])
            if weight is None:
                known = "Critical, Major, Minor, Trivial, Neutral or No-error"
                raise table.error(line, f"the severity {row['severity'][:40]!r} is not {known}")
            translation.penalties.setdefault(row["rater"], []).append(weight)
        reference, metrics = _segment_metadata(table, line, row.get("metadata", ""))
        if reference := row.get("reference") or reference:
            references.setdefault(segment, reference)
        translation.peers |= {peer: value for peer in peers if (value := row.get(peer) or metrics.get(peer))}
    return translations, references


def _segment_metadata(table: Table, line: int, cell: str) -> tuple[str, dict[str, str]]:
    """The primary reference and the metrics' scores, where a row's JSON has them. Older files hold a note there."""
    if not cell.startswith("{") or ('"primary_reference"' not in cell and '"metrics"' not in cell):
        return "", {}
    try:
        segment: dict[str, Any] = json.loads(cell).get("segment", {})
        name = segment.get("primary_reference")
        tokens = segment.get("reference_tokens", {}).get(name) or [segment.get("references", {}).get(name, "")]
        scores = segment.get("metrics", {}).items()
        return "".join(tokens), {column_key(metric): str(score) for metric, score in scores if score is not None}
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise table.error(line, "the metadata is not the JSON object that MQM files hold") from None


def _reference_system(table: Table, systems: list[str], name: str | None) -> str:
    if name in systems:
        return name
    wanted = re.compile(re.escape(loose_name(name))) if name else _HUMAN_SYSTEM
    candidates = [system for system in systems if wanted.fullmatch(loose_name(system))]
    if len(candidates) != 1:
        problem = f"there is no system {name!r}" if name else "an MQM file lists human translations among its systems"
        raise InputError(
            f"{table.name}: {problem}; name the reference with --reference-system (in Python, reference_system=), "
            f"from {', '.join((candidates or systems)[:50])}"
        )
    return candidates[0]
