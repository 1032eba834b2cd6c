"""A fast machine-translation metric over labelled dependencies."""

import importlib
from typing import TYPE_CHECKING, Any

from labdep_fast._version import __version__
from labdep_fast.errors import InputError, LabdepError, LabdepWarning

if TYPE_CHECKING:
    from labdep_fast.metric import Metric
    from labdep_fast.metric.error_spans import ErrorSpan, SegmentErrors
    from labdep_fast.metric.score import Score
    from labdep_fast.syntax.reading import read_segments
    from labdep_fast.syntax.segment import ParsedSegment

__all__ = [
    "ErrorSpan",
    "InputError",
    "LabdepError",
    "LabdepWarning",
    "Metric",
    "ParsedSegment",
    "Score",
    "SegmentErrors",
    "__version__",
    "read_segments",
]

# Imported on first use, so that `labdep --help` does not wait for NumPy.
_MODULES = {
    "ErrorSpan": "metric.error_spans",
    "Metric": "metric",
    "ParsedSegment": "syntax.segment",
    "Score": "metric.score",
    "SegmentErrors": "metric.error_spans",
    "read_segments": "syntax.reading",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_MODULES})
