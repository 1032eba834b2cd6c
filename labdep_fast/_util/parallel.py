"""Threads that live for one call, so that none outlives it and a fork finds none."""

from __future__ import annotations

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Files that hold a container's CPU quota and its period, under cgroups 2 and 1.
_QUOTA_FILES = (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"])

_worker = threading.local()


def raise_if_interrupted() -> None:
    """Signals reach only the main thread, so long compiled work on the others calls this to learn of Ctrl-C."""
    if hasattr(_worker, "interrupted") and _worker.interrupted.is_set():
        raise KeyboardInterrupt


def available_cores(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """The cores that this process may use, given its CPU affinity and its container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for names in _QUOTA_FILES:
        with suppress(OSError, ValueError):  # no such file, or "max"
            quota, period = (int(value) for name in names for value in (cgroup / name).read_text().split())
            if quota > 0:
                cores = min(cores, math.ceil(quota / period))
    return cores


def chunked(items: Iterable[Item], size: Callable[[Item], int], *, most: int, budget: int) -> Iterator[list[Item]]:
    """Yield lists that end at `most` items, or as soon as their sizes add up to `budget`."""
    chunk: list[Item] = []
    total = 0
    for item in items:
        chunk.append(item)
        total += size(item)
        if total >= budget or len(chunk) == most:
            yield chunk
            chunk, total = [], 0
    if chunk:
        yield chunk


def map_in_threads(function: Callable[[Item], Result], items: Iterable[Item], jobs: int) -> Iterator[Result]:
    """Like `map`, reading only a few items ahead. One job, or one item, runs on the caller's thread.

    The threads are joined, except after Ctrl-C: then each ends by itself, at its next check or with its item.
    """
    items = iter(items)
    first = list(islice(items, 2)) if jobs > 1 else []
    if len(first) < 2:
        yield from map(function, chain(first, items))
        return
    from concurrent.futures import ThreadPoolExecutor

    interrupted = threading.Event()
    pool = ThreadPoolExecutor(jobs, "labdep", initializer=setattr, initargs=(_worker, "interrupted", interrupted))
    try:
        yield from results_in_order((pool.submit(function, item) for item in chain(first, items)), lambda: 3 * jobs)
    except KeyboardInterrupt:
        interrupted.set()
        raise
    finally:
        pool.shutdown(wait=not interrupted.is_set(), cancel_futures=True)


def results_in_order(futures: Iterable[Any], ahead: Callable[[], int]) -> Iterator[Any]:
    """Yield the results of futures that are made on demand, with at most `ahead()` of them unread."""
    pending: deque[Any] = deque()
    try:
        for future in futures:
            pending.append(future)
            while len(pending) >= ahead():
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()
