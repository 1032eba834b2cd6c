"""What the splitter knows about each character. It is stored with the encoder, so a newer Unicode changes no score."""

from __future__ import annotations

import unicodedata
from enum import IntEnum
from functools import cache

import numpy as np
from numpy.typing import NDArray

from labdep_fast.encoder.vocabulary import TABLE_CHARACTERS

LONGEST_PIECE = 31

# Ways of writing one sign that no reader would call an error of translation.
_SAME_SIGNS = {
    '"': "«»‹›„“”‟「」『』〝〞《》〈〉",
    "'": "‘’‚‛`´ʼ′",
    "-": "‐‑‒–—―−",
    ".": "。｡٫",
    ",": "、､،٬",
    "·": "・•･‧",
}
_FOLDED_SIGNS = {sign: plain for plain, signs in _SAME_SIGNS.items() for sign in signs} | {"İ": "i", "ς": "σ"}
_UNSPACED = ("CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN", "YI ")
_WEIGHTS = {"CJK": 3, "IDEOGRAPHIC": 3, "HIRAGANA": 2, "KATAKANA": 2, "HANGUL": 2, "ETHIOPIC": 2}


class Class(IntEnum):
    """As in csrc/encoder/vocabulary.hpp."""

    SPACE = 0
    LETTER = 1
    UNSPACED = 2
    DIGIT = 3
    SIGN = 4
    MARK = 5


@cache
def fold_character(character: str) -> str:
    if unicodedata.category(character) == "Nd":
        return str(unicodedata.digit(character))
    # Superscripts and fractions keep their form: x² is not x2.
    if unicodedata.category(character) != "No" and len(plain := unicodedata.normalize("NFKC", character)) == 1:
        character = plain
    character = _FOLDED_SIGNS.get(character, character)
    return lower if len(lower := character.lower()) == 1 else character


def fold(text: str) -> str:
    """Text as the encoder compares it, character for character."""
    return "".join(map(fold_character, text))


@cache
def character_class(character: str) -> Class:
    folded = fold_character(character)
    category = unicodedata.category(folded)
    if folded.isspace() or category in ("Cc", "Zs"):
        return Class.SPACE
    if category[0] == "M" or category == "Cf":
        return Class.MARK
    if category == "Nd":
        return Class.DIGIT
    if category[0] == "L" or folded == "〇":
        return Class.UNSPACED if unicodedata.name(folded, "").startswith(_UNSPACED) else Class.LETTER
    return Class.SIGN


def character_table(longest: dict[str, int]) -> NDArray[np.uint32]:
    """`longest` gives, for a folded character, the length of the longest piece that starts with it."""

    def packed(character: str) -> int:
        folded = fold_character(character)
        weight = _WEIGHTS.get(unicodedata.name(folded, "?").replace("-", " ").split()[0], 1)
        flags = character_class(character) | character.isupper() << 3 | weight << 4 | longest.get(folded, 1) << 6
        return ord(folded) | flags << 21

    return np.array([packed(chr(code)) for code in range(TABLE_CHARACTERS)], np.uint32)
