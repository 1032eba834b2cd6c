"""Sentence-level BLEU and chrF from sacreBLEU, to stand beside our models."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from labdep_fast._util.progress import progress_bar
from labdep_fast.errors import InputError
from labdep_fast.learning.judgements import Floats, number_distinct

BASELINES = ("BLEU", "BLEU+1", "chrF")


def baseline_scores(
    name: str, hypotheses: Sequence[str], references: Sequence[str], lang: str = "en", progress: bool = False
) -> Floats:
    """A score for each hypothesis, with each distinct pair of texts computed once."""
    positions, pairs = number_distinct(zip(hypotheses, references, strict=True))
    scorer, scores = _scorer(name, lang), np.empty(len(pairs))
    with progress_bar(len(pairs), progress, unit=f"segments ({name})") as bar:
        for index, (hypothesis, reference) in enumerate(pairs):
            scores[index] = scorer.corpus_score([hypothesis], [[reference]]).score
            bar.update()
    return scores[positions]


def _scorer(name: str, lang: str) -> Any:
    from sacrebleu.metrics import BLEU, CHRF

    if name not in BASELINES:
        raise InputError(f"unknown baseline {name!r}: choose from {', '.join(BASELINES)}")
    if name == "chrF":
        return CHRF()
    # sacreBLEU's own tokenisers for Japanese and Korean need MeCab.
    tokenize = {"zh": "zh", "ja": "char", "ko": "char"}.get(lang.partition("-")[0], "13a")
    smoothing = "none" if name == "BLEU" else "add-k"
    return BLEU(tokenize=tokenize, smooth_method=smoothing, force=True)
