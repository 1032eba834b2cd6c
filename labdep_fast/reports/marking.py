"""Text cut at the edges of its errors, for any view that marks them in place."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

Span = tuple[int, int]

MOST_CHARS = 1500  # a long paragraph, which is shown whole
_MARKED_CHARS, _PLAIN_CHARS = 160, 60


class Piece(NamedTuple):
    text: str
    error: int | None  # the index of its span


def pieces(text: str, spans: Sequence[Span | None]) -> list[Piece]:
    """The whole text, in order. Where spans overlap, the one that is listed first has the characters."""
    placed = [(span, index) for index, span in enumerate(spans) if span]
    edges = sorted({0, len(text), *(edge for span, _ in placed for edge in span)})
    position = {edge: place for place, edge in enumerate(edges)}
    owners: list[int | None] = [None] * len(edges)
    for (start, end), index in reversed(placed):
        owners[position[start] : position[end]] = [index] * (position[end] - position[start])
    cuts = [place for place in range(len(edges)) if place in (0, len(edges) - 1) or owners[place] != owners[place - 1]]
    return [Piece(text[edges[first] : edges[last]], owners[first]) for first, last in pairwise(cuts)]


def abridged(text: str, spans: Sequence[Span | None]) -> list[Piece]:
    """`pieces`, which in a very long text lose their middles, so that every error still shows."""
    whole = pieces(text, spans)
    if len(text) <= MOST_CHARS:
        return whole
    most = MOST_CHARS // len(whole)
    return [
        Piece(shortened(part, max(most, _PLAIN_CHARS if error is None else _MARKED_CHARS)), error)
        for part, error in whole
    ]


def bracketed(parts: Iterable[Piece]) -> str:
    """Each error in brackets that texts hardly use, with its number."""
    return "".join([text if error is None else f"⟦{text}⟧{_superscript(error + 1)}" for text, error in parts])


def shortened(text: str, limit: int) -> str:
    """At most `limit` characters, from both ends."""
    return text if len(text) <= limit else f"{text[: limit // 2]}…{text[len(text) - (limit - 1) // 2 :]}"


_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def _superscript(number: int) -> str:
    return str(number).translate(_SUPERSCRIPTS)
