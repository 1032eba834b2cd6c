import itertools
import os
import sys
import threading

import pytest

from labdep_fast._util import progress
from labdep_fast._util.parallel import available_cores, chunked, map_in_threads, raise_if_interrupted


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({}, 8),
        ({"cpu.max": "max 100000"}, 8),
        ({"cpu.max": "250000 100000"}, 3),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 8),
        ({"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"}, 1),
    ],
)
def test_cores_respect_affinity_and_quota(tmp_path, monkeypatch, files, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)), raising=False)
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text + "\n")
    assert available_cores(tmp_path) == cores


def test_chunks_end_at_either_limit():
    assert list(chunked([1, 1, 1, 9, 2, 3, 1], int, most=3, budget=5)) == [[1, 1, 1], [9], [2, 3], [1]]


def test_results_come_in_order_and_little_is_read_ahead():
    source = itertools.count()
    results = map_in_threads(str, source, 3)
    assert list(itertools.islice(results, 50)) == list(map(str, range(50)))
    results.close()
    assert next(source) < 60


@pytest.mark.parametrize(("items", "jobs"), [(5, 1), (1, 4)])
def test_small_jobs_stay_on_the_calling_thread(items, jobs):
    assert set(map_in_threads(lambda _: threading.get_ident(), range(items), jobs)) == {threading.get_ident()}


def test_an_error_gets_through_and_leaves_no_thread():
    before = set(threading.enumerate())
    with pytest.raises(ZeroDivisionError):
        list(map_in_threads(lambda n: 1 / (n - 7), itertools.count(), 2))
    assert set(threading.enumerate()) <= before


def test_ctrl_c_does_not_wait_for_running_calls():
    started, released, finished = threading.Event(), threading.Event(), []

    def work(item):
        started.set()
        released.wait(60)
        finished.append(item)

    def interrupted():
        yield from range(3)
        started.wait(60)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        list(map_in_threads(work, interrupted(), 2))
    assert not finished
    released.set()


@pytest.mark.parametrize(("terminal", "delay", "shown"), [(True, 0, True), (True, 60, False), (False, 0, False)])
def test_the_bar_shows_only_for_long_work_on_a_terminal(capsys, monkeypatch, terminal, delay, shown):
    monkeypatch.setattr(progress, "_DELAY_SECONDS", delay)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    with progress.progress_bar(10) as bar:
        bar.update(4)
    assert ("4/10" in capsys.readouterr().err) == shown


def test_busy_threads_learn_of_an_interrupt():
    started, stopped = threading.Event(), threading.Event()

    def work(item):
        started.set()
        with pytest.raises(KeyboardInterrupt):
            for _ in range(3000):
                raise_if_interrupted()
                stopped.wait(0.01)
        stopped.set()

    def items():
        yield from (1, 2)
        started.wait()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        list(map_in_threads(work, items(), 2))
    assert stopped.wait(30)
    raise_if_interrupted()  # the caller's thread goes on
