"""Refuses references that are plainly not in the parser's language.

It takes evidence for another language, never mere lack of evidence for the right one: most letters in a foreign
script, or many different function words of another language and hardly any of the parser's own.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache

from labdep_fast.errors import InputError
from labdep_fast.syntax.cache import TextOrParsed
from labdep_fast.syntax.language_tables import FUNCTION_WORDS, SCRIPTS
from labdep_fast.text.languages import primary_language

LINES_TO_SAMPLE = 1000  # of a streamed file, the sample comes from these first lines
_SAMPLE_LINES = 64
_SAMPLE_CHARS_PER_LINE = 240

_MIN_FOREIGN_LETTERS = 60
_MAX_OWN_SCRIPT_SHARE = 0.25
# One of these stands for a syllable or more, and so for about three letters of an alphabet.
_SYLLABIC_SCRIPTS = {"CJK": "Han", "HIRAGANA": "Kana", "KATAKANA": "Kana", "HANGUL": "Hangul"}
_SYLLABLE_WEIGHT = 3

_MIN_DISTINCT_FUNCTION_WORDS = 7
_MIN_FUNCTION_WORD_SHARE = 0.06
_MIN_FOREIGN_TO_OWN = 4
# One sentence has fewer words to show. They suffice where they are dense, and the parser's language has none.
_MIN_DISTINCT_IN_A_SENTENCE = 4
_MIN_SHARE_IN_A_SENTENCE = 0.25

_WORD = re.compile(r"[^\W\d_]+")
_BEYOND_LATIN = re.compile("[^\x00-\u024f\u2000-\u20cf]")  # nor punctuation or a currency
_code = cache(primary_language)
_NOT_PROSE = re.compile(r"&#?\w+;|<[^<>]*>|https?://\S+")


def check_language(segments: Sequence[TextOrParsed | None], lang: str, called: str = "references") -> None:
    """Raise InputError if a sample of the segments is plainly not in `lang`. A language without tables passes."""
    code = _code(lang)
    stride = -(-len(segments) // _SAMPLE_LINES) or 1
    sample = " ".join([_start(segments[index]) for index in range(0, len(segments), stride)])
    if "&" in sample or "<" in sample or "//" in sample:
        sample = _NOT_PROSE.sub(" ", sample)
    if script := _foreign_script(sample, code):
        finding, option = f"are mostly in {script} script", "LANG"
    elif other := _foreign_language(sample, code):
        finding, option = f"look like {FUNCTION_WORDS[other][0]}", other
    else:
        return
    raise InputError(
        f"the {called} {finding}, but the parser's language is {lang!r}; "
        f"name their language with -l {option} (in Python, lang=)"
    )


def _start(segment: TextOrParsed | None) -> str:
    if segment is None:
        return ""
    return (segment if isinstance(segment, str) else " ".join(segment.words))[:_SAMPLE_CHARS_PER_LINE]


@cache
def _foreign_words(code: str) -> frozenset[str]:
    return frozenset().union(*(words for _, words in FUNCTION_WORDS.values())) - FUNCTION_WORDS[code][1]


def _foreign_script(sample: str, code: str) -> str | None:
    own = SCRIPTS.get(code)
    if own is None or ("Latin" in own and (sample.isascii() or not _BEYOND_LATIN.search(sample))):
        return None
    letters: Counter[str] = Counter()
    for character, count in Counter(sample).items():
        if character.isalpha():
            # NFKC turns full-width and mathematical letters into plain ones.
            name = unicodedata.name(unicodedata.normalize("NFKC", character)[0], "?").replace("-", " ").split()[0]
            if name in _SYLLABIC_SCRIPTS:
                letters[_SYLLABIC_SCRIPTS[name]] += _SYLLABLE_WEIGHT * count
            else:
                letters[name.title()] += count
    own_letters = sum(letters[script] for script in own)
    # Names, code and units are in Latin letters in every language, so they take more evidence.
    [(script, count)] = letters.most_common(1) or [("", 0)]
    caution = 5 if script == "Latin" else 1
    plain = count >= _MIN_FOREIGN_LETTERS * caution and own_letters * caution < _MAX_OWN_SCRIPT_SHARE * letters.total()
    return script if plain else None


def _foreign_language(sample: str, code: str) -> str | None:
    if code not in FUNCTION_WORDS:
        return None
    listed = _WORD.findall(unicodedata.normalize("NFC", sample).lower())
    if len(_foreign_words(code).intersection(listed)) < _MIN_DISTINCT_IN_A_SENTENCE:
        return None  # most calls end here
    words = Counter(listed)
    found = {other: words.keys() & function_words for other, (_, function_words) in FUNCTION_WORDS.items()}

    def uses(some: set[str]) -> int:
        return sum(words[word] for word in some)

    best = max(found, key=lambda other: uses(found[other]))
    foreign, own = found[best] - found[code], found[code] - found[best]
    dense = uses(foreign) >= _MIN_SHARE_IN_A_SENTENCE * len(listed)
    if len(foreign) >= _MIN_DISTINCT_IN_A_SENTENCE and dense and not own:
        return best
    needed = max(_MIN_FUNCTION_WORD_SHARE * words.total(), _MIN_FOREIGN_TO_OWN * uses(own))
    return best if len(foreign) >= _MIN_DISTINCT_FUNCTION_WORDS and uses(foreign) >= needed else None
