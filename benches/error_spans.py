"""How well error spans agree with those that raters marked, beside marking every word that the reference lacks.

    python benches/error_spans.py judgements/dev/bio-mqm/*.tsv.gz [-m MODEL] [--rows N]

A word of the output is wrong if any rater's span touches it, and marked if any of ours does. Words are those of
labdep_fast.text.words, so each Chinese character is one. Omissions have no place in the output, and do not count.
"""

import argparse
import json
import random
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from markdown_table import print_table
from numpy.typing import NDArray

from labdep_fast import Metric
from labdep_fast.learning.reading import is_judgement_header
from labdep_fast.text.tables import read_table
from labdep_fast.text.words import WORD

Span = tuple[int, int]
COLUMNS = ["F1", "Precision", "Recall", "F1, unmatched words", "Major spans that touch", "Marked", "Marked major"]


class Rated(NamedTuple):
    hypothesis: str
    reference: str
    spans: list[Span]


def read_rated(path: Path, most: int | None) -> list[Rated]:
    table = read_table(path, "utf-8", is_judgement_header, "columns for reference, hypothesis and spans")
    rows = [
        Rated(hypothesis, reference, [(start, end) for start, end, *_ in json.loads(spans) if start >= 0])
        for hypothesis, reference, spans in zip(*map(table.texts, ["hypothesis", "reference", "spans"]), strict=True)
        if spans
    ]
    return random.Random(0).sample(rows, most) if most and most < len(rows) else rows


def touches(span: Span, others: Iterable[Span]) -> bool:
    return any(span[0] < end and start < span[1] for start, end in others)


def bare(word: str) -> str:
    return re.sub(r"\W+$", "", word).lower()


def precision_recall_f1(marked: NDArray[np.bool_], wrong: NDArray[np.bool_]) -> tuple[float, float, float]:
    hits = (marked & wrong).sum()
    return hits / max(marked.sum(), 1), hits / max(wrong.sum(), 1), 2 * hits / max(marked.sum() + wrong.sum(), 1)


def measure(metric: Metric, rows: Sequence[Rated], touching: Counter[tuple[str, bool]]) -> list[float]:
    """The figures of COLUMNS. `touching` gains the major spans, by category and by whether they touch a rater's."""
    found = metric.error_spans([row.hypothesis for row in rows], [[row.reference for row in rows]])
    words, major, characters = [], [], Counter[str]()
    for row, errors in zip(rows, found, strict=True):
        placed = [(error, error.hypothesis_span) for error in errors if error.hypothesis_span]
        known = set(map(bare, WORD.findall(row.reference)))
        ours = [span for _, span in placed]
        for word in WORD.finditer(row.hypothesis):
            words.append((touches(word.span(), row.spans), touches(word.span(), ours), bare(word[0]) not in known))
        for error, span in placed:
            characters[error.severity] += span[1] - span[0]
            if error.severity == "major":
                major.append((error.category, touches(span, row.spans)))
    touching.update(major)
    wrong, marked, unmatched = np.array(words).T
    precision, recall, f1 = precision_recall_f1(marked, wrong)
    total = sum(len(row.hypothesis) for row in rows)
    shares = characters.total() / total, characters["major"] / total
    right = sum(hit for _, hit in major) / max(len(major), 1)
    return [f1, precision, recall, precision_recall_f1(unmatched, wrong)[2], right, *shares]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path, help="judgement files with a column of spans")
    parser.add_argument("-m", "--model", default="default")
    parser.add_argument("--rows", type=int, help="a random sample of each file, for a quick look")
    arguments = parser.parse_args()
    metric, touching = Metric(arguments.model), Counter[tuple[str, bool]]()
    figures = {
        f"{path.parent.name} {path.name.partition('.')[0]}": measure(metric, read_rated(path, arguments.rows), touching)
        for path in arguments.files
    }
    if len(figures) > 1:
        figures["mean"] = np.mean(list(figures.values()), axis=0).tolist()
    rows = [[name, *(f"{x:.3f}" for x in row[:4]), *(f"{x:.1%}" for x in row[4:])] for name, row in figures.items()]
    print_table([["Set", *COLUMNS], *rows])
    totals = Counter(category for category, _ in touching.elements())
    rows = [[name, str(count), f"{touching[name, True] / count:.0%}"] for name, count in totals.most_common()]
    print_table([["Category", "Major spans", "Touch a rater's"], *rows])


if __name__ == "__main__":
    main()
