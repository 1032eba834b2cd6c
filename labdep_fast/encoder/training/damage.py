"""Ways to spoil a translation that judged systems seldom show, and that a tuner or a reward would find."""

from __future__ import annotations

import random
import unicodedata
from collections.abc import Callable

Damage = Callable[[str, str, random.Random], str]  # from a text and an unrelated one

_LONGEST_UNSPACED_WORD = 3


def _parts(text: str) -> tuple[list[str], str]:
    """Words and what joins them. Text with hardly a space is cut into short stretches."""
    if text.count(" ") * 15 >= len(text):
        return text.split(), " "
    return [text[at : at + _LONGEST_UNSPACED_WORD] for at in range(0, len(text), _LONGEST_UNSPACED_WORD)], ""


def halved(text: str, other: str, rng: random.Random) -> str:
    words, joint = _parts(text)
    return joint.join(words[: (len(words) + 1) // 2])


def gapped(text: str, other: str, rng: random.Random) -> str:
    words, joint = _parts(text)
    start = rng.randrange(len(words))
    return joint.join(words[:start] + words[start + rng.randint(2, 5) :])


def doubled(text: str, other: str, rng: random.Random) -> str:
    return f"{text} {text}"


def looped(text: str, other: str, rng: random.Random) -> str:
    words, joint = _parts(text)
    end = rng.randint(1, len(words))
    return joint.join(words[:end] + words[max(0, end - rng.randint(1, 3)) : end] * rng.randint(2, 4) + words[end:])


def shuffled(text: str, other: str, rng: random.Random) -> str:
    words, joint = _parts(text)
    return joint.join(rng.sample(words, len(words)))


def prefaced(text: str, other: str, rng: random.Random) -> str:
    words, joint = _parts(other)
    return f"{joint.join(words[: rng.randint(3, 6)])}: {text}"


def mistranslated(text: str, other: str, rng: random.Random) -> str:
    (words, joint), wrong = _parts(text), _parts(other)[0]
    # The longer of two draws is mostly a content word.
    place = max(rng.choices(range(len(words)), k=2), key=lambda index: len(words[index]))
    return joint.join([*words[:place], max(rng.choices(wrong, k=2), key=len), *words[place + 1 :]])


def lower_cased(text: str, other: str, rng: random.Random) -> str:
    return text.lower()


def misspelt(text: str, other: str, rng: random.Random) -> str:
    bare = unicodedata.normalize("NFD", text).translate(dict.fromkeys(range(0x300, 0x370)))
    bare = unicodedata.normalize("NFC", bare)
    inside = [at for at in range(1, len(text) - 1) if text[at - 1 : at + 2].isalpha()]
    if not inside or (bare != text and rng.random() < 0.5):
        return bare
    at = rng.choice(inside)
    return text[:at] + text[at + 1 :]


DAMAGES: tuple[Damage, ...] = (
    halved,
    gapped,
    doubled,
    looped,
    shuffled,
    prefaced,
    mistranslated,
    lower_cased,
    misspelt,
)
