"""Packs the tables that errors of meaning are found with. csrc/meaning/lexicon.hpp reads them."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Sequence
from enum import IntEnum, IntFlag
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from labdep_fast.encoder.characters import Class, character_class, fold
from labdep_fast.encoder.vocabulary import piece_hash

NEGATING_AFFIX = 0xFFFF
NAMED_KIND_SHIFT = 13  # two named things conflict only if they are of one kind

_MAGIC = b"LDMEAN01"
_ANY_LANGUAGE = 63
_KEY_SHIFT = 28
_LOAD = 0.8
_EMPTY = 2**64 - 1


class Mark(IntEnum):
    """As in csrc/meaning/lexicon.hpp."""

    OPENING = 0
    NEUTRAL = 1
    COMMON = 2
    NUMERAL = 3
    SCALE = 4
    NUMBER_PART = 5
    UNIT = 6
    MONTH = 7
    NAMED = 8
    NEGATION = 9
    PERSON = 10
    SENSE = 11
    AFFIX = 12
    ROLE = 13
    HOME = 14


class Part(IntFlag):
    """As in csrc/meaning/terms.hpp."""

    JOINER = 1
    LINKER = 2
    DASH = 4
    COLON = 8
    APOSTROPHE = 16
    POINT = 32
    MINUS = 64
    SUFFIX = 128
    PRECEDES = 256
    HALF_PAST = 512
    HALF_TO = 1024
    UP_TO = 2048
    COMMA = 4096
    DOT = 8192


class Role(IntEnum):
    """As in csrc/meaning/marks.hpp. Each of the last three starts a range."""

    COORDINATOR = 1
    PASSIVE = 2
    COPULA = 3
    ARTICLES = 4
    PREPOSITIONS = 32
    POSTPOSITIONS = 160


class Entry(NamedTuple):
    phrase: str
    language: str | None  # None for every language
    mark: Mark
    value: int = 0
    weak: bool = False  # it answers a mark of the other side, but raises no conflict
    stem: bool = False  # it counts inside a word too, in scripts that are read letter by letter


class Unit(NamedTuple):
    dimension: int
    size: float = 0  # in the dimension's base unit, or 0 where no fixed rate converts it
    zero: float = 0
    system: int = 0
    general: bool = False


def numeral_code(value: float) -> int:
    """A value as three digits under a power of ten."""
    digits, power = round(value * 100), 0
    while digits and digits % 10 == 0 and power < 15:
        digits, power = digits // 10, power + 1
    if digits >= 2048:
        raise ValueError(f"{value} has too many digits for a numeral")
    return digits | power << 11


def read_by_letter(character: str) -> bool:
    return character_class(character) == Class.UNSPACED or "가" <= character <= "힣"


def split_words(phrase: str) -> list[str]:
    """As the encoder splits text that has no digits or unspaced script."""
    words: list[str] = []
    previous = Class.SPACE
    for character in phrase:
        kind = character_class(character)
        if words and (kind == Class.MARK or kind == previous == Class.LETTER):
            words[-1] += character
            continue
        if kind != Class.SPACE:
            words.append(character)
        previous = kind
    return words


def _hashes(entry: Entry) -> list[int]:
    """Of each phrase that the reader passes through on its way to this one, which is the last."""
    phrase = fold(entry.phrase)
    if entry.mark == Mark.AFFIX:
        return [piece_hash(phrase, True)]
    if entry.mark == Mark.HOME:
        return [piece_hash(f"{phrase}@", True)]
    if read_by_letter(phrase[0]):
        return [piece_hash(start, False) for start in accumulate(phrase.replace(" ", ""))]
    opens_word = character_class(phrase[0]) != Class.SIGN
    return [piece_hash(start, opens_word) for start in accumulate(split_words(phrase), "{} {}".format)]


def _slots(entries: Iterable[Entry], languages: Sequence[str]) -> set[int]:
    codes = {None: _ANY_LANGUAGE} | {language: code for code, language in enumerate(languages)}
    slots: set[int] = set()
    for entry in entries:
        *openings, key = (hash_ >> _KEY_SHIFT << _KEY_SHIFT for hash_ in _hashes(entry))
        # One opening serves all languages, since a needless look-up changes no result.
        slots.update(opening | _ANY_LANGUAGE << 2 for opening in openings)
        slots.add(key | entry.value << 12 | entry.mark << 8 | codes[entry.language] << 2 | entry.weak << 1 | entry.stem)
    return slots


def pack_lexicon(
    entries: Iterable[Entry],
    languages: Sequence[str],
    *,
    units: Sequence[Unit],
    senses: Sequence[Iterable[int]],
    case_languages: Iterable[str],
    concord_languages: Iterable[str],
    usual_languages: Iterable[str],
) -> bytes:
    """An entry's value indexes `units` or `senses`, whose first items stand for none.

    A sense is a set of poles, and poles 2i and 2i + 1 are opposites.
    """
    if len(languages) > _ANY_LANGUAGE or len(senses) > NEGATING_AFFIX:
        raise ValueError(f"{len(languages)} languages and {len(senses)} senses are more than the tables can hold")
    filled = np.array(sorted(_slots(entries, languages)), np.uint64)
    homes = int(len(filled) / _LOAD) + 1
    order = np.arange(len(filled))
    places = np.maximum.accumulate(((filled >> 32) * homes >> 32).astype(np.int64) - order) + order
    # A gap holds the largest number, which ends a search.
    slots = np.full(max(homes, places.max(initial=0)) + 2, _EMPTY, "<u8")
    slots[places] = filled
    poles = [sorted(sense) for sense in senses]
    starts = np.cumsum([0, *map(len, poles)]).astype("<u4")
    masks = [
        sum(1 << code for code, language in enumerate(languages) if language in chosen)
        for chosen in map(set, (case_languages, concord_languages, usual_languages))
    ]
    return b"".join(
        [
            struct.pack("<8s3Q5I12x", _MAGIC, *masks, homes, len(slots), len(units), len(senses), starts[-1]),
            slots.tobytes(),
            *(struct.pack("<2f3Bx", unit.size, unit.zero, unit.dimension, unit.system, unit.general) for unit in units),
            starts.tobytes(),
            np.array([pole for sense in poles for pole in sense], "<u2").tobytes(),
        ]
    )
