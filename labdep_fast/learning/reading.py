"""Judgement files: which columns mean what, and how their numbers are written."""

from __future__ import annotations

import math
import os
import re
import warnings
from collections.abc import Sequence

import numpy as np

from labdep_fast._util.files import FilePath
from labdep_fast.errors import InputError, LabdepWarning
from labdep_fast.learning.judgements import Judgements, number_distinct
from labdep_fast.text.cleaning import MAX_SEGMENT_CHARS
from labdep_fast.text.tables import Table, column_key, read_table

JudgementFiles = FilePath | Judgements | Sequence[FilePath | Judgements]

# The first spelling is the documented one, and wins where a file has several.
_SPELLINGS = {
    "reference": ("reference", "ref"),
    "hypothesis": ("hypothesis", "hyp", "mt", "candidate", "translation"),
    "source": ("source", "src"),
    "system": ("system", "sys", "systemid"),
    "segment": ("segment", "segmentid", "segid"),
    "ranking": ("rankingid",),
}
_NO_JUDGEMENT = {"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none"}
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def read_judgements(
    path: FilePath, *, target: str | None = None, lower_is_better: bool = False, encoding: str = "utf-8"
) -> Judgements:
    """Read the column `target`, or else `score` or `rank`. A column whose name ends in "rank" has 1 as its best."""
    table = read_table(path, encoding, _is_header, "reference, hypothesis, and score or rank")
    target = _target_column(table, target)
    columns = _read_columns(table, {**_SPELLINGS, "target": (target,)})
    values = _read_numbers(table, columns["target"], columns["line"])
    judged = [not math.isnan(value) for value in values]
    if not any(judged):
        raise InputError(f"{table.name}: no row has a judgement in column {target!r}")
    for role in ("reference", "hypothesis"):
        if not any(columns[role]):
            raise InputError(f"{table.name}: every {role} is empty")
    if not all(judged):
        message = f"{judged.count(False):,} of {len(judged):,} rows have no {target} and are left out"
        first = columns["line"][judged.index(False)]
        warnings.warn(f"{table.name}: {message} (the first on line {first})", LabdepWarning, stacklevel=2)
        columns = {role: [c for c, keep in zip(cells, judged, strict=True) if keep] for role, cells in columns.items()}
    ranked = target.endswith("rank")
    human = np.array(values)[judged]
    item, items = number_distinct(zip(columns["hypothesis"], columns["reference"], strict=True))
    group, system = _groups(table, columns), number_distinct(columns["system"])[0]
    if ranked and not any(columns["ranking"]):
        _check_one_ranking_a_segment(table, columns, group, system if any(columns["system"]) else item, human)
    return Judgements(
        table.name,
        ranked,
        -human if ranked or lower_is_better else human,
        item,
        group,
        system,
        [reference for _, reference in items],
        [hypothesis for hypothesis, _ in items],
        [columns["source"][row] for row in np.unique(item, return_index=True)[1].tolist()],
        columns["segment"],
        unjudged=len(values) - len(human),
    )


def read_all(files: JudgementFiles) -> list[Judgements]:
    """Read those that are paths."""
    listed = [files] if isinstance(files, str | os.PathLike | Judgements) else list(files)
    if not listed:
        raise InputError("no judgement files were given")
    return [file if isinstance(file, Judgements) else read_judgements(file) for file in listed]


def _is_header(names: list[str]) -> bool:
    return all(any(name in names for name in _SPELLINGS[role]) for role in ("reference", "hypothesis"))


def _target_column(table: Table, target: str | None) -> str:
    wanted = ["score", "rank"] if target is None else [column_key(target)]
    found = [name for name in wanted if name in table.header]
    if len(found) > 1:
        raise table.error(table.header_line, "there is both a score and a rank; choose one with --target")
    if not found:
        names = ", ".join(filter(None, table.header))
        raise table.error(table.header_line, f"no column {' or '.join(wanted)}; choose with --target from {names}")
    return found[0]


def _read_columns(table: Table, spellings: dict[str, tuple[str, ...]]) -> dict[str, list]:
    """The cells of each role (empty where the file has no such column), and each row's line."""
    positions = {}
    for role, names in spellings.items():
        name = next((name for name in names if name in table.header), None)
        if name is not None:
            if table.header.count(name) > 1:
                raise table.error(table.header_line, f"two columns are named {name}")
            positions[role] = table.header.index(name)
    # Editors trim the separator before an empty last cell. Anything shorter may be a row broken in two.
    last_text = max(positions["reference"], positions["hypothesis"])
    needed = max(last_text + 1, max(positions.values()))
    shared: dict[str, str] = {}  # a reference is repeated in every row that judges it
    columns: dict[str, list] = {role: [] for role in [*positions, "line"]}
    wanted = [(role, position, columns[role].append) for role, position in positions.items()]
    for line, cells in table.rows:
        if len(cells) < needed:
            raise table.error(line, f"{len(cells)} cells under a header of {len(table.header)}")
        cells.append("")
        is_name = str(cells[last_text]).strip().lower() == table.header[last_text]
        if is_name and [column_key(str(cell)) for cell in cells[:-1]] == table.header:
            continue  # files joined end to end
        for role, position, append in wanted:
            cell = cells[position]
            if not isinstance(cell, str):
                raise table.error(line, f"the {role} must be one text or number, not a {type(cell).__name__}")
            if len(cell) > MAX_SEGMENT_CHARS:
                raise table.error(line, f"the {role} is longer than the limit of {MAX_SEGMENT_CHARS:,} characters")
            cell = cell.strip()
            append(shared.setdefault(cell, cell))
        columns["line"].append(line)
    return {role: [""] * len(columns["line"]) for role in spellings} | columns


def _read_numbers(table: Table, cells: Sequence[str], lines: Sequence[int]) -> list[float]:
    """NaN stands for no judgement."""
    values: dict[str, float] = {}
    for cell in dict.fromkeys(cells):
        text = cell.replace("−", "-")
        if text.casefold() in _NO_JUDGEMENT:
            values[cell] = math.nan
        elif len(text) < 100 and _NUMBER.fullmatch(text) and abs(value := float(text.replace(",", "."))) < 1e100:
            values[cell] = value
        else:
            raise table.error(lines[cells.index(cell)], f"the judgement {cell[:40]!r} is not a plain number")
    commas = [cell for cell in values if "," in cell]
    if commas and any("." in cell for cell in values):
        raise table.error(lines[cells.index(commas[0])], f"{commas[0]!r} has a comma, and other judgements a point")
    if commas and table.separator != ";" and all(map(_MAYBE_THOUSANDS.fullmatch, commas)):
        raise table.error(lines[cells.index(commas[0])], f"{commas[0]!r} may be thousands or decimals; use a point")
    return [values[cell] for cell in cells]


def _groups(table: Table, columns: dict[str, list]) -> np.ndarray:
    """Numbers often start again in each document or language pair, so the texts are part of a group's identity."""
    role = "ranking" if any(columns["ranking"]) else "segment"
    labels = columns[role]
    if any(labels) and not all(labels):
        raise table.error(columns["line"][labels.index("")], f"this row names no {role}, and others do")
    return number_distinct(zip(labels, columns["source"], columns["reference"], strict=True))[0]


def _check_one_ranking_a_segment(
    table: Table, columns: dict[str, list], group: np.ndarray, entrant: np.ndarray, ranks: np.ndarray
) -> None:
    seen: dict[tuple[int, int], int] = {}
    for row, key in enumerate(zip(group.tolist(), entrant.tolist(), strict=True)):
        first = seen.setdefault(key, row)
        if ranks[first] != ranks[row]:
            raise table.error(
                columns["line"][row],
                f"line {columns['line'][first]} ranks the same output differently; "
                "add a ranking_id column to tell the rankings of one segment apart",
            )
