"""A decoder's weights by name, in the form of the [weight] section of moses.ini."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import compress, filterfalse

import numpy as np
from numpy.typing import NDArray

from labdep_fast._util.files import FilePath, display_name
from labdep_fast.errors import InputError
from labdep_fast.text.lines import line_error, read_lines
from labdep_fast.tuning.nbest import NbestList, parse_number

Weights = dict[str, list[float]]  # NaN holds the place of a value that the decoder keeps from tuning

_UNTUNEABLE = "UNTUNEABLECOMPONENT"
_PLACEHOLDERS = {_UNTUNEABLE, "UNTUNEABLE", "x"}


def read_weights(path: FilePath, encoding: str = "utf-8") -> Weights:
    """Read lines of `Name= v v`, or `name v`: a whole file of them, or the [weight] section of a moses.ini."""
    weights: Weights = {}
    in_weights = True
    for number, line in enumerate(read_lines(path, encoding), 1):
        name, *values = line.split() or ["#"]
        if name.startswith("[") and name.endswith("]") and not values:
            in_weights = name.lower() == "[weight]"
        elif in_weights and not name.startswith("#"):
            if name[-1] in "=:":
                name = name[:-1]
            elif "=" in name and not values:
                name, _, value = name.rpartition("=")
                values = [value]
            try:
                # mert-moses.pl gives a feature with several values a line for each.
                weights.setdefault(name, []).extend(
                    math.nan if value in _PLACEHOLDERS else parse_number(value, name) for value in values or [""]
                )
            except InputError as error:
                raise line_error(path, number, str(error)) from None
    weights = {name: values for name, values in weights.items() if not all(map(math.isnan, values))}
    if not weights:
        raise InputError(f"{display_name(path)}: found no weights; expected lines such as 'LM0= 0.5'")
    return weights


def format_weights(weights: Mapping[str, Sequence[float]]) -> str:
    """Every digit is kept, so that the weights choose the same hypotheses when they are read back."""
    return "".join(f"{name}= {' '.join(map(_format_value, values))}\n" for name, values in weights.items())


def _format_value(value: float) -> str:
    return _UNTUNEABLE if math.isnan(value) else repr(float(value))


def weight_vector(weights: Mapping[str, Sequence[float]], nbest: NbestList) -> NDArray[np.float64]:
    """A weight for each column of `nbest.features`. Only a dense feature that ever decides a choice must have one."""
    vector: list[float] = []
    needed = set(compress(nbest.dense_names, nbest.varying))
    for name, count in Counter(nbest.names).items():
        # Moses leaves untuneable values out of its lists.
        values = list(filterfalse(math.isnan, weights.get(name, [] if name in needed else [0.0] * count)))
        if len(values) != count:
            raise InputError(f"the feature {name!r} has {count} values in the n-best list and {len(values)} weights")
        vector.extend(values)
    if not weights.keys() & set(nbest.names):
        raise InputError("the weights name none of the n-best list's features")
    return np.array(vector, dtype=np.float64)


def named_weights(vector: NDArray[np.float64], nbest: NbestList) -> Weights:
    weights: Weights = {}
    for name, value in zip(nbest.names, vector.tolist(), strict=True):
        weights.setdefault(name, []).append(value)
    return weights


def updated_weights(given: Mapping[str, Sequence[float]], vector: NDArray[np.float64], nbest: NbestList) -> Weights:
    """`given` with the tuned values in place. A feature that neither it nor the lists tell of gets no weight."""
    weights = {name: list(values) for name, values in given.items()}
    known = set(compress(nbest.names, nbest.varying))
    for name, values in named_weights(vector, nbest).items():
        if name in known:
            tuned = iter(values)
            weights[name] = [old if math.isnan(old) else next(tuned) for old in given.get(name, values)]
    return weights


def decoder_weights(nbest: NbestList) -> NDArray[np.float64]:
    """Recover the weights that made the last list, by least squares from its totals.

    Only differences within a sentence are fitted, because a total may include terms that the list does not show.
    """
    from scipy import sparse
    from scipy.sparse.linalg import lsmr, norm

    rows = np.flatnonzero(~np.isnan(nbest.totals))
    firsts = nbest.first_choices[nbest.ids[rows]]
    features = sparse.csr_array(nbest.features)
    differences = features[rows] - features[firsts]
    units = norm(differences, axis=0)
    units[units == 0] = 1
    differences.data /= units[differences.indices]
    # Totals are rounded, so directions that the features barely span would fit only noise; damping holds them at 0.
    fitted = lsmr(differences, nbest.totals[rows] - nbest.totals[firsts], damp=1e-3, atol=1e-8, btol=1e-8, maxiter=200)
    return fitted[0] / units
