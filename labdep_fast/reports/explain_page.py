"""An explanation as one HTML page, with the layout of its dependency trees."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple
from unicodedata import bidirectional

from labdep_fast.diagnosis.error_tally import ALL
from labdep_fast.diagnosis.explanation import Alignment, Explanation, MarkedWord, QuotedError
from labdep_fast.learning.significance import ALPHA
from labdep_fast.reports.explain_text import counterparts, percent, system_labels
from labdep_fast.reports.marking import MOST_CHARS, abridged, shortened
from labdep_fast.reports.page import render_page
from labdep_fast.reports.terminal import display_width, visible

_ERRORS_MARKED = 50  # in one segment
_KANA = re.compile("[\u3041-\u30fa]")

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
    helpers = abridged, counterparts, direction, language, lay_out, of_kind, percent, shortened, wrong_features
    return render_page(
        "explain.html",
        explanation=explanation,
        labels=system_labels([system.system for system in explanation.systems]),
        rows=types,
        alpha=ALPHA,
        most_marked=_ERRORS_MARKED,
        **{helper.__name__: helper for helper in helpers},
    )


def of_kind(errors: Sequence[QuotedError], kind: str) -> list[QuotedError]:
    return [error for error in errors if kind in (ALL, error.severity, error.category)]


def direction(text: str) -> str:
    """Right to left where a third of the letters are. A browser goes by the first, which is often a Latin name's."""
    classes = Counter(map(bidirectional, text[:MOST_CHARS]))
    return "rtl" if 2 * (classes["R"] + classes["AL"]) > classes["L"] else "ltr"


def language(text: str) -> dict[str, str]:
    """The attribute without which a browser sets Japanese in a Chinese font, and reads any text as English."""
    return {"lang": "ja" if _KANA.search(text) else ""}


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
