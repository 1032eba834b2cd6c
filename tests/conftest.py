import os
import re
import resource
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from labdep_fast.cli import main
from labdep_fast.errors import InputError

FUZZ_EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 5000))
PROPERTY_TEST_BYTES = 2 << 30

# Seeded, so that CI never fails by chance. `--hypothesis-profile fuzz` searches for longer, and afresh each time.
settings.register_profile("fuzz", deadline=None, max_examples=FUZZ_EXAMPLES, suppress_health_check=list(HealthCheck))
settings.register_profile("seeded", settings.get_profile("fuzz"), max_examples=60, derandomize=True, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--refresh-docs", action="store_true", help="Rewrite the figures that the docs' examples show.")
    parser.addoption("--refresh-pinned", action="store_true", help="Rewrite the default model's pinned scores.")


@pytest.fixture(autouse=True)
def memory_cap(request):
    """A property test that makes compiled code allocate without end gets a MemoryError, and spares the machine."""
    limits = resource.getrlimit(resource.RLIMIT_DATA)
    if (
        request.node.get_closest_marker("hypothesis")
        and sys.platform == "linux"
        and limits[0] == resource.RLIM_INFINITY
    ):
        in_use = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_DATA, (in_use + PROPERTY_TEST_BYTES, limits[1]))
    yield
    resource.setrlimit(resource.RLIMIT_DATA, limits)


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parent.parent / "examples"


@pytest.fixture(scope="session")
def corpus(examples):
    """(hypotheses, references): 600 distinct rows made of the example sentences, which is several chunks."""
    references, *systems = (
        (examples / name).read_text().splitlines() for name in ("reference.txt", "system-a.txt", "system-b.txt")
    )
    pairs = [pair for system in systems for pair in zip(system, references, strict=True)]
    rows = [
        (f"On day {day}, {hypothesis}", f"On day {day // 2}, {reference}")
        for day in range(25)
        for hypothesis, reference in pairs
    ]
    return [hypothesis for hypothesis, _ in rows], [reference for _, reference in rows]


@pytest.fixture(scope="session")
def labdep():
    """Run the command line in this process, check its exit status, and return `.stdout` and `.stderr`."""

    def run(*args, stdin=None, status=0):
        result = CliRunner().invoke(main, [str(arg) for arg in args], input=stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture(scope="session")
def refused(labdep):
    """Run a command that must fail with one line and no results, and return that line."""

    def run(*args, stdin=None, status=1):
        result = labdep(*args, stdin=stdin, status=status)
        assert result.stdout == ""
        [line] = [line for line in result.stderr.splitlines() if not line.startswith("labdep: warning:")]
        return line

    return run


@pytest.fixture
def unless_refused():
    """`with unless_refused():` lets a fuzzed example be refused. The test fails if too few reach the block's end."""
    reached = []

    @contextmanager
    def block(message="", error=InputError):
        try:
            yield
        except error as refusal:
            assert re.search(message, str(refusal))
            reached.append(False)
        else:
            reached.append(True)

    yield block
    print(f"{sum(reached)} of {len(reached)} examples were not refused")
    assert sum(reached) >= len(reached) / 5


def pytest_make_parametrize_id(val, argname):
    """Parallel workers must find the same names, and compressed bytes hold the time."""
    return argname if isinstance(val, bytes) else None
