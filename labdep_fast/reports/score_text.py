"""What `labdep score` prints."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from labdep_fast.comparing.results import Result, json_number
from labdep_fast.errors import InputError
from labdep_fast.learning.significance import ALPHA, Interval

if TYPE_CHECKING:
    from labdep_fast.reports.tables import Cell

WMT_LAYOUT = "mt-metrics-eval"


class Entry(NamedTuple):
    """One system under one metric."""

    system: str
    result: Result
    signature: str
    interval: Interval | None = None
    p_value: float | None = None

    def figure(self, width: int) -> str:
        number = f"{self.result.score:.{width}f}"
        if self.interval is None:
            return number
        return f"{number} (95%: {self.interval.low:.{width}f} to {self.interval.high:.{width}f})"

    def record(self, width: int) -> dict[str, Any]:
        record: dict[str, Any] = {"name": self.result.name, "score": round(self.result.score, width)}
        if self.interval is not None:
            record |= {f"confidence_{end}": json_number(value, width) for end, value in self.interval._asdict().items()}
        if self.p_value is not None:
            record["p_value"] = self.p_value
        record["signature"] = self.signature
        if self.result.details:
            record["verbose_score"] = self.result.details
        return record | dict(setting.split(":", 1) for setting in self.signature.split("|"))


Columns = Sequence[Sequence[Entry]]  # [metric][system]


def corpus_lines(columns: Columns, layout: str, width: int) -> Iterator[str]:
    """`layout` is "numbers", "json" or a table format."""
    rows = list(zip(*columns, strict=True))
    if layout == "numbers":
        yield from ("\t".join(entry.figure(width) for entry in row) for row in rows)
    elif layout == "json":
        records = [({"system": e.system} if len(rows) > 1 else {}) | e.record(width) for row in rows for e in row]
        yield json.dumps(records if len(records) > 1 else records[0], indent=1)
    elif layout == "text" and len(rows) == 1:
        for entry in rows[0]:
            yield f"{entry.result.name}|{entry.signature} = {entry.figure(width)} {entry.result.details}".rstrip()
    else:
        yield from _corpus_table(columns, layout, width)


def segment_lines(columns: Columns, layout: str, width: int) -> Iterator[str]:
    """A line for each segment, with the systems of one metric after those of another."""
    entries = [entry for column in columns for entry in column]
    rows = enumerate(zip(*(entry.result.segment_scores for entry in entries), strict=True), 1)
    if layout == "json":
        for number, values in rows:
            scores = [round(float(value), width) for value in values]
            yield json.dumps({"segment": number} | ({"scores": scores} if len(scores) > 1 else {"score": scores[0]}))
    elif layout == "numbers" or (layout == "text" and len(columns) == 1):
        label = "" if layout == "numbers" else f"{entries[0].result.name}|{entries[0].signature} = "
        yield from (label + "\t".join(f"{value:.{width}f}" for value in values) for _, values in rows)
    else:
        from labdep_fast.reports.tables import Table, figure

        titles = [f"{e.result.title} {e.system}" if len(columns[0]) > 1 else e.result.title for e in entries]
        cells = [[figure(number, 0), *(figure(value, width) for value in values)] for number, values in rows]
        yield from Table(["segment", *titles], cells, notes=_signatures(columns)).lines(layout)


def wmt_lines(entries: Sequence[Entry], segments: bool, width: int | None) -> Iterator[str]:
    """mt-metrics-eval's `SYSTEM SCORE` lines: one for each system, or a block of segment scores. Higher is better."""
    for name, entry in zip(wmt_names([entry.system for entry in entries]), entries, strict=True):
        for score in entry.result.segment_scores.tolist() if segments else [entry.result.score]:
            value = 0 - score if entry.result.lower_is_better else score
            yield f"{name}\t{value!r}" if width is None else f"{name}\t{value:.{width}f}"


def wmt_names(systems: Sequence[str]) -> list[str]:
    """That tool names a system after its file, NAME.txt, and splits its lines at white space."""
    names = [os.path.basename(system).removesuffix(".gz").removesuffix(".txt") for system in systems]
    for name in names:
        if name.split() != [name] or names.count(name) > 1:
            raise InputError(f"{WMT_LAYOUT} needs distinct file names without spaces, and {name!r} is not one")
    return names


def _corpus_table(columns: Columns, layout: str, width: int) -> Iterator[str]:
    from labdep_fast.reports.tables import Figure, Table, best_marked, figure

    table: list[tuple[str, Sequence[Cell]]] = [("system", [entry.system for entry in columns[0]])]
    tested = columns[0][-1].p_value is not None
    for column in columns:
        first, p_values = column[0].result, [entry.p_value for entry in column]
        scores = best_marked([entry.result.score for entry in column], width, first.lower_is_better)
        if layout != "csv":
            table.append((first.title, [Figure(e.figure(width), s.best) for e, s in zip(column, scores, strict=True)]))
            if tested:
                table.append(("p  ", ["baseline  " if p is None else Figure(_starred(p)) for p in p_values]))
            continue
        # For a spreadsheet, each number has its own cell.
        table.append((first.title, scores))
        if intervals := [entry.interval for entry in column if entry.interval]:
            table.append((f"{first.title} low", [figure(interval.low, width) for interval in intervals]))
            table.append((f"{first.title} high", [figure(interval.high, width) for interval in intervals]))
        if tested:
            table.append((f"{first.title} p", ["" if p is None else figure(p, 4) for p in p_values]))
    if layout == "csv":
        table += [(f"{column[0].result.title} signature", [entry.signature for entry in column]) for column in columns]
    notes = [f"* differs from the baseline at p < {ALPHA}"] if tested else []
    header, cells = zip(*table, strict=True)
    return Table(header, list(zip(*cells, strict=True)), notes=notes + _signatures(columns)).lines(layout)


def _starred(p_value: float) -> str:
    return f"{p_value:.4f} {'*' if p_value < ALPHA else ' '}"


def _signatures(columns: Columns) -> list[str]:
    named = len(columns) > 1 or columns[0][0].result.name != "labdep"
    lines = (f"{e.result.name}|{e.signature}" if named else e.signature for column in columns for e in column)
    return list(dict.fromkeys(lines))
