"""One round of tuning: from n-best lists to a decoder's weights."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from labdep_fast.errors import InputError
from labdep_fast.tuning.candidates import Optimum
from labdep_fast.tuning.mert import check_width, tune_mert
from labdep_fast.tuning.mira import tune_mira
from labdep_fast.tuning.nbest import NbestList
from labdep_fast.tuning.scoring import Quality, TuningSet
from labdep_fast.tuning.weights import Weights, decoder_weights, named_weights, weight_vector

_OPTIMISERS: dict[str, Callable[..., Optimum]] = {"mert": tune_mert, "mira": tune_mira}


@dataclass(frozen=True)
class Tuned:
    weights: Weights
    translations: list[str]  # what the weights choose
    before: Quality  # of the decoder's own first choices in the last list
    after: Quality


def tune(
    nbest: NbestList,
    tuning_set: TuningSet,
    method: str = "mert",
    *,
    initial: Mapping[str, Sequence[float]] | None = None,
    **options: Any,
) -> Tuned:
    """Score the hypotheses and optimise the weights. `options` go to `tune_mert` or `tune_mira`.

    Without `initial`, the search starts from the weights that explain the last list's totals.
    Weights in `initial` for features that the lists lack are passed through.
    """
    if method not in _OPTIMISERS:
        raise InputError(f"the method must be 'mert' or 'mira', not {method!r}")
    if nbest.sentences != len(tuning_set):
        raise InputError(f"the n-best list has {nbest.sentences} sentences, but the references have {len(tuning_set)}")
    if not nbest.names:
        raise InputError("the n-best list has no features to tune")
    if method == "mert":
        check_width(len(nbest.names))  # before the long part
    start = decoder_weights(nbest) if initial is None else weight_vector(initial, nbest)
    scores = tuning_set.scores(nbest.ids, nbest.texts)
    optimum = _OPTIMISERS[method](nbest.features, scores, nbest.ids, initial=start, **options)
    first_choices, translations = ([nbest.texts[row] for row in rows] for rows in (nbest.first_choices, optimum.rows))
    return Tuned(
        weights={name: list(values) for name, values in (initial or {}).items()}
        | named_weights(optimum.weights, nbest),
        translations=translations,
        before=tuning_set.quality(first_choices, scores[nbest.first_choices]),
        after=tuning_set.quality(translations, scores[optimum.rows]),
    )
