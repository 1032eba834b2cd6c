"""Shared by all benchmarks: the data folder, timing in CPU seconds, and comparison with a peer in the same run."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from workloads import judged_rows

from labdep_fast.syntax.reading import stream_aligned

_REPORT = []
# fastChrF's idle threads would spin, and that time would count against it.
os.environ.setdefault("RAYON_NUM_THREADS", "1")


def pytest_addoption(parser):
    parser.addoption("--data", type=Path, help="folder with judgements/, parallel/, treebanks/ and nbest/")
    parser.addoption("--reference", type=Path, help="your own reference file, in place of the one from --data")
    parser.addoption("--hypothesis", type=Path, help="your own system output, with as many lines as --reference")
    parser.addoption("--rows", type=int, help="score only the first so many rows, for a quick look")
    parser.addoption("--rounds", type=int, default=3, help="timed runs of each side; the fastest counts")
    parser.addoption("--large", action="store_true", help="also run the benchmarks that take minutes")


def pytest_configure(config):
    config.addinivalue_line("markers", "large: takes minutes, and runs only with --large")


def pytest_runtest_setup(item):
    if item.get_closest_marker("large") and not item.config.getoption("--large"):
        pytest.skip("needs --large")


def pytest_terminal_summary(terminalreporter):
    if _REPORT:
        terminalreporter.section("figures")
        terminalreporter.write_line("\n".join(_REPORT))


def cpu_seconds():
    """CPU time of this process and of the children it has waited for."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


@pytest.fixture(scope="session")
def data(request):
    return request.config.getoption("--data") or pytest.skip("needs --data DIR")


@pytest.fixture
def report(request, benchmark):
    """`report(peak_mb=120)` prints figures at the end of the run and keeps them in --benchmark-json."""

    def add(**figures):
        benchmark.extra_info.update(figures)
        shown = (
            f"{name}={value:,.2f}" if isinstance(value, float) else f"{name}={value}" for name, value in figures.items()
        )
        _REPORT.append(f"{request.node.name}: {'  '.join(shown)}")

    return add


@pytest.fixture
def race(request, benchmark, report):
    """`race(ours, peer, items=N)` times two calls in turn and returns how many times as fast ours is.

    `setup` and `peer_setup` run untimed before each round, and what they return is passed to the call:
    a new Metric, say, so that no round meets a warm cache. A result that is a number is shown as a check.
    """

    def run(ours, peer, *, items, setup=None, peer_setup=None, rounds=None, clock=cpu_seconds):
        seconds = {"ours": [], "peer": []}
        results = {}

        def timed(side, call, *prepared):
            start = clock()
            results[side] = call(*prepared)
            seconds[side].append(clock() - start)

        def peer_round_then_setup():
            timed("peer", peer, *([peer_setup()] if peer_setup else []))
            return ("ours", ours, *([setup()] if setup else [])), {}

        benchmark.pedantic(timed, setup=peer_round_then_setup, rounds=rounds or request.config.getoption("--rounds"))
        ratio = min(seconds["peer"]) / min(seconds["ours"])
        rates = {f"{side}_per_second": items / min(times) for side, times in seconds.items()}
        checks = {f"{side}_result": result for side, result in results.items() if isinstance(result, float)}
        report(ratio=ratio, items=items, **rates, **checks)
        return ratio

    return run


@pytest.fixture
def measure(benchmark, report):
    """Runs a command once, reports its rate and peak memory, and returns (CPU seconds, peak MB)."""

    def run(command, items):
        def wait():
            # Linux starts a child's peak at its parent's size, so a small process stands between.
            script = (
                "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
                "used = resource.getrusage(resource.RUSAGE_CHILDREN);"
                "print(used.ru_utime + used.ru_stime, used.ru_maxrss)"
            )
            return map(float, subprocess.check_output([sys.executable, "-c", script, *command]).split())

        seconds, peak_kb = benchmark.pedantic(wait)
        report(items=items, per_second=items / seconds, peak_mb=peak_kb / 1024)
        return seconds, peak_kb / 1024

    return run


@pytest.fixture(scope="session")
def rows(request):
    """(hypothesis, reference) pairs: the user's own files, or else WMT22 Chinese-English."""
    hypothesis, reference = (request.config.getoption(name) for name in ("--hypothesis", "--reference"))
    if hypothesis and reference:
        pairs = list(stream_aligned([hypothesis, reference]))
    elif hypothesis or reference:
        raise pytest.UsageError("--hypothesis and --reference go together")
    else:
        pairs = judged_rows(request.getfixturevalue("data"), "dev/wmt22-mqm/zh-en")
    return pairs[: request.config.getoption("--rows")]
