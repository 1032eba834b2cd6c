"""A system's errors, summed by category and by their words, and tested against another system's."""

from __future__ import annotations

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from labdep_fast.diagnosis.explanation import ErrorDifference, WrongWords
from labdep_fast.learning.significance import ALPHA, TRIALS, holm, paired_randomization
from labdep_fast.matching.faults import CATEGORIES
from labdep_fast.metric.error_spans import SegmentErrors, quoted
from labdep_fast.text.cleaning import clean

ALL, MAJOR = "all", "major"
KINDS = (ALL, MAJOR, *CATEGORIES)
_COLUMNS = {kind: column for column, kind in enumerate(KINDS)}

_WORDS_KEPT, _COUNTERPARTS_KEPT, _LINES_KEPT = 30, 5, 5
_LONGEST_WORDS = 80  # characters; a longer error is a passage, which does not recur
_LITTLE_WORD = re.compile(r"[^\W\d\u3400-\u9fff]{1,3}|[\u3400-\u9fff]")  # two Han characters are a long word

_Key = tuple[str, str | None, str | None]  # category, and the output's words or else the reference's
_Occurrence = tuple[int, bool, float, str | None]  # line, whether it is major, points, the reference's words


class ErrorTally:
    """`counts`, `majors` and `points` are [segments, KINDS]."""

    def __init__(self, size: int) -> None:
        self.counts = np.zeros((size, len(KINDS)), np.int32)
        self.majors = np.zeros(len(KINDS), np.int64)
        self.points = np.zeros((size, len(KINDS)), np.float32)
        self._occurrences: defaultdict[_Key, list[_Occurrence]] = defaultdict(list)

    def add(self, start: int, segments: Sequence[SegmentErrors]) -> None:
        cells = []
        for line, errors in enumerate(segments, start):
            for category, severity, points, own, other in errors:
                is_major = severity == MAJOR
                cells.append((line, _COLUMNS[category], is_major, points))
                words, counterpart = quoted(errors.hypothesis, own), quoted(errors.reference, other)
                if len(words or counterpart or "") <= _LONGEST_WORDS:
                    words, counterpart = words and clean(words), counterpart and clean(counterpart)
                    key = category, words, None if words else counterpart
                    self._occurrences[key].append((line, is_major, points, counterpart))
        if cells:
            lines, categories, major, lost = map(np.array, zip(*cells, strict=True))
            self._count(lines, categories, major, lost)
            self._count(lines, np.full(len(lines), _COLUMNS[ALL]), major, lost)
            self._count(lines[major], np.full(major.sum(), _COLUMNS[MAJOR]), major[major], lost[major])

    def wrong_words(self, kind: str) -> list[WrongWords]:
        """The most frequent, and among equals the costliest."""
        ranked = heapq.nlargest(
            _WORDS_KEPT, self._of_kind(kind), lambda item: (len(item[1]), sum(each[2] for each in item[1]))
        )
        return [
            WrongWords(
                category,
                words,
                Counter(counterpart for *_, counterpart in found).most_common(_COUNTERPARTS_KEPT),
                len(found),
                list(islice(dict.fromkeys(line + 1 for line, *_ in found), _LINES_KEPT)),
            )
            for (category, words, _), found in ranked
        ]

    def _of_kind(self, kind: str) -> Iterator[tuple[_Key, list[_Occurrence]]]:
        for key, found in self._occurrences.items():
            category, words, missing = key
            if category == "mistranslation" and _is_rewording(words, found):
                continue
            # Commas and full stops would fill the list of all words.
            is_punctuation = category == "form" and not any(map(str.isalnum, words or missing or ""))
            if kind == category or (kind == ALL and not is_punctuation):
                yield key, found
            elif kind == MAJOR and (major := [each for each in found if each[1]]):
                yield key, major

    def _count(self, lines: NDArray, columns: NDArray, major: NDArray, points: NDArray) -> None:
        np.add.at(self.counts, (lines, columns), 1)
        np.add.at(self.points, (lines, columns), points)
        np.add.at(self.majors, columns, major)


def _is_rewording(words: str | None, found: Sequence[_Occurrence]) -> bool:
    """Common words change whenever a phrase does. One is a fault only if it keeps standing for one word."""
    if not words or len(found) < 3:
        return False
    commonest = max(Counter(counterpart for *_, counterpart in found if counterpart).values(), default=0)
    if _LITTLE_WORD.fullmatch(words):
        return 2 * commonest < len(found)
    return commonest <= 1 + len(found) // 10 and 2 * sum(major for _, major, *_ in found) < len(found)


def kinds_found(tallies: Sequence[ErrorTally]) -> list[str]:
    """All errors, the major ones, and then each category that occurs, the costliest first."""
    points = sum((tally.points.sum(0) for tally in tallies), np.zeros(len(KINDS)))
    categories = sorted(CATEGORIES, key=lambda category: -points[_COLUMNS[category]])
    return [ALL, MAJOR, *(category for category in categories if points[_COLUMNS[category]])]


def per_thousand(count: int, words: int) -> float:
    return 1000 * count / max(words, 1)


def error_differences(
    baseline: ErrorTally, others: Sequence[ErrorTally], kinds: Sequence[str], words: int
) -> list[dict[str, ErrorDifference]]:
    """Each other system against the baseline. Errors cluster in segments, so it is segments that the test swaps."""
    columns = [_COLUMNS[kind] for kind in kinds]
    # With fewer trials, not even the smallest p-value that they can give would survive the correction.
    trials = max(TRIALS, 100 * len(others) * len(kinds))
    p_values = [
        paired_randomization(baseline.counts[:, column], other.counts[:, column], trials=trials)
        for other in others
        for column in columns
    ]
    corrected = holm(p_values).reshape(len(others), len(kinds)).tolist()
    return [
        {
            kind: ErrorDifference(kind, per_thousand(gap, words), p_value, p_value < ALPHA)
            for kind, gap, p_value in zip(
                kinds, (other.counts - baseline.counts).sum(0)[columns].tolist(), row, strict=True
            )
        }
        for other, row in zip(others, corrected, strict=True)
    ]
