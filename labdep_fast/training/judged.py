"""Judgement files as the encoder learns from them: votes between each sentence's translations, and marked spans."""

from __future__ import annotations

import json
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from labdep_fast._util.files import FilePath
from labdep_fast.encoder.training.preferences import Group, Spans
from labdep_fast.errors import InputError
from labdep_fast.learning.judgements import Floats, Indices, number_distinct
from labdep_fast.learning.reading import is_judgement_header
from labdep_fast.text.cleaning import clean
from labdep_fast.text.columns import SPELLINGS
from labdep_fast.text.tables import Table, column_key, read_table

_MOST_HYPOTHESES = 500  # of one sentence
_MINOR_SHARE = 0.6  # of a major span's weight


def read_groups(
    path: FilePath,
    targets: Sequence[str] = (),
    teachers: Sequence[str] = (),
    *,
    lower_is_better: bool = False,
    encoding: str = "utf-8",
) -> list[Group]:
    """`targets` are `score` or `rank` unless given. The `teachers` that the file has get, together, an equal say."""
    table = _table(path, encoding)
    own = [key for name in targets or ("score", "rank") if (key := table.find(column_key(name)))]
    if len(own) < max(1, len(targets)):
        wanted, names = " and ".join(targets) or "score or rank", ", ".join(filter(None, table.header))
        raise table.error(table.header_line, f"expected the column {wanted}; choose with --target from {names}")
    texts = {role: _texts(table, role) for role in ("reference", "hypothesis", "source", "ranking")}
    sentence, references = number_distinct(map(clean, texts["reference"]))
    ranking = number_distinct(zip(texts["ranking"], sentence.tolist(), strict=True))[0]
    taught = [key for name in teachers if (key := table.find(column_key(name))) and key not in own]
    panels = [
        [_Column(table, key, lower_is_better and keys is own, ranking) for key in keys]
        for keys in (own, taught)
        if keys
    ]
    spans = _spans(table, texts["hypothesis"], panels[0][0].values)
    groups = []
    members = np.split(np.argsort(sentence, kind="stable"), np.cumsum(np.bincount(sentence)))[:-1]
    for reference, rows in zip(references, members, strict=True):
        cleaned = {row: text for row in rows.tolist() if (text := clean(texts["hypothesis"][row]))}
        item, hypotheses = number_distinct(cleaned.values())
        if len(hypotheses) > _MOST_HYPOTHESES:
            raise table.error(table.lines[rows[0]], f"this reference has over {_MOST_HYPOTHESES} distinct translations")
        if reference and hypotheses:
            rows = np.array(list(cleaned))
            votes = _mean([_mean([column.votes(rows, item) for column in panel]) for panel in panels])
            levels = _mean([_mean([column.levels(rows, item) for column in panel]) for panel in panels])
            marked = {
                index: spans[row] for index, row in zip(item.tolist(), cleaned, strict=True) if spans[row] is not None
            }
            own_spans = [marked.get(index) for index in range(len(hypotheses))]
            if not (np.isnan(votes).all() and np.isnan(levels).all()):
                groups.append(Group(reference, clean(texts["source"][rows[0]]), hypotheses, votes, levels, own_spans))
    if not groups:
        raise InputError(f"{table.name}: no row has both texts and a judgement")
    if not any(np.nan_to_num(group.votes).any() or np.nan_to_num(group.levels).any() for group in groups):
        raise InputError(f"{table.name}: all translations have the same judgement, so there is nothing to learn")
    return groups


def require_columns(paths: Sequence[FilePath], names: Sequence[str], encoding: str) -> None:
    """Each in at least one of the files."""
    for path in paths:
        if names:
            table = _table(path, encoding)
            names = [name for name in names if not table.find(column_key(name))]
    if names:
        raise InputError(f"no judgement file has the column {names[0]}")


def _table(path: FilePath, encoding: str) -> Table:
    return read_table(path, encoding, is_judgement_header, "columns for reference, hypothesis, and score or rank")


class _Column:
    def __init__(self, table: Table, key: str, lower_is_better: bool, ranking: Indices) -> None:
        self._ranked, self._ranking = key.endswith("rank"), ranking
        self.values = np.array(table.numbers(key)) * (-1 if self._ranked or lower_is_better else 1)
        known = ~np.isnan(self.values)
        values, groups = self.values[known], ranking[known]
        means = np.bincount(groups, values) / np.maximum(np.bincount(groups), 1) if known.any() else values
        self._usual_gap = float(np.sqrt(np.square(values - means[groups]).sum() / max(1, len(values)))) or 1.0
        self._standard = np.full(len(known), np.nan)
        if not self._ranked and known.any() and values.std():
            self._standard = np.clip((self.values - values.mean()) / values.std(), -3, 3)

    def votes(self, rows: Indices, item: Indices) -> Floats:
        """A gap counts by the root of its size: small ones are mostly noise, and large ones are no surer."""
        gaps = self.values[rows, None] - self.values[rows]
        known = ~np.isnan(gaps) & (self._ranking[rows, None] == self._ranking[rows]) & (item[:, None] != item)
        sizes = 1 if self._ranked else np.sqrt(np.minimum(np.abs(gaps) / (2 * self._usual_gap), 1))
        owners = np.eye(item.max() + 1)[item]
        return _ratio(owners.T @ np.where(known, np.sign(gaps) * sizes, 0) @ owners, owners.T @ known @ owners)

    def levels(self, rows: Indices, item: Indices) -> Floats:
        scores = self._standard[rows]
        return _ratio(np.bincount(item, np.nan_to_num(scores)), np.bincount(item, ~np.isnan(scores)))


def _ratio(sums: NDArray[np.number], counts: NDArray[np.number]) -> Floats:
    return np.where(counts > 0, sums / np.maximum(counts, 1), np.nan)


def _mean(arrays: Sequence[NDArray[np.floating]]) -> NDArray[np.float32]:
    """Of those that are not NaN."""
    stacked = np.array(arrays)
    return _ratio(np.nansum(stacked, 0), (~np.isnan(stacked)).sum(0)).astype(np.float32)


def _texts(table: Table, role: str) -> list[str]:
    key = table.find(*SPELLINGS[role])
    return table.texts(key) if key else [""] * len(table.rows)


def _spans(table: Table, hypotheses: list[str], judgements: Floats) -> list[Spans | None]:
    """None for a row that nobody looked at, and for one whose characters move when it is cleaned."""
    if not (key := table.find("spans")):
        return [None] * len(hypotheses)
    rater_key = table.find(column_key("span_rater"))
    raters = table.cells(rater_key) if rater_key else [""] * len(hypotheses)
    found: list[Spans | None] = []
    for line, cell, who, text, judgement in zip(
        table.lines, table.cells(key), raters, hypotheses, judgements, strict=True
    ):
        if cell == "" or np.isnan(judgement) or len(clean(text)) != len(text):
            found.append(None)
            continue
        try:
            count = 1 + max(map(int, _listed(who)), default=0)
            marks = [(int(start), int(end), severity) for start, end, severity, *_ in _listed(cell)]
        except (ValueError, TypeError, RecursionError):
            raise table.error(line, "spans must be JSON of the form [[start, end, severity, category], ...]") from None
        found.append([(start, end, (_MINOR_SHARE if kind == "minor" else 1) / count) for start, end, kind in marks])
    return found


def _listed(cell: object) -> list:
    return cell if isinstance(cell, list) else json.loads(str(cell) or "[]")
