"""A comparison as tables: the ranking, the pairs, the errors and the breakdowns."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import combinations

from labdep_fast.comparing.breakdown import BY_LENGTH
from labdep_fast.comparing.comparison import Comparison, RankedSystem
from labdep_fast.comparing.error_counts import ErrorCounts, categories
from labdep_fast.learning.significance import Interval
from labdep_fast.reports.tables import Cell, Figure, Table, best_marked, figure

ERRORS_NOT_COUNTED = "Major errors are not compared, since none of these metrics can locate them."
_GROUPS_ACROSS = 8  # more groups than this, and than there are systems, run down the table


def comparison_text(
    comparison: Comparison,
    layout: str = "text",
    *,
    width: int = 2,
    breakdowns: Iterable[str] = (),
    pairs: bool = False,
    errors: bool = False,
    short: bool = False,
) -> str:
    """The ranking as "text", "markdown", "latex" or "csv", and then the pairs, errors and breakdowns asked for."""
    if layout == "csv":
        return _flat_table(comparison, width, breakdowns, pairs, short).format(layout)
    tables = [_ranking(comparison, width, short), *([_pairs(comparison, width)] if pairs else [])]
    tables += [_errors(comparison)] if errors else []
    tables += [_breakdown(comparison, name, width) for name in breakdowns]
    return "\n".join(table.format(layout) for table in tables)


def rank_range(system: RankedSystem) -> str:
    best, worst = system.rank
    return str(best) if best == worst else f"{best}–{worst}"


def breakdown_title(name: str) -> str:
    return "reference length in characters" if name == BY_LENGTH else name


def error_counts(comparison: Comparison) -> list[ErrorCounts]:
    """Each system's, or none."""
    return [system.errors for system in comparison.systems if system.errors is not None]


def method_note(comparison: Comparison) -> str:
    return (
        "A cluster ends where each system above is significantly better than each below "
        f"(paired randomisation, Holm's correction, p < {comparison.alpha:g})."
    )


def _ranking(comparison: Comparison, width: int, short: bool) -> Table:
    systems, results = comparison.systems, comparison.systems[0].results
    scores = [
        best_marked([system.results[place].score for system in systems], width, result.lower_is_better)
        for place, result in enumerate(results)
    ]
    header = ["cluster", "rank", "system", results[0].title, "95% interval", *(result.title for result in results[1:])]
    rows: list[list[Cell]] = []
    for system, first, *others in zip(systems, *scores, strict=True):
        interval = Figure(f"{system.interval.low:.{width}f} to {system.interval.high:.{width}f}")
        rows.append([Figure(str(system.cluster)), Figure(rank_range(system)), system.system, first, interval, *others])
        if comparison.baseline is not None:
            rows[-1] += _change(system, width) if system.change else ["baseline", ""]
        if system.errors is not None:
            rows[-1].append(figure(system.errors.major.total(), 0))
    if comparison.baseline is not None:
        header += ["change", "p"]
    notes = [method_note(comparison)]
    if comparison.error_metric is not None:
        header.append("major errors")
    elif comparison.baseline is not None:
        notes.append(ERRORS_NOT_COUNTED)
    rules = [place for place in range(1, len(systems)) if systems[place].cluster != systems[place - 1].cluster]
    return Table(header, rows, 3, rules, notes + comparison.signatures(short))


def _change(system: RankedSystem, width: int) -> list[Cell]:
    if system.change is None:
        return ["", ""]
    return [Figure(f"{system.change.difference:+z.{width}f}"), figure(system.change.p_value, 4)]


def _pairs(comparison: Comparison, width: int) -> Table:
    rows: list[list[Cell]] = []
    for (first, above), (second, below) in combinations(enumerate(comparison.systems), 2):
        p_value = comparison.p_values[first, second]
        verdict = "yes" if p_value < comparison.alpha else "no"
        rows.append([above.system, below.system, figure(above.score - below.score, width), figure(p_value, 4), verdict])
    return Table(["system", "against", "difference", "corrected p", "significant"], rows, 2)


def _errors(comparison: Comparison) -> Table:
    counts = error_counts(comparison)
    rows: list[list[Cell]] = [
        [category, *(Figure(f"{each.major[category]} / {each.minor[category]}") for each in counts)]
        for category in categories(counts)
    ]
    return Table(["errors, major / minor", *(system.system for system in comparison.systems)], rows)


def _breakdown(comparison: Comparison, name: str, width: int) -> Table:
    groups, names = comparison.breakdowns[name], [system.system for system in comparison.systems]
    lower_is_better = comparison.systems[0].results[0].lower_is_better
    rows: list[Sequence[Cell]] = [[breakdown_title(name), "segments", *names]]
    rows += [
        [group.label, figure(group.segments, 0), *best_marked(group.scores, width, lower_is_better)] for group in groups
    ]
    across = len(groups) <= max(_GROUPS_ACROSS, len(names))
    header, *body = zip(*rows, strict=True) if across else rows
    return Table(list(map(str, header)), body, rules=[1] if across else [])


def _flat_table(comparison: Comparison, width: int, breakdowns: Iterable[str], pairs: bool, short: bool) -> Table:
    """A CSV file holds one table, so the breakdowns are further rows and the pairs and errors further columns."""
    systems, results = comparison.systems, comparison.systems[0].results
    records: list[dict[str, Cell]] = []
    for place, system in enumerate(systems):
        record = _estimate(system.system, results[0].title, system.score, system.interval, width)
        record |= {"cluster": figure(system.cluster, 0)}
        record |= {"best_rank": figure(system.rank[0], 0), "worst_rank": figure(system.rank[1], 0)}
        record |= {result.title: figure(result.score, width) for result in system.results[1:]}
        if comparison.baseline is not None:
            record |= zip(["change", "p"], _change(system, width), strict=True)
        if system.errors is not None:
            record["major_errors"] = figure(system.errors.major.total(), 0)
            for category in categories(error_counts(comparison)):
                for severity, counts in system.errors._asdict().items():
                    record[f"{severity}_{category}"] = figure(counts[category], 0)
        if pairs:
            against = zip(systems, comparison.p_values[place], strict=True)
            record |= {f"p against {other.system}": figure(p_value, 4) for other, p_value in against}
        record |= {"segments": figure(comparison.segments, 0), "signature": " ".join(comparison.signatures(short))}
        records.append(record)
    for name in breakdowns:
        for group in comparison.breakdowns[name]:
            labels: dict[str, Cell] = {"segments": figure(group.segments, 0), "breakdown": name, "label": group.label}
            for system, score, interval in zip(systems, group.scores, group.intervals, strict=True):
                records.append(_estimate(system.system, results[0].title, score, interval, width) | labels)
    header = list(records[0] | records[-1])
    return Table(header, [[record.get(column, "") for column in header] for record in records])


def _estimate(system: str, title: str, score: float, interval: Interval, width: int) -> dict[str, Cell]:
    ends = {"low": figure(interval.low, width), "high": figure(interval.high, width)}
    return {"system": system, title: figure(score, width), **ends}
