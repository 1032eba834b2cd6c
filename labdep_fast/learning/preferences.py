"""Judgements as weighted preferences among the translations of one sentence."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from labdep_fast.learning.judgements import Floats, Judgements, Pairs, number_distinct


def weighted_pairs(judgements: Judgements) -> Pairs:
    """Each pair once, with a weight of up to 1 for how clearly people preferred one side.

    Opposite judgements cancel, and a gap between scores counts by its size, since small ones are mostly noise.
    """
    first, second = judgements.comparisons
    gaps = judgements.human[first] - judgements.human[second]
    votes = np.sign(gaps) if judgements.ranked else np.minimum(gaps / (2 * judgements.human.std()), 1)
    a, b = judgements.item[first], judgements.item[second]
    items = len(judgements.references)
    keys, slots, counts = np.unique(
        np.minimum(a, b) * items + np.maximum(a, b), return_inverse=True, return_counts=True
    )
    net = np.bincount(slots, votes * np.sign(b - a)) / counts
    low, high, net = keys[net != 0] // items, keys[net != 0] % items, net[net != 0]
    return Pairs(np.where(net > 0, low, high), np.where(net > 0, high, low), np.abs(net))


def preference_groups(judgements: Judgements) -> Iterator[tuple[str, list[str], Floats, Floats]]:
    """Each reference with its hypotheses, a matrix of how clearly the row's is better than the column's, and their
    standardised scores. Those compare across sentences, which ranks cannot, so for rankings they are all 0."""
    pairs = weighted_pairs(judgements)
    items = len(judgements.references)
    preferred = csr_array((pairs.counts, (pairs.better, pairs.worse)), shape=(items, items))
    levels = np.bincount(judgements.item, judgements.human) / np.bincount(judgements.item)
    levels = np.zeros(items) if judgements.ranked or not levels.std() else levels / levels.std()
    sentence, references = number_distinct(judgements.references)
    groups = np.split(np.argsort(sentence, kind="stable"), np.cumsum(np.bincount(sentence))[:-1])
    for reference, members in zip(references, groups, strict=True):
        hypotheses = [judgements.hypotheses[item] for item in members]
        yield reference, hypotheses, preferred[members][:, members].toarray(), levels[members]
