"""The model-written lists of closed classes in words.toml, whose opening comment gives their notation."""

import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from labdep_fast.encoder.lexicon import NEGATING_AFFIX, Entry, Mark, Part, Role, numeral_code

from .forms import VOCABULARY_SIZE, Forms
from .units import UNIT_NUMBERS

PERSONS = ["I", "we", "you", "he", "she", "it", "they"]
ANY_LANGUAGE = "any"


@cache
def read_lists(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(name).read_text(encoding="utf-8"))


def expand(items: str, language: str | None, forms: Forms, mark: Mark, value: int = 0) -> Iterator[Entry]:
    for item in items.split():
        written = item[0] + item[1:].rstrip("?*~")
        flags = item[len(written) :]
        phrases = [written.replace("_", " ")]
        if len(written) > 2 and written[0] == written[-1] == "/":
            phrases = forms.matching(written[1:-1])
        elif "~" in flags:
            first, space, rest = phrases[0].partition(" ")
            phrases = [form + space + rest for form in forms.with_regular(first, language or "", VOCABULARY_SIZE)]
        yield from (Entry(phrase, language, mark, value, "?" in flags, "*" in flags) for phrase in phrases)


def role_entries(lists: dict[str, Any], language: str | None, forms: Forms) -> Iterator[Entry]:
    for role in Role:
        for place, group in enumerate(lists.get(role.name.lower(), "").split()):
            value = role + place if role >= Role.ARTICLES else role
            yield from expand(group.replace("|", " "), language, forms, Mark.ROLE, value)


def negation_entries(lists: dict[str, Any], language: str | None, forms: Forms) -> Iterator[Entry]:
    """A word that is listed as weak or neutral is so even where a pattern matches it."""
    neutral = list(expand(lists.get("neutral", ""), language, forms, Mark.NEUTRAL))
    implicit = [e._replace(weak=True) for e in expand(lists.get("implicit", ""), language, forms, Mark.NEGATION)]
    negations = list(expand(lists.get("negation", ""), language, forms, Mark.NEGATION))
    if prefix := lists.get("verb_prefix"):
        stems = (word for word in forms.matching(f"{prefix}.{{2,}}") if word[len(prefix) :] in forms.ranks)
        negations += [Entry(word, language, Mark.NEGATION) for word in stems]
    excepted = {entry.phrase for entry in neutral + implicit}
    yield from (entry for entry in negations if entry.phrase not in excepted)
    yield from neutral + implicit


def listed_entries(code: str, forms: Forms) -> Iterator[Entry]:
    lists = read_lists("words.toml").get(code, {})
    language = None if code == ANY_LANGUAGE else code
    yield from negation_entries(lists, language, forms)
    yield from role_entries(lists, language, forms)
    yield from expand(lists.get("affixes", ""), language, forms, Mark.AFFIX, NEGATING_AFFIX)
    yield from expand(lists.get("common", ""), language, forms, Mark.COMMON)
    for person, items in lists.get("person", {}).items():
        yield from expand(items, language, forms, Mark.PERSON, 1 << PERSONS.index(person))
    for part, items in lists.get("part", {}).items():
        yield from expand(items, language, forms, Mark.NUMBER_PART, Part[part.upper()])
    for unit, items in lists.get("unit", {}).items():
        yield from expand(items, language, forms, Mark.UNIT, UNIT_NUMBERS[unit])
    for mark in (Mark.NUMERAL, Mark.SCALE):
        for value, items in lists.get(mark.name.lower(), {}).items():
            yield from expand(items, language, forms, mark, numeral_code(float(value)))
