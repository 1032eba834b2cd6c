"""One round of tuning: from n-best lists to a decoder's weights."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

from labdep_fast.errors import InputError, LabdepWarning
from labdep_fast.tuning.candidates import Optimum
from labdep_fast.tuning.mert import check_width, tune_mert
from labdep_fast.tuning.mira import tune_mira
from labdep_fast.tuning.nbest import NbestList
from labdep_fast.tuning.scoring import Quality, TuningSet
from labdep_fast.tuning.weights import Weights, decoder_weights, updated_weights, weight_vector

_NAMES_SHOWN = 8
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
    A feature that the lists lack, or that never differs within a sentence, keeps its weight in `initial` or gets none.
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
    _name_untuned(nbest, initial or {})
    scores = tuning_set.scores(nbest.ids, nbest.texts)
    optimum = _OPTIMISERS[method](nbest.features, scores, nbest.ids, initial=start, **options)
    first_choices, translations = ([nbest.texts[row] for row in rows] for rows in (nbest.first_choices, optimum.rows))
    return Tuned(
        weights=updated_weights(initial or {}, optimum.weights, nbest),
        translations=translations,
        before=tuning_set.quality(first_choices, scores[nbest.first_choices]),
        after=tuning_set.quality(translations, scores[optimum.rows]),
    )


def _name_untuned(nbest: NbestList, initial: Mapping[str, Sequence[float]]) -> None:
    varying = nbest.varying
    known = set(compress(nbest.names, varying))
    untuned = [name for name in dict.fromkeys(compress(nbest.names, ~varying)) if name not in initial]
    whole, partly = ([name for name in untuned if (name in known) == is_known] for is_known in (False, True))
    for names, message in [
        (whole, "no weight is given for {}, which never differs within a sentence: keep the decoder's own"),
        (partly, "a value of {} never differs within a sentence, and gets 0: give the decoder's own with --init"),
    ]:
        if names:
            more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
            warnings.warn(message.format(", ".join(names[:_NAMES_SHOWN]) + more), LabdepWarning, stacklevel=3)
