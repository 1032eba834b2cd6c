"""How far corpora are from each other, and why (Gamon, Suzuki and Corston-Oliver 2001)."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labdep_fast._util.progress import progress_bar
from labdep_fast._version import __version__
from labdep_fast.diagnosis.classifier import Classifier
from labdep_fast.diagnosis.comparison import Comparison, Contrast
from labdep_fast.diagnosis.corpus import GIVEN_PARSES, Corpus, MeasuredCorpus, Measurer, Segments, as_corpus
from labdep_fast.diagnosis.distance import Distance
from labdep_fast.diagnosis.features import ATTRIBUTE_COUNTS, FeatureSet, UserFeatures
from labdep_fast.errors import InputError, LabdepWarning

# With fewer, the control's halves could not fill one node of 50 cases in each validation fold.
MIN_LINES = 100
MAX_CORPORA = 26


@dataclass(frozen=True)
class Diagnosis:
    corpora: list[MeasuredCorpus] = field(repr=False)
    source: MeasuredCorpus | None = field(repr=False)
    comparisons: list[Comparison]  # every pair, in the order AB, AC, ..., BC, ...
    feature_set: FeatureSet = field(repr=False)
    seed: int

    @property
    def comparison(self) -> Comparison:
        """The one comparison of two corpora."""
        if len(self.comparisons) > 1:
            raise InputError(f"this needs two corpora, not {len(self.corpora)}; see `comparisons` and `matrix`")
        return self.comparisons[0]

    @property
    def distance(self) -> Distance:
        return self.comparison.distance

    @property
    def matrix(self) -> NDArray[np.float64]:
        """The distance between each two corpora."""
        upper = np.zeros((len(self.corpora), len(self.corpora)))
        upper[np.triu_indices_from(upper, 1)] = [comparison.distance.value for comparison in self.comparisons]
        return upper + upper.T

    @property
    def classifier(self) -> Classifier:
        """The boosted trees, which score how much a sentence is like the first corpus."""
        first = self.comparison.first
        return Classifier(self.comparison.boosted_trees, first.lang, first.parser)

    @property
    def verdict(self) -> str:
        """In words, whether the corpora can be told apart."""
        if len(self.comparisons) == 1:
            return " ".join(self.comparison.verdict)
        apart = sum(comparison.told_apart for comparison in self.comparisons)
        return f"A decision tree tells apart {apart or 'none'} of the {len(self.comparisons)} pairs of texts."

    def settings(self) -> dict[str, object]:
        return {
            "version": __version__,
            "seed": self.seed,
            "added_features": list(self.feature_set.extra),
            "excluded_features": self.feature_set.exclude,
        }

    def to_json(self) -> dict[str, object]:
        """What `labdep diagnose` prints."""
        pairs = [comparison.to_json() for comparison in self.comparisons]
        return {
            "verdict": self.verdict,
            **(pairs[0] if len(pairs) == 1 else {"matrix": self.matrix.round(2).tolist(), "comparisons": pairs}),
            "inputs": [corpus.to_json() for corpus in self.corpora],
            **({"source": self.source.to_json()} if self.source else {}),
            "settings": self.settings(),
        }


def diagnose(
    native: Corpus | Segments,
    *others: Corpus | Segments,
    source: Corpus | Segments | None = None,
    lang: str | None = None,
    parser: Any = "builtin",
    features: UserFeatures | None = None,
    exclude: Iterable[str] = (),
    attribute_counts: bool = True,
    seed: int = 0,
    jobs: int | None = None,
    progress: bool = False,
) -> Diagnosis:
    """Train classifiers to tell each two corpora apart by their logical forms.

    `native` is the human text; `others` are system outputs or further languages. Corpora of equal length are taken
    as aligned. `source` is what the others were translated from. `features` adds functions of a logical form by name,
    `exclude` takes names or patterns such as "*_PRON", and `attribute_counts=False` excludes "attributes_per_*".
    """
    if not 2 <= 1 + len(others) <= MAX_CORPORA:
        raise InputError(f"a diagnosis compares 2 to {MAX_CORPORA} corpora, not {1 + len(others)}")
    if not isinstance(seed, int) or seed < 0:
        raise InputError(f"the seed is a whole number from 0 up, not {seed!r}")
    patterns = [exclude] if isinstance(exclude, str) else list(exclude)
    feature_set = FeatureSet(features, patterns if attribute_counts else [*patterns, ATTRIBUTE_COUNTS])
    corpora = [as_corpus(corpus, chr(ord("A") + index)) for index, corpus in enumerate([native, *others])]
    sources = [] if source is None else [as_corpus(source, "source")]
    _check_sizes(corpora, sources)
    if any(corpus.lang is None and not corpus.is_parsed for corpus in sources):
        raise InputError("the source needs its language: pass source=Corpus(lines, lang=...)")

    measurer = Measurer(feature_set, lang=lang, parser=parser, jobs=jobs, progress=progress)
    for corpus in [*corpora, *sources]:
        measurer.check(corpus)
    measured = [measurer.measure(corpus) for corpus in measurer.parsed_alike([*corpora, *sources])]
    measured_source = measured.pop() if sources else None
    _warn_of_mixed_parsers(measured)

    comparisons = []
    with progress_bar(len(corpora) * (len(corpora) - 1) // 2, progress, unit="pairs") as bar:
        for index, first in enumerate(measured):
            contrast = Contrast(first, None if index else measured_source, feature_set, seed)
            for second in measured[index + 1 :]:
                comparisons.append(contrast.compare(second))
                bar.update()
    return Diagnosis(measured, measured_source, comparisons, feature_set, seed)


def _check_sizes(corpora: list[Corpus], sources: list[Corpus]) -> None:
    for source in sources:
        for output in corpora[1:]:
            if len(output) != len(source):
                raise InputError(f"{source.name} has {len(source):,} lines but {output.name} has {len(output):,}")
    for first, second in [*combinations(corpora, 2), *((corpora[0], source) for source in sources)]:
        # An aligned output may be as repetitive as it likes: that is a fault to find.
        for corpus in [first] if len(first) == len(second) else [first, second]:
            if (distinct := len(set(corpus.texts) - {""})) < MIN_LINES:
                raise InputError(
                    f"too little data: {corpus.name} has {distinct} distinct lines; a diagnosis needs {MIN_LINES}, "
                    "and a few thousand to show small differences"
                )
    for corpus in corpora[1:]:
        if len(corpus) != len(corpora[0]):
            warnings.warn(
                f"{corpora[0].name} has {len(corpora[0]):,} lines and {corpus.name} has {len(corpus):,}, "
                "so they are compared as unrelated texts, not line by line",
                LabdepWarning,
                stacklevel=3,
            )


def _warn_of_mixed_parsers(corpora: list[MeasuredCorpus]) -> None:
    for first, second in combinations(corpora, 2):
        if first.parser != second.parser and (
            first.lang == second.lang or GIVEN_PARSES in (first.parser, second.parser)
        ):
            warnings.warn(
                f"{first.name} and {second.name} may come from different parsers ({first.parser}, {second.parser}), "
                "whose habits would count towards the distance",
                LabdepWarning,
                stacklevel=3,
            )
            return
