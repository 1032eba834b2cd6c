"""The collections that callers pass. Every call that takes a list of segments reads it through here."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Set
from numbers import Real
from typing import Any

from labdep_fast.errors import InputError


def as_list(values: Any, name: str, expected: str) -> list[Any]:
    """The items by position, as plain Python values. What would iterate as something else than its items is refused."""
    if type(values) in (list, tuple):
        return list(values)
    advice = ""
    # Asked of the class, since a Series answers for its labels too. No frame library is imported to find out.
    if hasattr(type(values), "columns") or hasattr(type(values), "column_names"):
        advice = ', which is a table: pass its columns one by one, as in table["mt"]'
    elif isinstance(values, Mapping):
        advice = ": pick one of its values, or pass them in order as a list"
    elif isinstance(values, Set):
        advice = ", which has no order"
    elif isinstance(values, Iterable) and not isinstance(values, (str, bytes)) and getattr(values, "ndim", 1) > 0:
        for conversion in "to_pylist", "tolist":  # Arrow; NumPy and pandas
            if hasattr(type(values), conversion):
                return getattr(values, conversion)()
        return list(values)
    raise InputError(f"{name}: expected {expected}, got {describe(values)}{advice}")


def is_absent(value: Any) -> bool:
    """Whether this is an empty cell: None, NaN or pandas' NA."""
    return value is None or (isinstance(value, Real) and value != value) or type(value).__name__ == "NAType"


def describe(value: Any) -> str:
    if isinstance(value, str):
        return f"one string of {len(value)} characters"
    if isinstance(value, (list, tuple)):
        return f"a list of {len(value)}"
    return str(value) if is_absent(value) or isinstance(value, float) else f"one {type(value).__name__}"
