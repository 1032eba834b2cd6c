"""Judgements as weighted preferences among the translations of one sentence."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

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


def preference_groups(judgements: Judgements) -> Iterator[tuple[str, list[str], Floats]]:
    """Each reference with its hypotheses, and a matrix of how clearly the row's is better than the column's."""
    pairs = weighted_pairs(judgements)
    sentence = number_distinct(judgements.references)[0][pairs.better]
    order = np.argsort(sentence, kind="stable")
    for chosen in np.split(order, np.flatnonzero(np.diff(sentence[order])) + 1) if len(order) else []:
        items, slots = np.unique([pairs.better[chosen], pairs.worse[chosen]], return_inverse=True)
        weights = np.zeros((len(items), len(items)))
        weights[tuple(slots.reshape(2, -1))] = pairs.counts[chosen]
        yield judgements.references[items[0]], [judgements.hypotheses[item] for item in items], weights
