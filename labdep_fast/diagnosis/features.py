"""Chooses the features of logical forms and measures them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase

import numpy as np
from numpy.typing import NDArray

from labdep_fast.diagnosis._graph import GraphBuilder, describe_features
from labdep_fast.diagnosis.forms import LogicalForm, logical_form
from labdep_fast.errors import InputError
from labdep_fast.syntax.segment import ParsedSegment

# One array per feature, a value per line. Most hold small counts, and take a byte a value.
Columns = dict[str, NDArray[np.number]]
UserFeatures = Mapping[str, Callable[[LogicalForm], float]]

BUILT_IN_FEATURES = describe_features()
ATTRIBUTE_COUNTS = "attributes_per_*"

_COLUMN_OF = {name: column for column, name in enumerate(BUILT_IN_FEATURES)}
_BLOCK_LINES = 4096


class FeatureSet:
    """The built-in features and a user's own, less those that match a pattern of `exclude`."""

    def __init__(self, extra: UserFeatures | None = None, exclude: Iterable[str] = ()) -> None:
        self.extra = dict(extra or {})
        for name, function in self.extra.items():
            if name in BUILT_IN_FEATURES:
                raise InputError(f"{name!r} is a built-in feature; give yours another name")
            if not isinstance(name, str) or not callable(function):
                raise InputError(f"features map a name to a function of a logical form, unlike {name!r}: {function!r}")
        known = [*self.extra, *BUILT_IN_FEATURES]
        self.exclude = sorted(set(exclude))
        for pattern in self.exclude:
            if not any(fnmatchcase(name, pattern) for name in known):
                raise InputError(f"no feature matches {pattern!r}; `labdep diagnose --list-features` names them")
        self.names = [name for name in known if not any(fnmatchcase(name, pattern) for pattern in self.exclude)]
        if not self.names:
            raise InputError("every feature is excluded")

    def measure(self, segments: Sequence[ParsedSegment]) -> Columns:
        """The chosen features of one or more segments."""
        starts = range(0, len(segments), _BLOCK_LINES)
        return join_columns([self._measure_block(segments[start : start + _BLOCK_LINES], start) for start in starts])

    def describe(self, name: str) -> str:
        if name in self.extra:
            return (self.extra[name].__doc__ or "").strip().partition("\n")[0]
        return BUILT_IN_FEATURES[name]

    def _measure_block(self, segments: Sequence[ParsedSegment], start: int) -> Columns:
        matrix = np.ascontiguousarray(GraphBuilder().measure(segments).T)
        as_bytes = matrix.clip(max=255).astype(np.uint8)
        fits = (matrix == as_bytes).all(axis=1)
        columns: Columns = {
            name: as_bytes[column] if fits[column] else matrix[column].copy() for name, column in _COLUMN_OF.items()
        }
        if extra := [name for name in self.names if name in self.extra]:
            forms = map(logical_form, segments)
            rows = [[self._call(name, form, line) for name in extra] for line, form in enumerate(forms, start + 1)]
            columns.update(zip(extra, np.array(rows).T, strict=True))
        return {name: columns[name] for name in self.names}

    def _call(self, name: str, form: LogicalForm, line: int) -> float:
        value = self.extra[name](form)
        if not isinstance(value, int | float | np.number | np.bool_) or not np.isfinite(value):
            raise InputError(f"feature {name!r} gave {value!r} for line {line}, where a finite number is needed")
        return float(value)


def take_lines(columns: Columns, lines: NDArray[np.intp]) -> Columns:
    return {name: values[lines] for name, values in columns.items()}


def join_columns(parts: Sequence[Columns]) -> Columns:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def points_at_words(feature: str) -> bool:
    """Whether particular words make up a feature, and not the whole graph or a user's function."""
    return feature in _COLUMN_OF and "_per_" not in feature and feature not in ("nodes", "arcs", "depth", "width")


def find_evidence(segment: ParsedSegment, feature: str) -> set[int]:
    """The words that add to a built-in feature."""
    return GraphBuilder().evidence(segment, _COLUMN_OF[feature])
