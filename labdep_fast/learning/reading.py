"""Judgement files: which columns mean what."""

from __future__ import annotations

import math
import os
import warnings
from collections.abc import Sequence

import numpy as np

from labdep_fast._util.files import FilePath
from labdep_fast.errors import InputError, LabdepWarning
from labdep_fast.learning.judgements import Judgements, number_distinct
from labdep_fast.text.columns import SPELLINGS, segment_keys, segment_labels, system_names
from labdep_fast.text.tables import Table, column_key, read_table

JudgementFiles = FilePath | Judgements | Sequence[FilePath | Judgements]

_ROLES = ("reference", "hypothesis", "source", "system", "segment", "ranking")


def read_judgements(
    path: FilePath,
    *,
    target: str | None = None,
    lower_is_better: bool = False,
    encoding: str = "utf-8",
    numeric_columns: Sequence[str] = (),
) -> Judgements:
    """Read the column `target`, or else `score` or `rank`. A column whose name ends in "rank" has 1 as its best.

    Those of `numeric_columns` that the file has come back in `columns`.
    """
    table = read_table(path, encoding, is_judgement_header, "columns for reference, hypothesis, and score or rank")
    return judgements_from_table(table, target=target, lower_is_better=lower_is_better, numeric_columns=numeric_columns)


def judgements_from_table(
    table: Table, *, target: str | None = None, lower_is_better: bool = False, numeric_columns: Sequence[str] = ()
) -> Judgements:
    target = _target_column(table, target)
    columns = _read_columns(table)
    values = table.numbers(target)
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
        columns={name: np.array(table.numbers(key))[judged] for name in numeric_columns if (key := table.find(name))},
    )


def read_all(files: JudgementFiles) -> list[Judgements]:
    """Read those that are paths."""
    listed = [files] if isinstance(files, str | os.PathLike | Judgements) else list(files)
    if not listed:
        raise InputError("no judgement files were given")
    return [file if isinstance(file, Judgements) else read_judgements(file) for file in listed]


def is_judgement_header(keys: list[str]) -> bool:
    return all(any(name in keys for name in SPELLINGS[role]) for role in ("reference", "hypothesis"))


def _target_column(table: Table, target: str | None) -> str:
    wanted = ["score", "rank"] if target is None else [column_key(target)]
    found = [name for name in wanted if name in table.header]
    if len(found) > 1:
        raise table.error(table.header_line, "there is both a score and a rank; choose one with --target")
    if not found:
        names = ", ".join(filter(None, table.header))
        raise table.error(table.header_line, f"no column {' or '.join(wanted)}; choose with --target from {names}")
    return found[0]


def _read_columns(table: Table) -> dict[str, list]:
    """The cells of each role (empty where the file has no such column), and each row's line."""
    keys = {role: table.find(*SPELLINGS[role]) for role in _ROLES}
    table.check_width(1 + max(table.header.index(str(keys[role])) for role in ("reference", "hypothesis")))
    columns: dict[str, list] = {role: table.texts(key) if key else [""] * len(table.rows) for role, key in keys.items()}
    columns |= {role: segment_labels(columns[role]) for role in ("segment", "ranking")}
    places = zip(columns["segment"], columns["source"], columns["reference"], strict=True)
    columns["system"] = system_names(columns["system"], places, columns["hypothesis"])
    return columns | {"line": table.lines}


def _groups(table: Table, columns: dict[str, list]) -> np.ndarray:
    """Numbers often start again in each document or language pair, so the texts are part of a group's identity."""
    role = "ranking" if any(columns["ranking"]) else "segment"
    labels = columns[role]
    if any(labels) and not all(labels):
        raise table.error(columns["line"][labels.index("")], f"this row names no {role}, and others do")
    return number_distinct(segment_keys(labels, columns["source"], columns["reference"]))[0]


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
