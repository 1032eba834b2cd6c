"""Language codes as people write them: de, deu, de-DE, deu_Latn, zh-Hans, or a pair such as eng_Latn-deu_Latn."""

from __future__ import annotations

import re

from labdep_fast.errors import InputError
from labdep_fast.text.language_codes import LANGUAGES, LOCALES_LIKE_PAIRS, REGIONS, SHORT_CODES

_LOCALE = re.compile(r"([a-z]{2,3})(?:-([a-z]{4}))?(?:-([a-z]{2}|[0-9]{3}))?", re.IGNORECASE | re.ASCII)
_MOST_PARTS = 6  # a language, a script and a region on each side
_TRADITIONAL_REGIONS = ("tw", "hk", "mo")


def target_language(lang: str) -> str:
    """The shortest code of the language that is scored: "de" for "deu_Latn", "de-AT" and "en-de".

    Only Chinese keeps its script, as "zh-hans" or "zh-hant", since parsers differ by it.
    """
    return _languages(lang)[1]


def source_language(lang: str) -> str | None:
    """The first language of a pair, or None where `lang` names one language."""
    return _languages(lang)[0]


def primary_language(code: str) -> str:
    """The code without its script or region: "zh" for "zh-hans"."""
    language = re.split("[-_]", code.lower())[0]
    return SHORT_CODES.get(language, language)


def same_language(one: str, other: str) -> bool:
    """Whether two codes agree. One that names no script agrees with any."""
    scripts = {code.lower().partition("-")[2] for code in (one, other)} - {""}
    return primary_language(one) == primary_language(other) and len(scripts) < 2


def _languages(lang: str) -> tuple[str | None, str]:
    readings = _readings(lang) if isinstance(lang, str) else []
    if not readings:
        raise InputError(f"unknown language {lang!r}: give a code (de, deu, de-DE, deu_Latn) or a pair (en-de)")
    if len(targets := dict.fromkeys(target for _, target in readings)) > 1:
        choices = " or ".join(f"-l {target}" for target in targets)
        raise InputError(f"language {lang!r} could be a region or a pair; name the references' language: {choices}")
    return readings[0]


def _readings(lang: str) -> list[tuple[str | None, str]]:
    """Each way to read `lang` as (source, target)."""
    parts = re.split("[-_]", lang.lower() if lang.isupper() else lang)
    if len(parts) > _MOST_PARTS:
        return []
    readings: list[tuple[str | None, str]] = []
    if alone := _locale_language(parts):
        readings.append((None, alone))
    for cut in range(1, len(parts)):
        source, target = _locale_language(parts[:cut]), _locale_language(parts[cut:])
        if source and target and not _only_a_region(parts[cut]):
            readings.append((source, target))
    return readings


def _locale_language(parts: list[str]) -> str | None:
    match = _LOCALE.fullmatch("-".join(parts))
    if not match:
        return None
    language, script, region = primary_language(match[1]), (match[2] or "").lower(), match[3] or ""
    if region and not _may_be_region(region, language):
        return None
    if language == "zh" and script in ("hans", "hant"):
        return f"zh-{script}"
    return "zh-hant" if language == "zh" and region.lower() in _TRADITIONAL_REGIONS else language


def _only_a_region(part: str) -> bool:
    # en-UK is a common slip for en-GB, and mBART writes en_XX for no region.
    return part in ("UK", "XX", "xx") or (part.lower() in REGIONS and (part.isupper() or part.lower() not in LANGUAGES))


def _may_be_region(part: str, language: str) -> bool:
    """`en-de` is a pair, though Germany is `de` too. Only the languages at home in a region are read with it."""
    if part.isdigit() or _only_a_region(part):
        return True
    return part in REGIONS and (part == language or (language, part) in LOCALES_LIKE_PAIRS)
