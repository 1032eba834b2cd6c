"""Runs a metric's chunks on a Dask cluster."""

from __future__ import annotations

import logging
import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from labdep_fast._util.parallel import results_in_order
from labdep_fast.errors import LabdepError, MissingExtraError

_CHUNKS_PER_TASK = 8  # a few tenths of a second, against the milliseconds that Dask spends on a task
_TASKS_PER_THREAD = 3
_CONNECT_SECONDS = 10


def map_on_cluster(
    work: Callable[[Any, Any], Any], metric: Any, chunks: Iterable[Any], scheduler: Any
) -> Iterator[Any]:
    """Yield `work(metric, chunk)` for each chunk, in order. `scheduler` is an address or a `distributed.Client`.

    A task carries its own text, so the scheduler can run it again when a worker dies. It travels as bytes, so
    that only workers load the metric.
    """
    try:
        import distributed
    except ImportError:
        raise MissingExtraError("--scheduler needs Dask: pip install 'labdep_fast[dask]'") from None

    chunks = iter(chunks)
    batches = iter(lambda: list(islice(chunks, _CHUNKS_PER_TASK)), [])
    with _connection(distributed, scheduler) as client:
        futures = (client.submit(_run_task, pickle.dumps((work, metric, batch)), pure=False) for batch in batches)
        try:
            # Asked afresh each time: workers from a batch queue arrive late.
            for results in results_in_order(futures, lambda: _TASKS_PER_THREAD * (sum(client.nthreads().values()) + 1)):
                yield from results
        except (distributed.KilledWorker, distributed.CancelledError, OSError) as error:
            raise LabdepError(f"the Dask cluster failed: {error}") from error
        except Exception as error:
            # A client without its scheduler fails in many ways, down to an AttributeError.
            if client.status == "running" or isinstance(error, LabdepError):
                raise
            raise LabdepError("the Dask cluster failed: the connection to its scheduler is lost") from error


@contextmanager
def _connection(distributed: Any, scheduler: Any) -> Iterator[Any]:
    if isinstance(scheduler, distributed.Client):
        yield scheduler
        return
    with _without_logged_tracebacks():
        try:
            client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise LabdepError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from error
        with client:
            yield client


@contextmanager
def _without_logged_tracebacks() -> Iterator[None]:
    """Dask logs each try at reconnecting with a traceback, and our error says the same in one line."""
    logger = logging.getLogger("distributed.client")

    def has_no_traceback(record: logging.LogRecord) -> bool:
        return not record.exc_info

    logger.addFilter(has_no_traceback)
    try:
        yield
    finally:
        logger.removeFilter(has_no_traceback)


def _run_task(task: bytes) -> list[Any]:
    work, metric, chunks = pickle.loads(task)
    return [work(metric, chunk) for chunk in chunks]
