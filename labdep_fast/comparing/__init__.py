"""Several systems side by side: ranks, intervals, tests, clusters, breakdowns and a gate."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from labdep_fast.comparing.comparison import Comparison, compare
    from labdep_fast.comparing.sacre import SacreMetric

__all__ = ["Comparison", "SacreMetric", "compare"]

# Imported on first use, since `labdep score` needs only a corner of this package.
_MODULES = {"Comparison": "comparison", "SacreMetric": "sacre", "compare": "comparison"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
