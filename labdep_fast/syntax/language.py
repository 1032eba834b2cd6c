"""Refuses references that are plainly not in the parser's language.

It takes evidence for another language, never mere lack of evidence for the right one: most letters in a foreign
script, or many different function words of another language and hardly any of the parser's own.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from labdep_fast.errors import InputError
from labdep_fast.syntax.language_tables import FUNCTION_WORDS, SCRIPTS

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

_WORD = re.compile(r"[^\W\d_]+")
_NOT_PROSE = re.compile(r"&#?\w+;|<[^<>]*>|https?://\S+")


def check_language(references: Sequence[str], lang: str) -> None:
    """Raise InputError if a sample of the lines is plainly not in `lang`. A language without tables passes."""
    code = re.split("[-_]", lang.lower())[0]
    stride = -(-len(references) // _SAMPLE_LINES) or 1
    lines = (references[index][:_SAMPLE_CHARS_PER_LINE] for index in range(0, len(references), stride))
    sample = _NOT_PROSE.sub(" ", " ".join(lines))
    if script := _foreign_script(sample, code):
        finding, option = f"are mostly in {script} script", "LANG"
    elif other := _foreign_language(sample, code):
        finding, option = f"look like {FUNCTION_WORDS[other][0]}", other
    else:
        return
    raise InputError(
        f"the references {finding}, but the parser's language is {lang!r}; "
        f"name their language with -l {option} (in Python, lang=)"
    )


def _foreign_script(sample: str, code: str) -> str | None:
    own = SCRIPTS.get(code)
    if own is None or ("Latin" in own and sample.isascii()):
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
    words = Counter(_WORD.findall(unicodedata.normalize("NFC", sample).lower()))
    found = {other: words.keys() & function_words for other, (_, function_words) in FUNCTION_WORDS.items()}

    def uses(some: set[str]) -> int:
        return sum(words[word] for word in some)

    best = max(found, key=lambda other: uses(found[other]))
    foreign, own = found[best] - found[code], found[code] - found[best]
    needed = max(_MIN_FUNCTION_WORD_SHARE * words.total(), _MIN_FOREIGN_TO_OWN * uses(own))
    return best if len(foreign) >= _MIN_DISTINCT_FUNCTION_WORDS and uses(foreign) >= needed else None
