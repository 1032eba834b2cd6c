"""The names of features, and which of them a feature set holds."""

from collections.abc import Collection, Iterable

from labdep_fast.encoder.layout import FEATURES
from labdep_fast.errors import InputError
from labdep_fast.matching.comparer import types_by_kind
from labdep_fast.matching.counts import SYNONYM_SUFFIX
from labdep_fast.syntax.segment import ParsedSegment

PAPER_SETS = tuple(f"{sides}-{norms}" for sides in ("P", "R", "PR") for norms in ("H", "V", "HV"))


def _both_ways(*stems: str) -> tuple[str, ...]:
    return tuple(stem + side for stem in stems for side in ("precision", "recall"))


# Sets whose columns do not depend on the types in the data. csrc/similarity/ computes those named `group:name`.
GROUPS: dict[str, tuple[str, ...]] = {
    "F": ("F",),
    "P": ("P",),
    "R": ("R",),
    "expected": _both_ways("expected:"),
    "soft": _both_ways("soft:", "soft:squared-", "soft:mutual-"),
    "softdep": _both_ways("softdep:arc-", "softdep:triple-", "softdep:role-"),
    "chars": _both_ways("chars:"),
    "words": _both_ways("words:content-", "words:function-"),
    "facts": (*_both_ways("facts:number-", "facts:name-"), "facts:negation"),
    "confidence": ("confidence:parse",),
    "length": ("length:short", "length:long"),
}
# The groups that read token vectors.
ENCODER_GROUPS: frozenset[str] = frozenset({"soft", "softdep"})
# The groups that a model's own encoder gives, with no parser.
FAULT_GROUPS: dict[str, tuple[str, ...]] = {
    group: tuple(name for name in FEATURES if name.startswith(f"{group}:")) for group in ("wording", "whole", "meaning")
}


def triple_types(segments: Iterable[ParsedSegment]) -> list[str]:
    """Return, in order, every type that a match on these segments can have: `x_WN` beside each relation `x`."""
    predicate, atomic = types_by_kind(segments)
    return sorted(predicate | atomic | {name + SYNONYM_SUFFIX for name in predicate})


def column_names(feature_set: str, types: Iterable[str]) -> list[str]:
    """Return the columns of a set such as "PR-HV", or of several joined by commas, for types from `triple_types`."""
    groups = GROUPS | FAULT_GROUPS
    known = {name.lower(): name for name in (*FAULT_GROUPS, *PAPER_SETS, *GROUPS)}
    types = list(types)
    columns: list[str] = []
    from_encoder = set()
    for part in feature_set.split(","):
        name = known.get(part.strip().lower())
        if name is None:
            raise InputError(f"no feature set is called {part.strip()!r}; choose from {', '.join(known.values())}")
        columns += groups[name] if name in groups else _paper_columns(name, types)
        from_encoder.add(name in FAULT_GROUPS)
    if len(from_encoder) > 1:
        raise InputError(f"{feature_set!r} mixes the encoder's features ({', '.join(FAULT_GROUPS)}) with a parser's")
    return list(dict.fromkeys(columns))


def _paper_columns(feature_set: str, types: list[str]) -> list[str]:
    sides, norms = feature_set.split("-")
    return [
        f"{side}-{norm}:{name}"
        for side in sides
        for norm in norms
        for name in types
        if norm == "H" or not name.endswith(SYNONYM_SUFFIX)
    ]


def column_group(column: str) -> str:
    return column.partition(":")[0]


def are_faults(columns: Collection[str]) -> bool:
    return bool(columns) and all(column in FEATURES for column in columns)


def needs_encoder(columns: Iterable[str]) -> bool:
    return any(column_group(column) in ENCODER_GROUPS for column in columns)
