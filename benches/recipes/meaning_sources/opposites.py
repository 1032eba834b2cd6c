"""Opposites: WordNet's antonyms and the lists in opposites.toml. Wiktionary carries English ones to other languages.

Each pair of opposite meanings is an axis with two poles, and a word's sense is the set of its poles.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from labdep_fast.encoder.lexicon import Entry, Mark, read_by_letter
from labdep_fast.text.lines import read_lines

from .cldr import clean
from .forms import Forms
from .listed import read_lists

_CODES = (
    "am:amh ar:arb bg:bul bn:ben ca:cat cs:ces da:dan de:deu el:ell es:spa et:est fa:fas fi:fin fr:fra he:heb hi:hin "
    "hr:hbs hu:hun id:ind is:isl it:ita ja:jpn ko:kor lt:lit lv:lav nl:nld pl:pol pt:por ro:ron ru:rus sk:slk sl:slv "
    "sv:swe sw:swa ta:tam th:tha tr:tur uk:ukr ur:urd vi:vie zh:cmn"
)
WIKTIONARY_CODES = dict(pair.split(":") for pair in _CODES.split())
PARTS_OF_SPEECH = {"adj": "a", "adv": "r", "noun": "n", "verb": "v"}
USUAL_SENSES = 2  # of an English word's senses, by frequency
FUNCTION_WORDS = 80  # the most frequent words have too many senses to trust a wordnet with

Axis = tuple[list[str], list[str]]


@dataclass
class WordNet:
    lemmas: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # by synset, usual senses only
    first_senses: dict[tuple[str, str], str] = field(default_factory=dict)  # by lemma and part of speech
    antonyms: set[tuple[str, str]] = field(default_factory=set)
    satellites: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # "huge" for "large"
    irregular: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))


def read_wordnet(folder: Path) -> WordNet:
    wordnet = WordNet()
    for name, part in PARTS_OF_SPEECH.items():
        for fields in (line.split() for line in read_lines(folder / f"index.{name}") if line[0] != " "):
            offsets = fields[-int(fields[2]) :]
            wordnet.first_senses[fields[0], part] = f"{offsets[0]}-{part}"
            for offset in offsets[:USUAL_SENSES]:
                wordnet.lemmas[f"{offset}-{part}"].append(fields[0].replace("_", " "))
        for fields in (line.split() for line in read_lines(folder / f"data.{name}") if line[0] != " "):
            synset, start = f"{fields[0]}-{part}", 5 + 2 * int(fields[3], 16)
            for at in range(start, start + 4 * int(fields[start - 1]), 4):
                symbol, offset, _, words = fields[at : at + 4]
                if symbol == "!":
                    wordnet.antonyms.add((min(synset, f"{offset}-{part}"), max(synset, f"{offset}-{part}")))
                    lemma = fields[2 + 2 * int(words[:2], 16)].partition("(")[0]
                    wordnet.lemmas[synset].append(lemma.lower().replace("_", " "))
                elif symbol == "&" and fields[2] == "a":
                    wordnet.satellites[synset].append(f"{offset}-a")
        for form, *lemmas in map(str.split, read_lines(folder / f"{name}.exc")):
            for lemma in lemmas:
                wordnet.irregular[lemma].append(form)
    return wordnet


def read_wiktionary(path: Path) -> dict[str, list[str]]:
    lemmas = defaultdict(list)
    for fields in (line.split("\t") for line in read_lines(path)):
        if len(fields) == 3 and fields[1].endswith(":lemma"):
            lemmas[fields[0].replace("-s", "-a")].append(clean(fields[2]).replace("\u0301", ""))
    return lemmas


def listed_axes(language: str) -> Iterator[list[list[str]]]:
    for line in read_lists("opposites.toml").get(language, "").replace(";", "\n").strip().splitlines():
        yield [items.split() for items in line.split("/")]


def synset_axes(wordnet: WordNet) -> Iterator[list[list[str]]]:
    """The English list's axes, each word in its usual sense. Nouns are left out, since "fall" is mostly autumn."""
    for sides in listed_axes("en"):
        for part in "arv":
            synsets = [[wordnet.first_senses.get((item.rstrip("!"), part)) for item in items] for items in sides]
            if all(map(any, synsets)):
                yield [list(filter(None, side)) for side in synsets]


def is_affix(form: str) -> bool:
    return "-" in (form[0], form[-1])


def stem(lemma: str, language: str) -> str:
    """Japanese and Korean are read letter by letter, so a word's stem stands for all its forms."""
    if language == "ja" and len(lemma) > 1 and lemma[-1] in "うくぐすつぬぶむるいなの":
        return lemma.removesuffix("する") if lemma.endswith("する") else lemma[:-1]
    if language == "ko" and len(lemma) > 2:
        return lemma.removesuffix("다").removesuffix("하") if len(lemma) > 3 else lemma.removesuffix("다")
    return lemma


class Senses:
    """Numbers the senses of all languages. Sense 0 is none."""

    def __init__(self, wordnet: Path, wiktionary: Path) -> None:
        self.wordnet, self.wiktionary = read_wordnet(wordnet), wiktionary
        self.numbers: dict[frozenset[int], int] = {frozenset(): 0}
        self.carried = list(synset_axes(self.wordnet))
        self.axes = len(self.wordnet.antonyms) + len(self.carried)
        self.poles: dict[str, set[int]] = defaultdict(set)  # by form
        self.weak: dict[tuple[str, str], bool] = defaultdict(bool)  # by form and language

    def wordnet_axes(self, language: str, forms: Forms, within: int) -> Iterator[Axis]:
        if language == "en":
            lemmas = self.wordnet.lemmas
        elif language in WIKTIONARY_CODES:
            lemmas = read_wiktionary(self.wiktionary / f"wn-wikt-{WIKTIONARY_CODES[language]}.tab")
        else:
            return

        excluded = read_lists("opposites.toml")["excluded"].get(language, "").split()

        def usable(lemma: str) -> bool:
            if not lemma.replace(" ", "").isprintable() or any(letter in "-.'()/0123456789" for letter in lemma):
                return False
            if (" " in lemma and language != "vi") or lemma in excluded:
                return False
            if read_by_letter(lemma[0]) and len(lemma) == 1:
                return False
            ranks = [forms.ranks.get(form, within) for form in [*forms.of(lemma), stem(lemma, language)]]
            unranked = not forms.ranks or language in ("ko", "vi")
            return min(ranks) >= FUNCTION_WORDS and (min(ranks) < within or unranked)

        def pole(synsets: list[str]) -> list[str]:
            return [lemma for synset in synsets for lemma in lemmas.get(synset, ()) if lemma and usable(lemma)]

        def widened(synset: str) -> list[str]:
            # Translations of near synonyms drift too far: "real" and "possible" become opposites.
            return [synset, *self.wordnet.satellites.get(synset, ())] if language == "en" else [synset]

        yield from ((pole(widened(one)), pole(widened(other))) for one, other in sorted(self.wordnet.antonyms))
        yield from ((pole(one), pole(other)) for one, other in self.carried)

    def inflect(self, lemma: str, language: str, forms: Forms, within: int) -> list[str]:
        if lemma.endswith("!") or is_affix(lemma):
            return [lemma.rstrip("!")]
        first, space, rest = lemma.partition(" ")
        irregular = self.wordnet.irregular.get(first, []) if language == "en" else []
        found = [*forms.with_regular(first, language, within), *irregular]
        # Czech and Slovak dictionaries list "dangerous" as a form of "safe". A negated verb does keep its sense.
        if language in ("cs", "sk") and not first.startswith("ne") and not first.endswith(("t", "ť")):
            found = [form for form in found if not form.removeprefix("nej").startswith("ne")]
        return [form + space + rest for form in found]

    def add(self, language: str, forms: Forms, within: int, allowed: Callable[[str], bool]) -> None:
        """`within` bounds how rare a form from the wordnets may be."""

        def add_pole(items: list[str], pole: int, within: int) -> None:
            for item in items:
                for form in self.inflect(item.rstrip("?").replace("_", " "), language, forms, within):
                    if is_affix(form) or allowed(form):
                        self.poles[form].add(pole)
                        self.weak[form, language] |= item.endswith("?")

        for axis, sides in enumerate(self.wordnet_axes(language, forms, within)):
            for side, lemmas in enumerate(sides if all(sides) else ()):
                add_pole([stem(lemma, language) for lemma in lemmas], 2 * axis + side, within)
        for listed in listed_axes(language):
            for side, items in enumerate(listed):
                add_pole(items, 2 * self.axes + side, len(forms.ranks))
            self.axes += 1

    def entries(self) -> Iterator[Entry]:
        """A form has one sense in all its languages, so that it does not matter which of them is taken."""
        for (form, language), weak in self.weak.items():
            one_sided = frozenset(pole for pole in self.poles[form] if pole ^ 1 not in self.poles[form])
            number = self.numbers.setdefault(one_sided, len(self.numbers))
            mark = Mark.AFFIX if is_affix(form) else Mark.SENSE
            yield Entry(form, language, mark, number, weak, stem=len(form) > 1 or language in ("ja", "ko"))
