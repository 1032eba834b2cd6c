"""Feature matrices with their targets, in the two layouts that `labdep features --targets` writes."""

from __future__ import annotations

import io
import re
from dataclasses import replace

import numpy as np

from labdep_fast._util.files import FilePath, display_name
from labdep_fast.errors import InputError, MissingExtraError
from labdep_fast.learning.judgements import Floats
from labdep_fast.learning.svm.fitting import MAX_FEATURES
from labdep_fast.text.lines import line_error, read_lines
from labdep_fast.text.tables import read_table

# Features, their names, targets, and the group of each row where the file gives one.
Matrix = tuple[Floats, list[str], Floats, list[str] | None]

_NAME_COMMENT = re.compile(r"#\s*(\d{1,9})\s+(\S+)\s*")


def read_matrix(path: FilePath, layout: str, encoding: str = "utf-8") -> Matrix:
    return _read_table(path, encoding) if layout == "tsv" else _read_svmlight(path, encoding)


def _read_table(path: FilePath, encoding: str) -> Matrix:
    table = read_table(path, encoding, lambda keys: "target" in keys, "a column named target, and one for each feature")
    if not table.rows or not table.separator:
        raise InputError(f"{table.name}: no rows of features under a header")
    targets = np.array(table.numbers("target", required=True))
    groups = table.texts("group") if "group" in table.header else None
    # Features may differ in letter case alone, as the relation `case` and the feature `Case` do.
    features = replace(table, header=list(table.written_header))
    names = [
        name for name, key in zip(features.header, table.header, strict=True) if key not in ("target", "group", "")
    ]
    matrix = np.empty((len(targets), len(names)))
    for column, name in enumerate(names):
        matrix[:, column] = features.numbers(name, required=True)
    return matrix, names, targets, groups


def _read_svmlight(path: FilePath, encoding: str) -> Matrix:
    lines = [(number, line) for number, line in enumerate(read_lines(path, encoding), 1) if line.strip()]
    if len(lines) < 2:
        raise InputError(f"{display_name(path)}: no rows of features")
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
