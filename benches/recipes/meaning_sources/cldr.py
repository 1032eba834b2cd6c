"""Number words, units, months, weekdays and places from Unicode's CLDR, through unicode-rbnf and Babel."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from typing import Any

from babel import Locale
from unicode_rbnf import RbnfEngine
from unicode_rbnf.engine import RbnfError

from labdep_fast.encoder.lexicon import NAMED_KIND_SHIFT, Entry, Mark, Part, numeral_code, read_by_letter

from .forms import Forms
from .listed import expand, read_lists
from .units import CURRENCIES, MEASURES, READ_AS, UNIT_NUMBERS

WEEKDAY, COUNTRY, CITY, LANGUAGE = (kind << NAMED_KIND_SHIFT for kind in range(4))
SCALES = [10**power for power in (2, 3, 4, 5, 6, 7, 8, 9, 12)]
COMMON_RANK = 150  # a number word or unit that is more frequent than this is mostly something else
ENGLISH = Locale("en")
COUNTRIES = sorted(code for code in ENGLISH.territories if code.isalpha())
COUNTRIES += ["002", "142", "150"]  # Africa, Asia and Europe
CITIES = (
    "Europe/London Europe/Paris Europe/Berlin Europe/Madrid Europe/Rome Europe/Moscow Europe/Prague Europe/Vienna "
    "Europe/Warsaw Europe/Kiev Europe/Lisbon Europe/Brussels Europe/Amsterdam Europe/Athens Europe/Istanbul "
    "Europe/Zurich Europe/Stockholm Europe/Budapest Europe/Dublin Asia/Tokyo Asia/Shanghai Asia/Seoul Asia/Taipei "
    "Asia/Bangkok Asia/Dubai Asia/Tehran Asia/Jerusalem Africa/Cairo America/New_York America/Chicago "
    "America/Los_Angeles America/Toronto Australia/Sydney"
)


def clean(text: str) -> str:
    """Without soft hyphens and marks of direction, or Arabic's and Hebrew's optional vowels."""
    text = "".join(letter for letter in text if unicodedata.category(letter) != "Cf")
    return re.sub("[\u064b-\u0652\u05b0-\u05c7]", "", text).strip().lower()


def leaves(tree: Any) -> Iterator[str]:
    if isinstance(tree, str):
        yield tree
    elif isinstance(tree, Mapping):
        for branch in tree.values():
            yield from leaves(branch)


def spellings(engine: RbnfEngine, number: int, ordinals: bool) -> set[str]:
    found = set()
    for name in engine.rulesets:
        wanted = re.fullmatch("spellout-(cardinal|ordinal|numbering).*" if ordinals else "spellout-cardinal.*", name)
        if wanted and not re.search("year|days|financial|verbose|smaller|larger|priv|count", name):
            try:
                found.add(clean("".join(engine.iter_format_number(number, name))))
            except RbnfError:
                continue  # not every set of rules covers every number
    return {text for text in found if text and not re.search(r"\d", text)}


def number_entries(language: str, forms: Forms) -> Iterator[Entry]:
    """The reader puts words together, so a number is listed only if it is one word or is put together oddly."""
    if language not in RbnfEngine.get_supported_languages():
        return
    engine = RbnfEngine.for_language(language)
    unspaced = read_by_letter(min(spellings(engine, 3, False))[0])
    numerals: dict[str, int] = {}
    scales: dict[str, int] = {}
    for number in range(10):
        numerals |= dict.fromkeys(spellings(engine, number, not unspaced) - numerals.keys(), number)
    for scale in [10, *SCALES] if unspaced else SCALES:
        for count in (1, 2, 5):
            for text in spellings(engine, count * scale, False):
                for numeral in ["", *(word for word, value in numerals.items() if value == count)]:
                    rest = text.removeprefix(numeral).strip() if numeral else text if count == 1 else ""
                    built = unspaced and any(rest.startswith(smaller) for smaller in [*scales, *numerals])
                    apart = unspaced or not numeral or " " in text
                    if text.startswith(numeral) and rest and " " not in rest and apart and not built:
                        scales.setdefault(rest, scale)
    if not unspaced:
        larger = [*range(10, 1000), *range(1000, 21000, 1000), *range(30_000, 100_001, 10_000)]
        for number in larger if language in ("de", "nl", "it") else [n for n in larger if n < 100 or n % 100 == 0]:
            for text in spellings(engine, number, number < 32 or number == 100):
                words = re.split("[ -]", text)
                odd = number < 100 and [numerals.get(word) for word in words] != [number // 10 * 10, number % 10]
                if (len(words) == 1 or odd) and text not in scales:
                    numerals.setdefault(text, number)
    elif language in ("ko", "th"):
        for number in range(10, 100, 10):
            numerals |= {text: number for text in spellings(engine, number, False) if not text.endswith(tuple(scales))}
    for mark, table in ((Mark.NUMERAL, numerals), (Mark.SCALE, scales)):
        for text, value in table.items():
            for form in forms.of(text, 30_000) if value > 1 else [text]:
                doubtful = value <= 1 or (language == "ko" and len(form) == 1 and mark == Mark.NUMERAL)
                weak = mark == Mark.NUMERAL and (doubtful or (value > 3 and forms.ranks.get(form, 999) < 30))
                if form == text or form not in numerals | scales:
                    yield Entry(form, language, mark, numeral_code(value), weak, stem=language != "ko")


def unit_entries(language: str, forms: Forms) -> Iterator[Entry]:
    # Babel has no public call that lists a unit's forms for every case and number.
    patterns = Locale(language)._data["unit_patterns"]
    for unit in [*MEASURES, *READ_AS]:
        for length in ("long", "short"):
            for pattern in leaves(patterns.get(unit, {}).get(length, {})):
                before, _, after = map(clean, pattern.partition("{0}"))
                name = (after or before).rstrip(".")
                # 十年, a decade, is read as ten years.
                if "{0}" not in pattern or re.fullmatch(r"[a-z]?|.*\d.*|十.*", name):
                    continue
                short = length == "short" or len(name) < 2
                for form in [name] if short else forms.of(name, 30_000):
                    if forms.ranks.get(form, COMMON_RANK) >= 20 or not short or read_by_letter(form[0]):
                        yield Entry(form, language, Mark.UNIT, UNIT_NUMBERS[unit], weak=short, stem=True)
                if before and not after:
                    yield Entry(name, language, Mark.NUMBER_PART, Part.PRECEDES)


def currency_entries(language: str, forms: Forms) -> Iterator[Entry]:
    locale = Locale(language)
    for currency, codes in CURRENCIES.items():
        for code in codes.split():
            names = [locale.currencies.get(code, ""), *leaves(locale._data["currency_names_plural"].get(code))]
            for name in filter(None, names):
                # "Japanese yen" is also plain "yen".
                words = [word for word in re.split("[ -]", name) if len(word) > 2 and not word.isupper()]
                shortest = forms.of(clean(min(words, key=len)), 30_000) if words else []
                for form in {clean(name), *shortest}:
                    weak = currency in ("real", "won", "crown") or forms.ranks.get(form, COMMON_RANK) < COMMON_RANK
                    yield Entry(form, language, Mark.UNIT, UNIT_NUMBERS[currency], weak, stem=True)


def calendar_entries(language: str, forms: Forms) -> Iterator[Entry]:
    locale = Locale(language)
    for context in ("format", "stand-alone"):
        for day, name in locale.days[context]["wide"].items():
            for form in forms.of(clean(name)):
                yield Entry(form, language, Mark.NAMED, WEEKDAY + 1 + day)
        for width in ("wide", "abbreviated"):
            for month, name in locale.months[context][width].items():
                name = clean(name).rstrip(".")
                # 3月 and 三月 are read as a number and a unit.
                if re.search(r"\d|月", name) or (width == "abbreviated" and len(name) < 3):
                    continue
                weak = width == "abbreviated" or (language == "en" and name in ("may", "march"))
                for form in [name] if weak else forms.of(name):
                    yield Entry(
                        form,
                        language,
                        Mark.MONTH,
                        month,
                        weak and (language == "en" or not is_wide(locale, name)),
                        True,
                    )


def is_wide(locale: Locale, month: str) -> bool:
    return month in map(clean, leaves({context: widths["wide"] for context, widths in locale.months.items()}))


def place_entries(language: str, forms: Forms, languages: list[str]) -> Iterator[Entry]:
    """Places are weak, which for a name means that it needs its capital: "turkey" is none."""
    locale = Locale(language)
    names = [(locale.territories.get(code), COUNTRY + place) for place, code in enumerate(COUNTRIES)]
    for place, zone in enumerate(CITIES.split()):
        own = zone.partition("/")[2].replace("_", " ")
        names.append((locale.time_zones.get(zone, {}).get("city", own), CITY + place))
    names += [(locale.languages.get(code), LANGUAGE + place) for place, code in enumerate(languages)]
    for name, value in names:
        if name and not re.search(r"[\d(]", name) and (clean(name) in forms.ranks or " " in name or not forms.ranks):
            for form in forms.of(clean(name), 30_000) if name.count(" ") < 2 else []:
                yield Entry(form, language, Mark.NAMED, value, weak=name[0].isupper())
    lists = read_lists("words.toml").get(language, {})
    for code, items in lists.get("country", {}).items():
        yield from expand(items, language, forms, Mark.NAMED, COUNTRY + COUNTRIES.index(code))
    for day, items in enumerate(lists.get("weekdays", "").split()):
        yield from expand(items.replace("|", " "), language, forms, Mark.NAMED, WEEKDAY + 1 + day)
    for place, items in enumerate(lists.get("cities", "").split(), len(CITIES.split())):
        yield from expand(items.replace("|", " "), language, forms, Mark.NAMED, CITY + place)
