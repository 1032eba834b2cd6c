"""The tokeniser's tables, counted from a treebank."""

from __future__ import annotations

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from labdep_fast.syntax.training.treebank import Tree

# Kept in step with csrc/text/characters.hpp and csrc/parser/tokenizer.cpp.
_LETTER, _DIGIT, _UPPER, _LOWER, _SPACE, _IRREGULAR_CASE = 1, 2, 4, 8, 16, 32
_LONGEST_ENDING = 8
_TABLE_SIZE = 0x20000  # later planes hold ideographs, which count as letters

# Too rare in treebanks to be counted, and common in news.
_ABBREVIATIONS = "mr mrs ms dr prof gov sen rep col sgt capt ltd sr sra jan feb aug sept oct nov dec bzw ca nr mio mrd"


def character_table() -> NDArray[np.uint32]:
    return np.array([_character_entry(chr(code)) for code in range(_TABLE_SIZE)], np.uint32)


def _character_entry(character: str) -> int:
    category = unicodedata.category(character)
    if category == "Cs":
        return ord("?") << 8
    lower = character.lower()
    return ord(lower[0]) << 8 | (
        _LETTER * (category[0] in "LM" or category in ("Cf", "Nl"))
        | _DIGIT * (category in ("Nd", "No"))
        | _UPPER * (lower != character)
        | _LOWER * character.islower()
        | _SPACE * character.isspace()
        | _IRREGULAR_CASE * (len(lower) > 1 or character == "Σ")
    )


def table(rows: Iterable[tuple[str, str]]) -> bytes:
    return "\n".join(f"{key}\t{value}" for key, value in sorted(rows)).encode()


def token_tables(trees: Sequence[Tree]) -> tuple[dict[str, bytes], dict[str, bool]]:
    """The tables and switches of `Lexicon`'s tokeniser."""
    readings: defaultdict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
    joined: Counter[str] = Counter()
    parted: Counter[str] = Counter()
    has_spacing = not all(all(tree.spaces) for tree in trees)  # without it, any two words may have touched
    for tree in trees:
        for token, parts in tree.tokens:
            readings[token.lower()][tuple(map(str.lower, parts))] += 1
        lowered = [word.lower() for word in tree.words]
        joined.update(lowered)
        neighbours = zip(pairwise(lowered), tree.spaces, strict=False)
        parted.update(first + second for (first, second), gap in neighbours if not (gap and has_spacing))
    usual = {token: counts.most_common(1)[0][0] for token, counts in readings.items()}

    hyphenated = Counter(word[: word.index("-") + 1] for word in joined.elements() if _is_compound(word))
    split_hyphens = sum(count for pair, count in parted.items() if pair.endswith("-")) > hyphenated.total()
    prefixes = {word for word, count in joined.items() if word[-1] == "'" and word[:-1].isalpha() and count >= 3}
    prefixes |= {start for start, count in hyphenated.items() if count >= 2 and count > parted[start]}

    endings = _clitic_endings(usual, joined)
    tokens = {word + ".": "" for word in _ABBREVIATIONS.split()}
    for token, words in usual.items():
        clitic = next((endings[token[i:]] for i in range(len(token)) if token[i:] in endings), None)
        if len(words) > 1:
            # Treebanks also split typing mistakes ("jacks" for "Jack's"), which must not become rules.
            if token.isalpha() and words[-1] not in (clitic, "s") and readings[token][words] >= 2:
                tokens[token] = " ".join(words)
        elif token[-1] == "." and token[0].isalpha() and len(token) > 2:
            if joined[token] > max(parted[token], 1) and joined[token] * 4 > joined[token[:-1]]:
                tokens[token] = ""
        elif clitic and token.isalpha():
            tokens[token] = ""
    ordinals = sum(count for word, count in joined.items() if word[-1] == "." and word[:-1].isdigit())
    tables = {"tokens": tokens, "endings": endings, "prefixes": dict.fromkeys(prefixes, "")}
    switches = {"split_hyphens": split_hyphens, "ordinal_dots": ordinals * 100 > len(trees)}
    return {name: table(rows.items()) for name, rows in tables.items()}, switches


def _is_compound(word: str) -> bool:
    return "-" in word[1:-1] and word.replace("-", "").isalpha()


def _clitic_endings(usual: dict[str, tuple[str, ...]], words: Counter[str]) -> dict[str, str]:
    """Endings that nearly always hold a clitic ("n't", "-il", the "se" of "arse"), each with its clitic."""
    endings = {
        word: word
        for word, count in words.items()
        if count >= 3
        and 2 <= len(word) <= 6
        and (word[0] in "'-" or word == "n't")
        and word[1:].strip("'")[-1:].isalpha()
    }
    votes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for token, parts in usual.items():
        if token.isalpha():
            clitic = parts[-1] if len(parts) == 2 and token.endswith(parts[-1]) else ""
            for length in range(3, min(len(token), _LONGEST_ENDING)):
                votes[token[-length:]][clitic] += 1
    for ending, counts in votes.items():
        clitic, count = counts.most_common(1)[0]
        if 0 < len(clitic) < len(ending) - 1 and count >= 4 and count >= 0.85 * counts.total():
            endings[ending] = clitic
    return endings
