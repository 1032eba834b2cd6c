"""The checks that stop a build, which give a sentence for each failure."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from labdep_fast.comparing.results import Result
from labdep_fast.errors import InputError
from labdep_fast.learning.significance import Scores, holm


class Change(NamedTuple):
    """A system against the baseline. `p_value` is corrected for the number of systems tested against it."""

    difference: float
    p_value: float
    worse: bool  # significantly


def under_threshold(results: Mapping[str, Result], threshold: float) -> list[str]:
    if not math.isfinite(threshold):
        raise InputError(f"--fail-under must be a finite number, not {threshold}")
    failures = []
    for system, result in results.items():
        if result.lower_is_better:
            raise InputError(f"--fail-under reads the first metric, and a lower {result.name} is better; put it later")
        if result.score < threshold:
            # As many decimals as it takes not to print "80.00 is under 80".
            decimals = next((count for count in range(2, 17) if round(result.score, count) < threshold), 17)
            failures.append(f"{system}: {result.title} {result.score:.{decimals}f} is under {threshold:.15g}")
    return failures


def changes(results: Mapping[str, Result], baseline: str, p_values: Scores, alpha: float) -> dict[str, Change]:
    """`p_values` is the uncorrected matrix in the order of `results`. Only the baseline's pairs count here."""
    place, before = list(results).index(baseline), results[baseline]
    others = (name for name in results if name != baseline)
    found = {}
    for name, p_value in zip(others, holm(np.delete(p_values[place], place)).tolist(), strict=True):
        difference = results[name].score - before.score
        lost = difference > 0 if before.lower_is_better else difference < 0
        found[name] = Change(difference, p_value, lost and p_value < alpha)
    return found


def worse_than_baseline(changes: Mapping[str, Change], baseline: str) -> list[str]:
    return [
        f"{system}: significantly worse than {baseline} ({change.difference:+.2f}, p = {change.p_value:.4f})"
        for system, change in changes.items()
        if change.worse
    ]


def more_major_errors(majors: Mapping[str, int], baseline: str, allowed: int) -> list[str]:
    return [
        f"{system}: more major errors than {baseline} ({count} against {majors[baseline]})"
        for system, count in majors.items()
        if count > majors[baseline] + allowed and system != baseline
    ]
