"""Which dependency types a model relies on, found by taking each away."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from labdep_fast.encoder.layout import FEATURES
from labdep_fast.learning.agreement import agreement
from labdep_fast.learning.judgements import Floats, Judgements
from labdep_fast.matching.columns import column_group
from labdep_fast.matching.counts import SYNONYM_SUFFIX
from labdep_fast.model.model import Model

_TYPED_GROUPS = ("P-H", "P-V", "R-H", "R-V")


@dataclass(frozen=True)
class Reliance:
    """What happens when a type's columns are held at their means."""

    type: str  # or a group of further features
    points: float  # the root mean square change of the scores
    direction: int  # 1 where more matches go with higher scores, -1 with lower
    agreement_lost: float


def _type_of(column: str) -> str:
    if column in FEATURES:
        return column.removesuffix("-precision").removesuffix("-recall")
    group = column_group(column)
    return column.partition(":")[2].removesuffix(SYNONYM_SUFFIX) if group in _TYPED_GROUPS else group


def measure_reliance(model: Model, features: Floats, judgements: Judgements, measure: str) -> list[Reliance]:
    """Every type of the model, the most influential first. `features` holds its columns for each item."""
    columns: dict[str, list[int]] = {}
    for index, column in enumerate(model.columns):
        columns.setdefault(_type_of(column), []).append(index)
    scores = model.scores(features)
    whole, altered, table = agreement(judgements, scores, measure), features.copy(), []
    for name, own in columns.items():
        if not np.ptp(features[:, own], axis=0).any():
            continue
        altered[:, own] = features[:, own].mean(axis=0)
        without = model.scores(altered)
        direction = int(np.sign((scores - without) @ (features[:, own] - altered[:, own]).sum(axis=1)))
        altered[:, own] = features[:, own]
        points = float(np.sqrt(np.mean(np.square(scores - without))))
        table.append(Reliance(name, points, direction, whole - agreement(judgements, without, measure)))
    return sorted(table, key=lambda row: -row.points)
