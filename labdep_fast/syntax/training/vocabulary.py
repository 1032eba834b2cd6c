"""The word pieces that a parser has embeddings for, and what pretrained models know of each."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain

import torch
from torch import Tensor

from labdep_fast._util.shrinking import principal_directions

_UNKNOWN = "\ufffd"
_LONGEST_PIECE = 24  # bytes; kept in step with csrc/parser/lexicon.cpp
_PRIOR_WIDTH = 512


def choose_pieces(sentences: Sequence[Sequence[str]], pretrained: Iterable[tuple[str, bool]], size: int) -> list[str]:
    """Lower-case pieces, those that continue a word marked by a leading space.

    Characters, frequent words and frequent endings come first. Pretrained pieces in the same alphabet fill the rest.
    """
    words = Counter(map(str.lower, chain.from_iterable(sentences)))
    characters = Counter("".join(words))
    alphabet = {character for character, count in characters.items() if count >= 3}
    parts: Counter[str] = Counter()
    for word in words:
        if word.isalpha():
            parts.update(word[:end] for end in range(3, min(len(word), 9)))
            parts.update(" " + word[start:] for start in range(max(2, len(word) - 8), len(word) - 1))
    known = [
        text.lower() if starts else " " + text.lower()
        for text, starts in pretrained
        if text.isalpha() and alphabet.issuperset(text.lower())
    ]
    frequent = [word for word, count in words.most_common(size * 6 // 10) if count >= 3]
    common_parts = [part for part, count in parts.most_common(size // 10 if known else size) if count >= 5]
    singles = [mark + character for character in sorted(alphabet) for mark in ("", " ")]
    pieces = dict.fromkeys(chain([_UNKNOWN], singles, frequent, common_parts, known))
    return [piece for piece in pieces if len(piece.encode()) <= _LONGEST_PIECE][:size]


def priors(embeddings: Sequence[Tensor]) -> Tensor:
    """Several models' embeddings of each piece as one shorter row, with each model given the same say."""
    joined = torch.cat([torch.nn.functional.normalize(table - table.mean(0)) for table in embeddings], 1)
    reduced = joined @ principal_directions(joined, _PRIOR_WIDTH)
    return reduced / reduced.std() * 0.7
