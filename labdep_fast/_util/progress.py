"""A progress bar that appears only on a terminal, and only once the work has proved long."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_DELAY_SECONDS = 1.0


class Progress:
    def __init__(self, total: int | None, enabled: bool, unit: str) -> None:
        self._total, self._enabled, self._unit = total, enabled, unit
        self._start = time.monotonic()
        self._done = 0
        self._bar: Any = None

    def update(self, count: int = 1) -> None:
        self._done += count
        if self._bar is not None:
            self._bar.update(count)
        elif self._enabled and time.monotonic() - self._start >= _DELAY_SECONDS:
            from tqdm import tqdm  # importing it takes longer than scoring a few hundred lines

            self._bar = tqdm(total=self._total, initial=self._done, unit=f" {self._unit}", leave=False)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


@contextmanager
def progress_bar(total: int | None, enabled: bool = True, unit: str = "segments") -> Iterator[Progress]:
    progress = Progress(total, enabled and sys.stderr is not None and sys.stderr.isatty(), unit)
    try:
        yield progress
    finally:
        progress.close()
