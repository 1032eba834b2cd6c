"""Reading and merging n-best lists in the format of Moses and Marian: `id ||| text ||| features ||| total`."""

from __future__ import annotations

import math
import os
import re
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labdep_fast._util.files import FilePath, display_name
from labdep_fast.errors import InputError
from labdep_fast.text.aligned import Length
from labdep_fast.text.lines import line_error, read_lines
from labdep_fast.tuning.candidates import LARGEST_VALUE, Features

_ALIGNMENT = re.compile(r"[-+\d.,e\s]*")  # Marian's `0-0 1-2`, or its soft `0.9,0.1 0.2,0.8`

Layout = list[tuple[str, int]]  # each dense feature's name and number of values


@dataclass(frozen=True, eq=False)
class NbestList:
    """Hypotheses ordered by sentence, and within a sentence as they were read."""

    ids: NDArray[np.int64]
    texts: list[str]
    dense: NDArray[np.float64]
    dense_names: list[str]  # for each column; a feature with several values repeats its name
    sparse: Any  # a SciPy CSR array, or None where no row has a sparse feature
    sparse_names: list[str]
    first_choices: NDArray[np.int64]  # each sentence's first row in the last list
    totals: NDArray[np.float64]  # the decoder's scores in the last list; NaN for rows that only earlier ones have

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def sentences(self) -> int:
        return len(self.first_choices)

    @property
    def names(self) -> list[str]:
        """The name of each column of `features`."""
        return self.dense_names + self.sparse_names

    @property
    def features(self) -> Features:
        """The dense columns and then the sparse ones: an array, or a CSR array if there are sparse features."""
        if self.sparse is None:
            return self.dense
        from scipy import sparse

        return sparse.hstack([sparse.csr_array(self.dense), self.sparse], format="csr")

    @property
    def varying(self) -> NDArray[np.bool_]:
        """For each column, whether it ever differs within a sentence. Of the others the lists say nothing."""
        firsts = self.first_choices[self.ids]
        dense = (self.dense != self.dense[firsts]).any(axis=0)
        if self.sparse is None:
            return dense
        return np.concatenate([dense, (self.sparse != self.sparse[firsts]).sum(axis=0) > 0])


def read_nbest(
    paths: FilePath | Sequence[FilePath],
    *,
    sentences: int | Length | None = None,
    encoding: str = "utf-8",
    keep_duplicates: bool = False,
) -> NbestList:
    """Read one list, or merge the lists of several decoder runs, oldest first.

    Rows with the same id, text and features are kept once. Every list must hold each id from 0 to `sentences` - 1;
    without `sentences`, the first list's highest id is the last. A `Length` lets it end at blank references.
    """
    paths = [paths] if isinstance(paths, str | os.PathLike) else paths
    if not paths:
        raise InputError("no n-best list was given")
    merger = _Merger(sentences, keep_duplicates)
    for path in paths:
        merger.read(path, encoding)
    return merger.finish()


class _Merger:
    def __init__(self, sentences: int | Length | None, keep_duplicates: bool) -> None:
        self._least, self._most = sentences if isinstance(sentences, Length) else (sentences or 0, sentences)
        self._keep_duplicates = keep_duplicates
        self._expected = f"the references have {self._most} lines"
        self._layout: Layout | None = None
        self._rows: dict[object, int] = {}
        self._ids = array("q")
        self._texts: list[str] = []
        self._dense = array("d")
        self._sparse_columns: dict[str, int] = {}
        self._sparse_starts, self._sparse_indices, self._sparse_values = array("q", [0]), array("q"), array("d")
        self._totals = array("d")
        self._first_choices: dict[int, int] = {}

    def read(self, path: FilePath, encoding: str) -> None:
        self._totals = array("d", [math.nan]) * len(self._texts)
        self._first_choices = {}
        first_lines: dict[int, int] = {}
        last_line = 0
        for number, line in enumerate(read_lines(path, encoding), 1):
            if not line or line.isspace():
                continue
            try:
                first_lines.setdefault(self._add(line), number)
            except InputError as error:
                raise line_error(path, number, str(error)) from None
            last_line = number
        self._check_complete(path, first_lines, last_line)

    def _add(self, line: str) -> int:
        fields = line.split("|||", 6)
        while len(fields) > 4 and _is_marians_extra(fields[2], fields[3]):
            del fields[2]
        if len(fields) < 4:
            raise InputError(
                f"expected 'id ||| text ||| features ||| total', but found {len(fields)} of those 4 fields"
            )
        if "\r" in line and "\r" in "".join(fields[3:]).strip():
            raise InputError("lines end in a lone CR; save the file with LF or CRLF")
        sentence, text = self._parse_id(fields[0].strip()), fields[1].strip()
        layout, values, sparse = _parse_features(fields[2])
        if layout != self._layout:
            values = self._conform(layout, values)
        total = parse_number(fields[3].strip(), "the total")

        dense = array("d", values)
        new_row = len(self._texts)
        key = (sentence, text, dense.tobytes(), frozenset(sparse.items()) if sparse else None)
        row = new_row if self._keep_duplicates else self._rows.setdefault(key, new_row)
        if row == new_row:
            self._ids.append(sentence)
            self._texts.append(text)
            self._dense.extend(dense)
            for name, value in sparse.items():
                self._sparse_indices.append(self._sparse_columns.setdefault(name, len(self._sparse_columns)))
                self._sparse_values.append(value)
            self._sparse_starts.append(len(self._sparse_values))
            self._totals.append(total)
        else:
            self._totals[row] = total
        self._first_choices.setdefault(sentence, row)
        return sentence

    def _parse_id(self, field: str) -> int:
        if not (field.isascii() and field.isdigit() and len(field) < 19):
            raise InputError(f"the id must be a whole number from 0, not {field[:40]!r}")
        sentence = int(field)
        if self._most is not None and sentence >= self._most:
            raise InputError(f"id {sentence} is past the end: ids start at 0, and {self._expected}")
        return sentence

    def _conform(self, layout: Layout, values: list[float]) -> list[float]:
        """Put the values in the first row's order, or say how the features differ from that row's."""
        groups, start = {}, 0
        for name, count in layout:
            if name in groups:
                raise InputError(f"the feature {name!r} occurs twice")
            if not count:
                raise InputError(f"the feature {name!r} has no value")
            groups[name] = values[start : start + count]
            start += count
        if self._layout is None:
            self._layout = layout
        expected = dict(self._layout)
        for name in expected | groups:
            if (count := len(groups.get(name, ()))) != expected.get(name, 0):
                raise InputError(
                    f"the feature {name!r} has {count} values here and {expected.get(name, 0)} in the first row"
                )
        return [value for name in expected for value in groups[name]]

    def _check_complete(self, path: FilePath, first_lines: dict[int, int], last_line: int) -> None:
        name = display_name(path)
        if not first_lines:
            raise InputError(f"{name}: the n-best list is empty")
        for missing, sentence in enumerate(sorted(first_lines)):
            if sentence != missing:
                raise line_error(path, first_lines[sentence], f"id {sentence} is here, but id {missing} has no row")
        if len(first_lines) < self._least:
            raise line_error(
                path, last_line, f"the list ends with no row for id {len(first_lines)}, but {self._expected}"
            )
        if self._least != self._most:
            self._least = self._most = len(first_lines)
            self._expected = f"{name} has {len(first_lines)} sentences"

    def finish(self) -> NbestList:
        self._rows.clear()
        ids = np.asarray(self._ids)
        order = np.argsort(ids, kind="stable")
        dense_names = [name for name, count in self._layout or [] for _ in range(count)]
        return NbestList(
            ids=ids[order],
            texts=[self._texts[row] for row in order.tolist()],
            dense=np.asarray(self._dense).reshape(len(ids), len(dense_names))[order],
            dense_names=dense_names,
            sparse=self._sparse_matrix()[order] if self._sparse_columns else None,
            sparse_names=list(self._sparse_columns),
            first_choices=np.argsort(order)[[row for _, row in sorted(self._first_choices.items())]],
            totals=np.asarray(self._totals)[order],
        )

    def _sparse_matrix(self) -> Any:
        from scipy import sparse

        parts = (np.asarray(self._sparse_values), np.asarray(self._sparse_indices), np.asarray(self._sparse_starts))
        return sparse.csr_array(parts, shape=(len(self._texts), len(self._sparse_columns)))


def _is_marians_extra(field: str, following: str) -> bool:
    """Marian's --alignment and --word-scores each put a field between the text and the features."""
    return "=" in following and (field.lstrip().startswith("WordScores=") or bool(_ALIGNMENT.fullmatch(field)))


def _parse_features(field: str) -> tuple[Layout, list[float], dict[str, float]]:
    """Split `Name= v v old: v sparse_name= v name=v` into the dense layout, its values, and the sparse features."""
    layout: Layout = []
    values: list[float] = []
    sparse: dict[str, float] = {}
    name, start = None, 0  # the dense feature that is being read, and where its values begin
    tokens = iter(field.split())
    for token in tokens:
        if token[-1] not in "=:" and "=" not in token:
            if name is None:
                raise InputError(f"expected a feature's name, such as 'LM0=', before {token[:40]!r}")
            values.append(parse_number(token, name))
            continue
        if name is not None:
            layout.append((name, len(values) - start))
        name, _, value = (token[:-1], "", "") if token[-1] in "=:" else token.rpartition("=")
        if not name:
            raise InputError(f"{token[:40]!r} lacks a feature's name")
        if value or "_" in name:
            sparse[name] = sparse.get(name, 0.0) + parse_number(value or next(tokens, ""), name)
            name = None
        start = len(values)
    if name is not None:
        layout.append((name, len(values) - start))
    return layout, values, sparse


def parse_number(token: str, name: str) -> float:
    try:
        value = float(token)
    except ValueError:
        raise InputError(f"expected a number for {name[:40]}, not {token[:40]!r}") from None
    if not -LARGEST_VALUE <= value <= LARGEST_VALUE:
        raise InputError(f"{name[:40]} must be finite and at most {LARGEST_VALUE:g} in size, not {token[:40]}")
    return value + 0.0  # -0 becomes 0, so that equal rows have equal bytes
