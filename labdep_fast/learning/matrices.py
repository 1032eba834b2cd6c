"""Feature matrices with their targets, in the two layouts that `labdep features --targets` writes."""

from __future__ import annotations

import io
import math
import re

import numpy as np

from labdep_fast._util.files import FilePath, display_name
from labdep_fast.errors import InputError, MissingExtraError
from labdep_fast.learning.judgements import Floats
from labdep_fast.learning.svm.fitting import MAX_FEATURES
from labdep_fast.text.lines import line_error, read_lines

# Features, their names, targets, and the group of each row where the file gives one.
Matrix = tuple[Floats, list[str], Floats, list[str] | None]

_NAME_COMMENT = re.compile(r"#\s*(\d{1,9})\s+(\S+)\s*")


def read_matrix(path: FilePath, layout: str, encoding: str = "utf-8") -> Matrix:
    lines = [(number, line) for number, line in enumerate(read_lines(path, encoding), 1) if line.strip()]
    if len(lines) < 2:
        raise InputError(f"{display_name(path)}: no rows of features")
    return _read_tsv(path, lines) if layout == "tsv" else _read_svmlight(path, lines)


def _read_tsv(path: FilePath, lines: list[tuple[int, str]]) -> Matrix:
    header = [name.strip() for name in lines[0][1].split("\t")]
    keys = [name.lower() for name in header]
    if keys.count("target") != 1:
        raise line_error(path, lines[0][0], "expected a tab-separated header with one column named target")
    columns = [index for index, key in enumerate(keys) if key not in ("target", "group")]
    wanted = [keys.index("target"), *columns]
    values, groups = np.empty((len(lines) - 1, len(wanted))), []
    for row, (number, line) in zip(values, lines[1:], strict=True):
        cells = line.split("\t")
        if len(cells) != len(header):
            raise line_error(path, number, f"{len(cells)} cells under a header of {len(header)}")
        try:
            row[:] = [float(cells[index]) for index in wanted]
        except ValueError as error:
            raise line_error(path, number, str(error)[:100]) from None
        if not math.isfinite(row.sum()):
            raise line_error(path, number, "a value is not finite")
        if "group" in keys:
            groups.append(cells[keys.index("group")].strip())
    return values[:, 1:], [header[index] for index in columns], values[:, 0], groups or None


def _read_svmlight(path: FilePath, lines: list[tuple[int, str]]) -> Matrix:
    try:
        from sklearn.datasets import load_svmlight_file
    except ImportError:
        raise MissingExtraError("reading SVMlight needs scikit-learn: pip install 'labdep_fast[svmlight]'") from None

    names = {int(match[1]): match[2] for _, line in lines if (match := _NAME_COMMENT.fullmatch(line))}
    content = io.BytesIO("\n".join(line for _, line in lines).encode())
    try:
        sparse, targets, groups = load_svmlight_file(content, zero_based=False, query_id=True)
    except (ValueError, OverflowError) as error:
        number = lines[content.getvalue().count(b"\n", 0, max(0, content.tell() - 1))][0]
        raise line_error(path, number, f"not in SVMlight's format ({str(error)[:100]})") from None
    width = max([sparse.shape[1], *names])
    if width > MAX_FEATURES:
        raise InputError(f"{display_name(path)}: {width:,} features, over the limit of {MAX_FEATURES:,}")
    if len(groups) not in (0, len(targets)):
        raise InputError(f"{display_name(path)}: only {len(groups)} of {len(targets)} rows have a qid")
    sparse.resize(len(targets), width)
    columns = [names.get(index, str(index)) for index in range(1, width + 1)]
    return sparse.toarray(), columns, targets, [str(group) for group in groups] or None
