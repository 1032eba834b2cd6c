"""The page of a diagnosis."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from markupsafe import escape

from labdep_fast._util.files import FilePath, atomic_write
from labdep_fast.diagnosis.comparison import Comparison
from labdep_fast.diagnosis.corpus import MeasuredCorpus
from labdep_fast.diagnosis.diagnosing import Diagnosis
from labdep_fast.diagnosis.features import find_evidence, points_at_words
from labdep_fast.diagnosis.record import Run
from labdep_fast.diagnosis.rules import Branch
from labdep_fast.reports.page import render_page

# Together these keep a page under 5 MB.
MAX_PAIRS = 10
MAX_RUNS = 365
MAX_EXAMPLES = 20  # of each corpus in a leaf
MAX_EXAMPLE_CHARS = 300
EXAMPLE_BYTES = 3_000_000
_MARKUP_BYTES = 130  # around an example
_PIECE_BYTES = 7  # half of <mark></mark>
_CONTRACTION_CHARS = 10


@dataclass(frozen=True)
class Example:
    line: int  # from 1
    pieces: list[str]  # plain and marked text by turns
    counterpart: str | None  # the other corpus's line, where they are aligned

    def size(self) -> int:
        text = "".join([*self.pieces, self.counterpart or ""])
        return len(escape(text).encode()) + _PIECE_BYTES * len(self.pieces) + _MARKUP_BYTES


@dataclass(frozen=True)
class LeafView:
    leaf: Branch
    marked_feature: str | None
    examples: list[list[Example]]  # for each corpus

    @property
    def excess(self) -> float:
        """How many standard deviations the second corpus's lines outnumber the first's by."""
        first, second = self.leaf.training
        return (second - first) / (first + second) ** 0.5


def write_diagnosis_page(path: FilePath, diagnosis: Diagnosis, runs: Sequence[Run] = ()) -> None:
    """Write one self-contained page. `runs`, from a record, are plotted on it."""
    shown = diagnosis.comparisons[:MAX_PAIRS]
    budget = EXAMPLE_BYTES // sum(2 for comparison in shown for _ in comparison.tree.leaves())
    views = [[_view_leaf(comparison, leaf, budget) for leaf in comparison.tree.leaves()] for comparison in shown]
    runs = runs[-MAX_RUNS:]
    page = render_page(
        "diagnosis.html",
        diagnosis=diagnosis,
        pairs=list(zip(shown, views, strict=True)),
        runs=runs,
        run_labels=[run.label or run.time[:10] for run in runs],
        setup_changes=[index for index, (old, new) in enumerate(pairwise(runs), 1) if old.setup != new.setup],
    )
    with atomic_write(path) as file:
        file.write(page)


def _view_leaf(comparison: Comparison, leaf: Branch, budget: int) -> LeafView:
    present = (condition.feature for condition in leaf.rule if condition.above >= 0)
    feature = next(filter(points_at_words, present), None)
    corpora = comparison.first, comparison.second
    examples: list[list[Example]] = [[], []]
    for side, lines in enumerate(leaf.lines):
        other = corpora[1 - side] if comparison.aligned else None
        lines = np.random.default_rng(0).permutation(lines)  # the first lines would all come from one document
        if other:  # a line whose counterpart falls elsewhere shows the difference best
            lines = lines[np.argsort(np.isin(lines, leaf.lines[1 - side]), kind="stable")]
        left = budget
        for line in lines[:MAX_EXAMPLES].tolist():
            counterpart = _shorten(other.texts[line]) if other else None
            example = Example(line + 1, _mark(corpora[side], line, feature), counterpart)
            if example.size() <= left:
                left -= example.size()
                examples[side].append(example)
    return LeafView(leaf, feature, examples)


def _mark(corpus: MeasuredCorpus, line: int, feature: str | None) -> list[str]:
    text, segment = _shorten(corpus.texts[line]), corpus.segments[line]
    evidence = find_evidence(segment, feature) if feature else set()
    cuts, position = [0], 0
    for index, word in enumerate(segment.words[: max(evidence, default=-1) + 1]):
        # The parts of a contraction are not in the text, and must not be taken for later words.
        start = text.find(word, position, position + len(word) + _CONTRACTION_CHARS)
        if start >= 0:
            position = start + len(word)
            if index in evidence:
                cuts += [start, position]
    return [text[start:end] for start, end in pairwise([*cuts, len(text)])]


def _shorten(text: str) -> str:
    return text if len(text) <= MAX_EXAMPLE_CHARS else text[:MAX_EXAMPLE_CHARS] + "…"
