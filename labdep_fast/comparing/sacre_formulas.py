"""BLEU, chrF and TER from summed statistics [..., values], for thousands of sampled corpora at once.

The scores that are reported are sacreBLEU's own. It takes one corpus a call, which would be minutes for a test of
every pair of twenty systems.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from labdep_fast.learning.significance import Scores


def bleu(scorer: Any, totals: Scores) -> Scores:
    orders, method = scorer.max_ngram_order, scorer.smooth_method
    amount = scorer.SMOOTH_DEFAULTS[method] if scorer.smooth_value is None else scorer.smooth_value
    length, reference_length, *counts = np.moveaxis(totals, -1, 0)
    product, used, halved = np.ones(length.shape), np.zeros(length.shape), np.ones(length.shape)
    for order, (matches, guesses) in enumerate(zip(counts[:orders], counts[orders:], strict=True)):
        if method == "add-k" and order:
            matches, guesses = matches + amount, guesses + amount
        elif method == "floor":
            matches = np.where(matches > 0, matches, amount)
        elif method == "exp" and not matches.all():
            halved = np.where(matches > 0, halved, halved / 2)
            matches = np.where(matches > 0, matches, halved)
        is_used = (guesses > 0) | (not scorer.effective_order)
        product *= np.where(is_used, _ratio(matches, guesses), 1)
        used += is_used
    brevity = np.exp(np.minimum(0, 1 - _ratio(reference_length, length)))
    return np.where(counts[0] > 0, 100 * brevity * product ** _ratio(1, used), 0)


def chrf(scorer: Any, totals: Scores) -> Scores:
    guesses, wanted, matches = (np.moveaxis(totals, -1, 0)[start::3] for start in range(3))
    precision, recall = _ratio(matches, guesses), _ratio(matches, wanted)
    if scorer.eps_smoothing:
        return 100 * _f_score(precision, recall, scorer.beta).mean(0)
    orders = ((guesses > 0) & (wanted > 0)).sum(0)
    return 100 * _ratio(_f_score(precision.sum(0), recall.sum(0), scorer.beta), orders)


def ter(scorer: Any, totals: Scores) -> Scores:
    edits, length = totals[..., 0], totals[..., 1]
    # Mean lengths of several references are fractions, so a sum of none of them may miss 0 by rounding.
    return 100 * np.where(length > 1e-6, _ratio(edits, length), edits > 0)


FORMULAS = {"BLEU": bleu, "CHRF": chrf, "TER": ter}


def _f_score(precision: Scores, recall: Scores, beta: float) -> Scores:
    return _ratio((1 + beta**2) * precision * recall, beta**2 * precision + recall)


def _ratio(above: Any, below: Any) -> Scores:
    return np.divide(above, below, out=np.zeros(np.shape(below)), where=below > 0)
