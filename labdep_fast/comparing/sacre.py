"""BLEU, chrF and TER, computed by sacreBLEU from the text as it was given."""

from __future__ import annotations

import copy
import math
import re
import warnings
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labdep_fast._util.progress import progress_bar
from labdep_fast.comparing.results import Rows
from labdep_fast.comparing.sacre_formulas import FORMULAS
from labdep_fast.errors import InputError, LabdepWarning
from labdep_fast.learning.significance import Formula, Scores
from labdep_fast.metric.rows import is_blank
from labdep_fast.text.inputs import Corpus
from labdep_fast.text.languages import primary_language, target_language

_UNSPACED = re.compile("[\u3040-\u30ff\u4e00-\u9fff]")  # kana and Han characters
_LINES_FOR_SCRIPT = 200


class SacreMetric:
    """One of sacreBLEU's metrics, to stand beside a `Metric` in `compare`.

    Args:
        name: "bleu", "chrf" or "ter".
        lang: The target language or a pair, from which BLEU chooses its tokeniser.
        progress: Show a bar on a terminal during long work.
        **options: For sacreBLEU's class, such as `word_order=2` for chrF++.
    """

    def __init__(self, name: str, lang: str | None = None, *, progress: bool = False, **options: Any) -> None:
        from sacrebleu.metrics import BLEU, METRICS

        self.name, self.progress = name.upper(), progress
        if self.name not in METRICS:
            raise InputError(f"sacreBLEU has no metric {name!r}: choose from {', '.join(METRICS).lower()}")
        tokenizer = options.get("tokenize")
        if tokenizer not in (None, *BLEU.TOKENIZERS):
            raise InputError(f"BLEU has no tokeniser {tokenizer!r}: choose from {', '.join(BLEU.TOKENIZERS)}")
        if options.get("char_order") == 0 and not options.get("word_order"):
            raise InputError("chrF needs a character order or a word order above 0")
        if self.name == "BLEU" and lang is not None:
            options["trg_lang"] = primary_language(target_language(lang))
        self._splits_at_spaces = self.name == "BLEU" and lang is None and tokenizer is None
        try:
            self._scorer = METRICS[self.name](**options)
        except (RuntimeError, ImportError) as error:  # its own message says what to install
            cause = " ".join(str(error).split())
            raise InputError(f"BLEU's tokeniser is missing, and `-tok char` needs none: {cause}") from None

    def results(self, corpus: Corpus) -> list[SacreResult]:
        references = [[_original_text(segment) for segment in stream] for stream in corpus.references]
        if self._splits_at_spaces:
            _warn_if_unspaced(references[0])
        # sacreBLEU's public calls keep no segment statistics, so these are the calls of its own significance tests.
        scorer = copy.copy(self._scorer)
        scorer._ref_cache = scorer._cache_references(references)
        results = []
        with progress_bar(len(corpus.systems), self.progress, unit=f"systems ({self.name})") as bar:
            for segments in corpus.systems.values():
                hypotheses = [_original_text(segment) for segment in segments]
                rows = zip(hypotheses, *references, strict=True)
                counted = np.array([not all(text is None or is_blank(text) for text in row) for row in rows])
                if not counted.any():
                    raise InputError("there are no segments to score: every row is blank")
                results.append(SacreResult(scorer, scorer._extract_corpus_statistics(hypotheses, None), counted))
                bar.update()
        scorer._ref_cache = None
        return results


class SacreResult:
    """The Result of a metric that is computed from sums of segment statistics."""

    def __init__(self, scorer: Any, statistics: list[list[float]], counted: NDArray[np.bool_]) -> None:
        score = scorer._aggregate_and_compute(statistics)
        self.name: str = score.name
        self.title, self.score, self.details = self.name, float(score.score), str(score._verbose)
        self.counted = counted
        self.lower_is_better = self.name == "TER"
        self.bounds = (0.0, math.inf if self.lower_is_better else 100.0)
        self.formula: Formula | None = partial(FORMULAS[type(scorer).__name__], scorer)
        self._scorer, self._statistics = scorer, np.array(statistics)

    @cached_property
    def segment_scores(self) -> Scores:
        return np.array([self._scorer._compute_score_from_stats(row).score for row in self._statistics.tolist()])

    def signature(self, short: bool = False) -> str:
        return str(self._scorer.get_signature().format(short))

    def statistics(self, rows: Rows) -> Scores:
        return self._statistics[rows]


def _original_text(segment: Any) -> str | None:
    if segment is None:
        return None
    text = segment if isinstance(segment, str) else segment.text
    if text is None:
        raise InputError("bleu, chrf and ter need the original text, which these parses do not keep; give text files")
    return text.rstrip()  # as sacreBLEU's command does


def _warn_if_unspaced(references: list[str | None]) -> None:
    sample = "".join(filter(None, references[:_LINES_FOR_SCRIPT]))
    if 2 * len(_UNSPACED.findall(sample)) > len(sample):
        message = "BLEU splits words at spaces, as sacreBLEU does without a language; give -l zh or -l ja for this text"
        warnings.warn(message, LabdepWarning, stacklevel=2)
