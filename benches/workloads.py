"""Real rows to time, and ways to make more of them."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from labdep_fast import Metric
from labdep_fast.text.lines import read_lines


def judged_rows(data: Path, name: str) -> list[tuple[str, str]]:
    """(hypothesis, reference) for each row of a judgement file, where every system shares a reference."""
    header, *rows = (line.split("\t") for line in read_lines(data / f"judgements/{name}.tsv.gz"))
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


def all_different(rows: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    """The rows whose strings occur nowhere else, and differ from each other."""
    rows = list(rows)
    counts = Counter(chain.from_iterable(rows))
    return [row for row in rows if counts[row[0]] == counts[row[1]] == 1]


def paragraphs(rows: Sequence[tuple[str, str]], lines: int = 6) -> list[tuple[str, ...]]:
    return [tuple(map(" ".join, zip(*rows[n : n + lines], strict=True))) for n in range(0, len(rows), lines)]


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
