"""From a trained encoder to a model: the ranking SVM on its features, the 0-100 scale, and what counts as an error."""

from __future__ import annotations

import hashlib
import json
import math
import random
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.interpolate import PchipInterpolator

from labdep_fast.encoder.layout import CONFLICTS, FEATURES, RESPECTS
from labdep_fast.encoder.stored import EncoderFile
from labdep_fast.encoder.training.damage import DAMAGES
from labdep_fast.encoder.training.export import Arrays
from labdep_fast.encoder.training.preferences import UNRELATED_LOSS, Group, JudgedSet
from labdep_fast.learning.judgements import Floats
from labdep_fast.learning.svm.fitting import Svm
from labdep_fast.matching.faults import FaultFinder
from labdep_fast.model.functions import LinearFunction
from labdep_fast.model.link import Link

LEARNED = len(FEATURES) - len(CONFLICTS)  # the features that come first, and whose weights are fitted

_SIDE = [0.2, 0.1, *[0.03] * (len(RESPECTS) - 2)]
FIRST_WEIGHTS = np.array([*_SIDE, 0.3, *_SIDE, 0.1, 0.05, 0.05])  # where a new encoder's training starts

# Few judged translations have a sure error of meaning, and the references have errors too, so an SVM would give these
# too little weight for a wrong number to lose to a harmless rewording. They are set, in units of unrelated text.
CONFLICT_LOSS = 0.3
# Losses with their scores. Past the last, the score falls with the cube of the loss.
_SCALE = {0.0: 100.0, 0.2: 85.0, 0.5: 72.0, 0.7: 46.0, 0.92: 16.0}
_SVM_GROUPS = 6000
_SVM_C = 1000.0
_PRIOR = 3.0
_LEAST_SHARE = 0.5  # of its first weight, that each fault keeps
_DAMAGE_WEIGHT = 0.3  # beside the weight of 1 that a group's judgements have
_MARKING_ROWS = 1500
_OMISSION_FACTOR = 0.7  # an omitted word has faults on one side only


class Marking(NamedTuple):
    """The shares of the translations' characters that are marked as errors, and as major ones."""

    errors: float
    major: float


def with_digest(arrays: Arrays, settings: dict[str, Any]) -> FaultFinder:
    settings = {key: value for key, value in settings.items() if key != "digest"}
    digest = hashlib.sha256(json.dumps(settings, sort_keys=True).encode())
    for name in sorted(arrays):
        digest.update(np.ascontiguousarray(arrays[name]).data)
    return FaultFinder(EncoderFile({"encoder": {**settings, "digest": digest.hexdigest()[:16]}}, arrays))


def unmarked(arrays: Arrays, settings: dict[str, Any]) -> FaultFinder:
    """An encoder that gives features, before there are weights by which to mark errors."""
    marking = {"weights": [0.0] * len(FEATURES), "error": 1.0, "major": 1.0, "omission": 1.0}
    return with_digest(arrays, {**settings, "marking": marking})


def sampled_groups(sets: Sequence[JudgedSet], count: int, rng: random.Random) -> list[Group]:
    total = sum(judged.share for judged in sets)
    return [g for groups, share in sets for g in rng.sample(groups, min(len(groups), 1 + int(count * share / total)))]


def fit_weights(finder: FaultFinder, sets: Sequence[JudgedSet], start: Floats, seed: int) -> Floats:
    """A ranking SVM with no negative weight, so that no fault ever raises a score. Features are scaled by `start`."""
    rng = random.Random(seed)
    groups = sampled_groups(sets, _SVM_GROUPS, rng)
    blocks, pairs, rows = [], [], 0
    for group in groups:
        damaged = rng.choice(DAMAGES)(group.hypotheses[0], rng.choice(groups).reference, rng).strip()
        texts = [*group.hypotheses, damaged]
        size = len(finder.encode([group.reference])[0])
        blocks.append(finder.text_rows(texts, [group.reference] * len(texts))[:, :LEARNED] * start * np.sqrt(size))
        better, worse = np.nonzero(np.nan_to_num(group.votes) > 0)
        kept = rng.sample(range(len(better)), min(len(better), 2 * len(texts)))
        pairs += [(rows + better[i], rows + worse[i], group.votes[better[i], worse[i]] / len(kept)) for i in kept]
        if damaged != texts[0]:
            pairs.append((rows, rows + len(texts) - 1, _DAMAGE_WEIGHT / len(DAMAGES)))
        rows += len(texts)
    better, worse, votes = map(np.array, zip(*pairs, strict=True))
    features = np.concatenate(blocks)
    # The sum is a feature too, and a cheap one: a sample must show good reason to leave the encoder's own weights.
    features = np.column_stack([features, _PRIOR * features.sum(1)])
    function = Svm(nonnegative=True).fit_ranking(features, better, worse, _SVM_C, votes / votes.sum())
    assert isinstance(function, LinearFunction)
    weights = function.weights[:-1] + _PRIOR * function.weights[-1]
    return start * np.maximum(weights, _LEAST_SHARE * weights.mean()) if weights.any() else start


def on_scale(finder: FaultFinder, weights: Floats, plain: Sequence[Sequence[str]], seed: int) -> Floats:
    """All the weights, scaled so that in each language a line usually loses UNRELATED_LOSS or more against another."""
    rng, losses = random.Random(seed), []
    for lines in plain:
        lines = sorted(rng.sample(lines, min(len(lines), 200)), key=len)
        found = -finder.text_rows(lines[1:], lines[:-1])[:, :LEARNED] @ weights
        if found.any():
            losses.append(float(np.median(found[found > 0])))
    usual = min(losses, default=UNRELATED_LOSS)
    return np.concatenate([weights * UNRELATED_LOSS / usual, np.full(len(CONFLICTS), CONFLICT_LOSS)])


def scale_link() -> Link:
    near = np.linspace(0, max(_SCALE), 46)
    far = max(_SCALE) * 1.1 ** np.arange(1, 200)
    scores = [
        *PchipInterpolator(list(_SCALE), list(_SCALE.values()))(near),
        *(min(_SCALE.values()) * (near[-1] / far) ** 3),
    ]
    return Link(0.0 - np.concatenate([near, far])[::-1], scores[::-1])


def marked_shares(finder: FaultFinder, sets: Sequence[JudgedSet]) -> Marking:
    rng = random.Random(0)
    groups = sampled_groups(sets, _MARKING_ROWS, rng)
    hypotheses = [rng.choice(group.hypotheses) for group in groups]
    _, errors = finder.errors(hypotheses, [group.reference for group in groups])
    marked = [(span[1] - span[0], major) for row in errors for _, major, _, span, _ in row if span]
    total = sum(map(len, hypotheses))
    return Marking(sum(size for size, _ in marked) / total, sum(size for size, major in marked if major) / total)


def with_marking(finder: FaultFinder, weights: Floats, sets: Sequence[JudgedSet], wanted: Marking) -> FaultFinder:
    """The same encoder, with the thresholds at which it marks the wanted shares of these translations."""

    def marking_at(error: float, major: float) -> dict[str, Any]:
        marking = {"weights": weights.tolist(), "error": error, "major": major, "omission": _OMISSION_FACTOR * error}
        return {**finder.stored.header["encoder"], "marking": marking}

    def threshold(share_at: Callable[[float], float], share: float) -> float:
        low, high = -8.0, 8.0
        for _ in range(12):
            middle = (low + high) / 2
            low, high = (middle, high) if share_at(math.exp(middle)) > share else (low, middle)
        return math.exp(high)

    def shares_at(error: float, major: float) -> Marking:
        return marked_shares(
            FaultFinder(EncoderFile({"encoder": marking_at(error, major)}, finder.stored.arrays)), sets
        )

    # One after the other, since how much is major depends on how much is marked at all.
    error = threshold(lambda trial: shares_at(trial, trial).errors, wanted.errors)
    major = threshold(lambda trial: shares_at(error, trial).major, wanted.major)
    return with_digest(finder.stored.arrays, marking_at(error, major))
