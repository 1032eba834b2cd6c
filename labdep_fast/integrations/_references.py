"""Other libraries list references by segment, where `Metric` takes streams."""

from __future__ import annotations

from itertools import zip_longest
from typing import Any

from labdep_fast.errors import InputError
from labdep_fast.metric.rows import segment_list


def reference_streams(references: Any, count: int) -> list[list[str | None]]:
    """From a reference, or a list of them, for each of `count` hypotheses."""
    if isinstance(references, str) or len(references) != count:
        got = "one string" if isinstance(references, str) else len(references)
        raise InputError(f"{count} predictions need a reference, or a list of references, each; got {got}")
    lists = [
        [own] if isinstance(own, str) else segment_list(own, "references", absent_allowed=True) for own in references
    ]
    return [list(stream) for stream in zip_longest(*lists)]
