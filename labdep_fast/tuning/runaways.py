"""Hypotheses over the length limit. One runaway sample must not end days of tuning or training, so it scores 0."""

from __future__ import annotations

import warnings
from collections.abc import Sequence

from labdep_fast.errors import LabdepWarning


def find_runaways(texts: Sequence[str], max_chars: int) -> list[int]:
    """The positions of the texts that are too long to score. If there are any, the caller is warned."""
    if not texts or max(map(len, texts)) <= max_chars:
        return []
    warnings.warn(f"a hypothesis of over {max_chars:,} characters was given a score of 0", LabdepWarning, stacklevel=3)
    return [index for index, text in enumerate(texts) if len(text) > max_chars]


def without_runaways(texts: Sequence[str], max_chars: int) -> list[str]:
    return [text if len(text) <= max_chars else "" for text in texts]
