"""The three kinds of change that cleaning makes. They are methods so that `spans` can keep a record of them."""

import re
from collections.abc import Callable, Iterable, Iterator
from unicodedata import combining, is_normalized, normalize

Replacement = str | Callable[[re.Match[str]], str]
Change = tuple[int, int, str]  # start, end, and what stands there instead

# Normalising takes time that grows with the square of a run of accents, so a long text goes cluster by cluster.
_LONG_TEXT = 5_000
_MOST_IN_CLUSTER = 32
_MAY_COMPOSE = re.compile(r"[\x00-\x7f]?[^\x00-\x7f]+")


class Rewriter:
    def replace(self, pattern: re.Pattern[str], replacement: Replacement, text: str) -> str:
        return pattern.sub(replacement, text)

    def squeeze(self, text: str) -> str:
        """Single spaces between words, and none around them."""
        return " ".join(text.split())

    def compose(self, text: str) -> str:
        """NFC."""
        if len(text) <= _LONG_TEXT:
            return normalize("NFC", text)
        return text if is_normalized("NFC", text) else apply_changes(text, compositions(text))


def apply_changes(text: str, changes: Iterable[Change]) -> str:
    pieces: list[str] = []
    position = 0
    for start, end, new in changes:
        pieces += text[position:start], new
        position = end
    return "".join([*pieces, text[position:]])


def compositions(text: str) -> Iterator[Change]:
    """The changes that NFC makes, each to one letter and its accents."""
    for run in _MAY_COMPOSE.finditer(text):
        if is_normalized("NFC", run[0]):
            continue
        start = run.start()
        for end in range(start + 1, run.end() + 1):
            cluster = text[start:end]
            if end == run.end() or not _joins(cluster, text[end]):
                if (composed := normalize("NFC", cluster)) != cluster:
                    yield start, end, composed
                start = end


def _joins(cluster: str, following: str) -> bool:
    if len(cluster) >= _MOST_IN_CLUSTER:
        return False
    if combining(normalize("NFD", following)[0]):
        return True
    # Korean letters, and the halves of some Indic vowels, compose although they are not accents.
    return normalize("NFC", cluster + following) != normalize("NFC", cluster) + normalize("NFC", following)


PLAIN = Rewriter()
