"""Positions in cleaned text, traced back to the text that the caller gave."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from unicodedata import is_normalized

from labdep_fast.text.cleaning import rewrite
from labdep_fast.text.rewriting import Change, Replacement, Rewriter, apply_changes, compositions

Span = tuple[int, int]

_UNEVEN_SPACE = re.compile(r"^\s+|\s{2,}|[^\S ]|\s\Z")


def original_spans(text: str, spans: Iterable[Span]) -> list[Span]:
    """For each (start, end) in `clean(text)`, the shortest span of `text` that holds all it came from.

    This takes one pass over the text, so ask for all of a text's spans at once.
    """
    recorder = _Recorder()
    rewrite(text, recorder)
    traced = list(spans)
    for step in reversed(recorder.steps):
        traced = [step.before(start, end) for start, end in traced]
    return traced


class _Step:
    """Where each change of one pass stood before it, and stands after it."""

    def __init__(self, changes: list[Change]) -> None:
        self._old = [(start, end) for start, end, _ in changes]
        self._starts: list[int] = []
        self._ends: list[int] = []
        growth = 0
        for start, end, new in changes:
            self._starts.append(start + growth)
            growth += len(new) - (end - start)
            self._ends.append(end + growth)

    def before(self, start: int, end: int) -> Span:
        old_start, old_end = start, end
        if (last := bisect_right(self._starts, start) - 1) >= 0:
            past = start - self._ends[last]
            old_start = self._old[last][0] if past < 0 else self._old[last][1] + past
        if (last := bisect_left(self._starts, end) - 1) >= 0:
            old_end = self._old[last][1] + max(end - self._ends[last], 0)
        return old_start, old_end if end > start else old_start


class _Recorder(Rewriter):
    def __init__(self) -> None:
        self.steps: list[_Step] = []

    def replace(self, pattern: re.Pattern[str], replacement: Replacement, text: str) -> str:
        found = ((m, replacement if isinstance(replacement, str) else replacement(m)) for m in pattern.finditer(text))
        return self._apply(text, [(*match.span(), new) for match, new in found if new != match[0]])

    def squeeze(self, text: str) -> str:
        return self.replace(_UNEVEN_SPACE, lambda match: " " * (0 < match.start() < match.end() < len(text)), text)

    def compose(self, text: str) -> str:
        return text if is_normalized("NFC", text) else self._apply(text, list(compositions(text)))

    def _apply(self, text: str, changes: list[Change]) -> str:
        if not changes:
            return text
        self.steps.append(_Step(changes))
        return apply_changes(text, changes)
