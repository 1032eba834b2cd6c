"""The features.dat and scores.dat that Moses' mert, kbmira and pro read.

Those programs know only their own metrics, so a score s in [0, 1] travels as BLEU statistics: m = round(K s) matches
of K n-grams for each order, against a reference of length K. The "BLEU" of any sum of such rows is their mean score.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from labdep_fast._util.files import FilePath, atomic_write
from labdep_fast.errors import InputError
from labdep_fast.text.lines import line_error, read_lines
from labdep_fast.tuning.nbest import NbestList

_STEPS = 1000
_LARGEST_EXACT_TOTAL = 2**24 - 1  # Moses adds the statistics up in single precision
_SCORE_COLUMNS = "9 BLEU"


@dataclass
class Block:
    """One sentence's rows in either file."""

    columns: str  # the end of the header: the number of columns and what they hold
    rows: list[str]


@dataclass
class Round:
    """An earlier pair of files."""

    features: list[Block]
    scores: list[Block]


def write_round(
    nbest: NbestList,
    scores: NDArray[np.float64],
    feature_path: FilePath,
    score_path: FilePath,
    *,
    earlier: Sequence[Round] = (),
    keep_duplicates: bool = False,
) -> None:
    """Write both files, or neither. The rows of `earlier` rounds come first, and are not repeated."""
    with atomic_write(feature_path) as feature_file, atomic_write(score_path) as score_file:
        blocks = zip(_feature_blocks(nbest), _score_blocks(nbest, scores), strict=True)
        for sentence, (features, statistics) in enumerate(blocks):
            if earlier:
                pairs = [(old.features[sentence], old.scores[sentence]) for old in earlier] + [(features, statistics)]
                rows = [row for left, right in pairs for row in zip(left.rows, right.rows, strict=True)]
                rows = rows if keep_duplicates else list(dict.fromkeys(rows))
                features.rows, statistics.rows = [row[0] for row in rows], [row[1] for row in rows]
            feature_file.write(_format_block("FEATURES", sentence, features))
            score_file.write(_format_block("SCORES", sentence, statistics))
        # A full disk must show before the first of the two replaces its predecessor.
        feature_file.flush()


def read_round(feature_path: FilePath, score_path: FilePath, nbest: NbestList) -> Round:
    """Read files that `write_round` made for the same tuning set and features as `nbest`."""
    features = _read_blocks(feature_path, "FEATURES", _feature_columns(nbest))
    scores = _read_blocks(score_path, "SCORES", _SCORE_COLUMNS)
    if len(features) != nbest.sentences:
        raise InputError(f"{feature_path} has {len(features)} sentences, but the references have {nbest.sentences}")
    if [len(block.rows) for block in features] != [len(block.rows) for block in scores]:
        raise InputError(f"{feature_path} and {score_path} do not hold the same hypotheses")
    ours = set(_statistics(nbest.sentences))
    if not all(ours.issuperset(block.rows) for block in scores):
        raise InputError(f"{score_path} holds another metric's statistics; make it again with labdep extractor")
    return Round(features, scores)


def _statistics(sentences: int) -> list[str]:
    """The row for each score, from 0 to 1 in equal steps."""
    steps = max(1, min(_STEPS, _LARGEST_EXACT_TOTAL // sentences))
    return [f"{matches} {steps} " * 4 + str(steps) for matches in range(steps + 1)]


def _score_blocks(nbest: NbestList, scores: NDArray[np.float64]) -> Iterator[Block]:
    rows = _statistics(nbest.sentences)
    matches = np.rint(scores / 100 * (len(rows) - 1)).astype(np.int64)
    for span in _spans(nbest):
        yield Block(_SCORE_COLUMNS, [rows[count] for count in matches[span].tolist()])


def _feature_blocks(nbest: NbestList) -> Iterator[Block]:
    columns = _feature_columns(nbest)
    template = " ".join(["%.9g"] * len(nbest.dense_names))  # all that single precision holds
    for span in _spans(nbest):
        rows = [template % tuple(values) for values in nbest.dense[span].tolist()]
        if nbest.sparse is not None:
            rows = [row + _sparse_entries(nbest, index) for index, row in enumerate(rows, span.start)]
        yield Block(columns, rows)


def _sparse_entries(nbest: NbestList, row: int) -> str:
    span = slice(*nbest.sparse.indptr[row : row + 2])
    entries = zip(nbest.sparse.indices[span].tolist(), nbest.sparse.data[span].tolist(), strict=True)
    return "".join(sorted(f" {nbest.sparse_names[column]}={value:.9g}" for column, value in entries))


def _feature_columns(nbest: NbestList) -> str:
    names = [f"{name}_{index}" for name, count in Counter(nbest.dense_names).items() for index in range(count)]
    return " ".join([str(len(names)), *names])


def _spans(nbest: NbestList) -> Iterator[slice]:
    offsets = np.searchsorted(nbest.ids, np.arange(nbest.sentences + 1)).tolist()
    return map(slice, offsets, offsets[1:])


def _format_block(kind: str, sentence: int, block: Block) -> str:
    header = f"{kind}_TXT_BEGIN_0 {sentence} {len(block.rows)} {block.columns}"
    return "\n".join([header, *block.rows, f"{kind}_TXT_END_0\n"])


def _read_blocks(path: FilePath, kind: str, columns: str) -> list[Block]:
    blocks: list[Block] = []
    lines: list[str] = []
    number = 0
    for number, line in enumerate(read_lines(path), 1):
        if line != f"{kind}_TXT_END_0":
            lines.append(line.rstrip())
            continue
        header = f"{kind}_TXT_BEGIN_0 {len(blocks)} {len(lines) - 1} {columns}"
        if lines[:1] != [header]:
            raise line_error(path, number - len(lines), f"expected the header {header!r}")
        blocks.append(Block(columns, lines[1:]))
        lines = []
    if any(lines):
        raise line_error(path, number, f"the file ends without {kind}_TXT_END_0")
    return blocks
