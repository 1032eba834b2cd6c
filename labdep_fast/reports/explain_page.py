"""An explanation as one HTML page, with the layout of its dependency trees."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from labdep_fast.diagnosis.alignment import Alignment, MarkedWord
from labdep_fast.diagnosis.explanation import Explanation
from labdep_fast.reports.explain_text import percent, shortened
from labdep_fast.reports.page import render_page
from labdep_fast.reports.terminal import display_width, visible

WORDS_DRAWN = 100
_CHARS_DRAWN = 24

# In pixels. Words and labels are set in a monospaced font, whose widths are known without measuring.
_WORD_CHAR, _LABEL_CHAR, _GAP, _LEVEL = 8, 6, 12, 19


class PlacedWord(NamedTuple):
    word: MarkedWord
    text: str
    x: int


class PlacedArc(NamedTuple):
    word: MarkedWord
    label: str
    head_lemma: str
    start: int  # the x of the head's end
    end: int  # the x of the word's own end
    height: int


class Tree(NamedTuple):
    words: list[PlacedWord]
    arcs: list[PlacedArc]
    width: int
    height: int
    left_out: int  # words past those that are drawn


def explanation_page(explanation: Explanation, *, types: int = 12) -> str:
    """Tables open with `types` rows, and fold the rest away."""
    helpers = {"lay_out": lay_out, "percent": percent, "shortened": shortened}
    return render_page("explain.html", explanation=explanation, rows=types, wrong_features=wrong_features, **helpers)


def lay_out(words: Sequence[MarkedWord]) -> Tree:
    """Words stand in a row, and each arc runs one level above the shorter ones that it overlaps."""
    drawn = words[:WORDS_DRAWN]
    placed, labels, width = [], [], 0
    for word in drawn:
        text, label = (shortened(visible(part), _CHARS_DRAWN) for part in (word.form, word.relation))
        room = max(_WORD_CHAR * display_width(text), _LABEL_CHAR * display_width(label) if word.mark else 0) + _GAP
        placed.append(PlacedWord(word, text, width + room // 2))
        labels.append(label)
        width += room

    spans = {index: word.head for index, word in enumerate(drawn) if word.mark and word.head < len(drawn)}
    levels = [0] * len(drawn)  # the highest arc so far over the gap after each word
    arcs = []
    for index in sorted((index for index in spans if spans[index] >= 0), key=lambda index: abs(index - spans[index])):
        head = spans[index]
        low, high = sorted((index, head))
        level = max(levels[low:high]) + 1
        levels[low:high] = [level] * (high - low)
        # Leaving the head off centre keeps the arc clear of the one that arrives there.
        start = placed[head].x + (6 if index > head else -6)
        arcs.append(PlacedArc(drawn[index], labels[index], drawn[head].lemma, start, placed[index].x, level * _LEVEL))
    for index in (index for index in spans if spans[index] < 0):
        level = max(levels[max(index - 1, 0) : index + 1]) + 1
        word, _, x = placed[index]
        arcs.append(PlacedArc(word, labels[index], word.lemma, x, x, level * _LEVEL))
    return Tree(placed, arcs, width, max((arc.height for arc in arcs), default=0), len(words) - len(drawn))


def wrong_features(alignment: Alignment) -> list[str]:
    """The reference's unmatched features on lemmas that the output has: the right word in the wrong form."""
    lemmas = {word.lemma for word in alignment.hypothesis}
    words = [word for word in alignment.reference[:WORDS_DRAWN] if word.missed_features and word.lemma in lemmas]
    return [f"{shortened(word.form, _CHARS_DRAWN)} ({', '.join(word.missed_features)})" for word in words]
