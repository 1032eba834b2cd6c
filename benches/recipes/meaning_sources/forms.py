"""A language's frequent words, and which of them are forms of one lemma."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import wordfreq
from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES, DefaultDictionaryFactory

from labdep_fast._util.files import atomic_write

VOCABULARY_SIZE = 120_000
WORDFREQ_CODES = {"hr": "sh"}
SIMPLEMMA_CODES = {"hr": "hbs"}

# Regular forms that simplemma often takes for lemmas of their own, by the ending that they replace.
_IBERIAN = {"ar": "ado ada ados adas", "er": "ido ida idos idas", "ir": "ido ida idos idas", "o": "a os as"}
REGULAR_ENDINGS = {
    "en": {"": "ed ing er est", "e": "ed ing er est"},
    "de": {"en": "t end"},
    "es": _IBERIAN,
    "pt": _IBERIAN,
    "fr": {"er": "é ée és ées", "ir": "i ie is ies", "re": "u ue us ues"},
    "it": {"are": "ato ata ati ate", "ere": "uto", "ire": "ito"},
}


@dataclass(frozen=True)
class Forms:
    ranks: dict[str, int]  # 0 for the most frequent word
    by_lemma: dict[str, list[str]]

    def of(self, lemma: str, within: int = VOCABULARY_SIZE) -> list[str]:
        """The lemma, and its forms among the `within` most frequent words."""
        forms = (form for form in self.by_lemma.get(lemma, ()) if self.ranks.get(form, 0) < within)
        return list(dict.fromkeys([lemma, *forms]))

    def with_regular(self, lemma: str, language: str, within: int) -> list[str]:
        endings = REGULAR_ENDINGS.get(language, {}).items()
        derived = [
            lemma.removesuffix(old) + new for old, news in endings if lemma.endswith(old) for new in news.split()
        ]
        known = [word for word in derived if len(lemma) > 3 and self.ranks.get(word, within) < within]
        return [form for word in [lemma, *known] for form in self.of(word, within)]

    def matching(self, pattern: str, within: int = VOCABULARY_SIZE) -> list[str]:
        matches = re.compile(pattern).fullmatch
        return [word for word, rank in self.ranks.items() if rank < within and matches(word)]


def frequent_words(language: str) -> list[str]:
    code = WORDFREQ_CODES.get(language, language)
    if code not in wordfreq.available_languages():
        return []
    words = [word for band in wordfreq.get_frequency_list(code) for word in band][:VOCABULARY_SIZE]
    # wordfreq folds case further than lower case does.
    if language == "de":
        return [form for word in words for form in dict.fromkeys([word, "ß".join(word.rsplit("ss", 1))])]
    return [re.sub("σ$", "ς", word) for word in words] if language == "el" else words


def lemma_forms(language: str, words: list[str]) -> dict[str, list[str]]:
    code = SIMPLEMMA_CODES.get(language, language)
    if code not in SUPPORTED_LANGUAGES or not words:
        return {}
    lemmas = DefaultDictionaryFactory(cache_max_size=1).get_dictionary(code)
    forms = defaultdict(list)
    for word in words:
        for lemma in sorted({lemmas.get(written, word).lower() for written in (word, word.capitalize())} - {word}):
            forms[lemma].append(word)
    return forms


def load_forms(language: str, work: Path) -> Forms:
    """Kept in `work`, since simplemma takes seconds to open a language."""
    path = work / f"forms-{language}.json"
    if not path.exists():
        words = frequent_words(language)
        with atomic_write(path, "wb") as file:
            file.write(json.dumps([words, lemma_forms(language, words)], ensure_ascii=False).encode())
    words, by_lemma = json.loads(path.read_bytes())
    return Forms({word: rank for rank, word in enumerate(words)}, by_lemma)
