"""Real rows to time, and ways to make more of them."""

import random
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from labdep_fast import Metric
from labdep_fast.text.lines import read_lines


def wmt22_rows(data: Path) -> list[tuple[str, str]]:
    """(hypothesis, reference) for each row of WMT22 Chinese-English MQM, where every system shares a reference."""
    header, *rows = (line.split("\t") for line in read_lines(data / "judgements/dev/wmt22-mqm/zh-en.tsv.gz"))
    hypothesis, reference = header.index("hypothesis"), header.index("reference")
    return [(row[hypothesis], row[reference]) for row in rows]


def by_reference(rows: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """The distinct hypotheses of each reference."""
    groups: dict[str, list[str]] = {}
    for hypothesis, reference in dict.fromkeys(rows):
        groups.setdefault(reference, []).append(hypothesis)
    return groups


def one_per_reference(rows: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    """One system's worth of rows, in which no reference repeats."""
    rng = random.Random(0)
    return [(rng.choice(hypotheses), reference) for reference, hypotheses in by_reference(rows).items()]


def distinct_lines(lines: Sequence[str], count: int) -> Iterator[str]:
    """Yield `count` different lines: the given ones over and over, each with a number in place of one word."""
    rng = random.Random(0)
    for number in range(count):
        words = lines[number % len(lines)].split() or [""]
        words[rng.randrange(len(words))] = str(number)
        yield " ".join(words)


def fresh_metric(model: str, jobs: int = 1, **settings: Any) -> Metric:
    """Loaded and ready, with nothing of a workload in its cache."""
    metric = Metric(model, jobs=jobs, **settings)
    metric.sentence_score("The parser is loaded.", ["The parser is ready."])
    return metric
