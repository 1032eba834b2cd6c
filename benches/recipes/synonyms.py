"""Rebuild the bundled synonym tables: `python benches/recipes/synonyms.py DATA`, where DATA holds wordnets/."""

import gzip
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from labdep_fast._util.files import atomic_write
from labdep_fast.matching.synonyms import FORMAT_LINE, synonyms_path
from labdep_fast.syntax.segment import fold_lemma
from labdep_fast.text.lines import read_lines

Sense = tuple[str, str]  # a synset such as "02207224-v", and a lemma

MULTILINGUAL = {
    "de": ["de_wikt/wn-wikt-deu.tab.gz"],
    "es": ["es_mcr/wn-data-spa.tab.gz", "es_wikt/wn-wikt-spa.tab.gz"],
    "fr": ["fr_wikt/wn-wikt-fra.tab.gz"],
}


def princeton_senses(path: Path) -> Iterator[Sense]:
    for line in read_lines(path):
        lemma, _, synsets = line.split("\t")
        yield from ((synset, lemma) for synset in synsets.split())


def multilingual_senses(paths: Iterable[Path]) -> Iterator[Sense]:
    for path in paths:
        for line in read_lines(path):
            if line.strip() and not line.startswith("#"):
                synset, _, lemma = line.split("\t")
                yield synset, lemma.strip()


def table_text(senses: Iterable[Sense]) -> str:
    """Keep what can rename one word to another: distinct synsets of two or more single words."""
    members = defaultdict(set)
    for synset, lemma in senses:
        if " " not in lemma and "_" not in lemma:
            members[synset].add(fold_lemma(lemma))
    lines = {"\t".join([synset[-1], *sorted(lemmas)]) for synset, lemmas in members.items() if len(lemmas) > 1}
    return "".join(f"{line}\n" for line in sorted(lines))


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    wordnets = data / "wordnets"
    senses = {lang: multilingual_senses(wordnets / name for name in names) for lang, names in MULTILINGUAL.items()}
    senses["en"] = princeton_senses(wordnets / "en_pwn30/lemma_pos_synsets.tsv.gz")
    for lang, source in senses.items():
        lines = table_text(source).encode()
        with atomic_write(synonyms_path(lang), "wb") as file:
            file.write(gzip.compress(FORMAT_LINE + lines, mtime=0))
        click.echo(f"{lang}: {len(lines.splitlines())} synsets")


if __name__ == "__main__":
    main()
