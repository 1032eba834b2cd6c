"""Other libraries list references by segment, where `Metric` takes streams."""

from __future__ import annotations

from itertools import zip_longest
from typing import Any

from labdep_fast.errors import InputError
from labdep_fast.metric.rows import segment_list
from labdep_fast.text.shapes import as_list


def reference_streams(references: Any, count: int) -> list[list[str | None]]:
    """From a reference, or a list of them, for each of `count` hypotheses."""
    cells = as_list(references, "references", "a reference, or a list of references, for each prediction")
    if len(cells) != count:
        raise InputError(f"{count} predictions need a reference, or a list of references, each; got {len(cells)}")
    lists = [[own] if isinstance(own, str) else segment_list(own, "references", absent_allowed=True) for own in cells]
    return [list(stream) for stream in zip_longest(*lists)]
