"""Build the tables for errors of meaning: `python benches/recipes/meaning_tables.py WIKTIONARY WORK OUT`.

WIKTIONARY is the folder wns/wikt of github.com/omwn/omw-data at commit f75be19ec590da12a7a5665e361690b5badb7a25.
WordNet 3.0 comes from Debian's wordnet-base, and the rest from the packages in PINS. WORK keeps what is slow to make.
"""

from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

import click
from meaning_sources import cldr
from meaning_sources.forms import Forms, load_forms
from meaning_sources.homes import home_entries
from meaning_sources.listed import ANY_LANGUAGE, listed_entries, read_lists
from meaning_sources.opposites import Senses
from meaning_sources.units import UNITS

from labdep_fast._util.files import atomic_write
from labdep_fast.encoder.lexicon import Entry, Mark, pack_lexicon, read_by_letter, split_words

PINS = {"babel": "2.19.0", "simplemma": "2.0.0", "unicode-rbnf": "2.5.2", "wordfreq": "3.1.1"}
WORDNET = Path("/usr/share/wordnet")
LANGUAGES = (
    "am ar bg bn ca cs da de el en es et fa fi fr he hi hr hu id is it ja ko "
    "lt lv ne nl pl pt ro ru si sk sl sv sw ta th tr uk ur vi yo zh"
)
MOST_BYTES = 2_200_000
COMMON_WORDS = 45
# How rare an opposite's form may be, as a rank: the room goes to the languages that are evaluated most.
RAREST = dict.fromkeys(["de", "es", "fr", "zh", "ru", "ja", "cs"], 120_000) | {"en": 25_000}
RAREST |= dict.fromkeys(["pt", "it", "nl", "pl", "uk", "tr", "ko", "ar", "hi"], 40_000)
RAREST_ELSEWHERE = 15_000


def hides(phrase: str, marked: set[str]) -> bool:
    """Whether a phrase holds a shorter one that is marked, which the reader would then pass over."""
    if read_by_letter(phrase[0]):
        return any(word in phrase for word in marked) and phrase not in marked
    return phrase not in marked and not marked.isdisjoint(split_words(phrase))


def language_entries(language: str, languages: list[str], forms: Forms, senses: Senses) -> Iterator[Entry]:
    """All but the opposites, which are added to `senses`."""
    listed = list(listed_entries(language, forms))
    yield from listed
    numeric = (Mark.NUMERAL, Mark.SCALE, Mark.UNIT, Mark.NEUTRAL)
    overridden = {(entry.phrase, entry.mark) for entry in listed if entry.mark in numeric}
    overridden |= {(phrase, mark) for phrase, own in overridden if own == Mark.NEUTRAL for mark in numeric}
    for source in (cldr.number_entries, cldr.unit_entries, cldr.currency_entries, cldr.calendar_entries):
        yield from (entry for entry in source(language, forms) if (entry.phrase, entry.mark) not in overridden)
    yield from cldr.place_entries(language, forms, languages)
    negations = {entry.phrase for entry in listed if entry.mark == Mark.NEGATION and not entry.weak}
    known = {entry.phrase for entry in listed}
    rarest = RAREST.get(language, RAREST_ELSEWHERE)
    senses.add(language, forms, rarest, allowed=lambda phrase: phrase in known or not hides(phrase, negations))
    for word in list(forms.ranks)[:COMMON_WORDS]:
        if word.isalpha() and (len(word) == 1 or word in known or not read_by_letter(word[0])):
            yield Entry(word, language, Mark.COMMON)


def with_variants(entry: Entry) -> Iterator[Entry]:
    """Russian mostly writes е for ё, and Arabic joins "and" and its article to the word."""
    yield entry
    if entry.language == "ru":
        yield entry._replace(phrase=entry.phrase.replace("ё", "е"))
    elif entry.language == "ar" and entry.mark in (Mark.NEGATION, Mark.NUMERAL, Mark.SCALE, Mark.PERSON):
        yield entry._replace(phrase=f"و{entry.phrase}")
    elif entry.language == "ar" and entry.mark == Mark.SENSE:
        yield entry._replace(phrase=f"ال{entry.phrase}")


def build_lexicon(wiktionary: Path, work: Path, languages: list[str]) -> bytes:
    """Bit i of a segment's languages stands for `languages[i]`."""
    if others := [f"{name}=={pinned}" for name, pinned in PINS.items() if version(name) != pinned]:
        raise click.ClickException(f"The tables are built with {' '.join(others)}: install those versions.")
    work.mkdir(parents=True, exist_ok=True)
    senses = Senses(WORDNET, wiktionary)
    entries = list(listed_entries(ANY_LANGUAGE, Forms({}, {})))
    ranks = {}
    for language in languages:
        forms = load_forms(language, work)
        entries += language_entries(language, languages, forms, senses)
        ranks[language] = forms.ranks
    entries += home_entries(ranks)
    entries += senses.entries()
    kinds = read_lists("words.toml")["languages"]
    packed = pack_lexicon(
        (variant for entry in entries for variant in with_variants(entry)),
        languages,
        units=list(UNITS.values()),
        senses=list(senses.numbers),
        case_languages=kinds["case"].split(),
        concord_languages=kinds["concord"].split(),
        usual_languages=kinds["usual"].split(),
    )
    if len(packed) > MOST_BYTES:
        raise click.ClickException(f"The tables take {len(packed):,} bytes, and have room for {MOST_BYTES:,}.")
    return packed


@click.command(help=__doc__)
@click.argument("wiktionary", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("work", type=click.Path(file_okay=False, path_type=Path))
@click.argument("out", type=click.Path(dir_okay=False, path_type=Path))
def main(wiktionary: Path, work: Path, out: Path) -> None:
    packed = build_lexicon(wiktionary, work, LANGUAGES.split())
    with atomic_write(out, "wb") as file:
        file.write(packed)
    click.echo(f"{len(packed):,} bytes")


if __name__ == "__main__":
    main()
