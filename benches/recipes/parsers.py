"""Make a built-in parser and the models that depend on it: `python benches/recipes/parsers.py DATA WORK LANG`.

It needs the `train` extra. WORK keeps the teacher's states (10 GB for English) and checkpoints, so a stopped run goes
on where it was. Make English first: the other languages' SVMs also learn from English edits.
"""

from __future__ import annotations

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import click
import english_edits
import paper_models
import syntactic_models
from huggingface_hub import snapshot_download
from parser_text import write_text
from segment_split import half

from labdep_fast import Metric
from labdep_fast._util.files import DATA_FOLDER
from labdep_fast.learning.judgements import Judgements
from labdep_fast.learning.preferences import preference_groups
from labdep_fast.learning.reading import read_judgements
from labdep_fast.syntax.training.recipe import Recipe, train_parser

ROBERTA = "FacebookAI/roberta-base@e2da8e2f811d1448a5b465c236feacd80ffbac7b"
XLM_ROBERTA = "FacebookAI/xlm-roberta-base@e73636d4f797dec63c3081bb6ed5c7b0bb3f2089"
MINILM = "sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
MULTILINGUAL_MINILM = (
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2@e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
)
EDITED_SETS = "wmt13-rr wmt21-da wmt22-da"
FIRST_PARSER_EPOCHS = 8


@dataclass(frozen=True)
class Language:
    treebanks: str
    judgements: str = "wmt12-rr"
    dev: str = ""
    teacher: str = XLM_ROBERTA
    embeddings: tuple[str, ...] = ()
    subtypes: frozenset[str] | None = None
    pieces: int = 20_000
    epochs: int = 14


LANGUAGES = {
    "en": Language(
        treebanks="en_ewt/train en_gum_open/train en_gum_open/test",
        judgements="wmt21-da wmt22-da wmt15-da ted21-mqm wmt13-rr",
        dev="en_ewt/dev en_gum_open/dev",
        teacher=ROBERTA,
        embeddings=(MINILM,),
        pieces=34_000,
    ),
    "de": Language(
        treebanks="de_gsd/dev de_gsd/test",
        judgements="wmt12-rr wmt21-mqm ted21-mqm",
        embeddings=(MULTILINGUAL_MINILM,),
        pieces=28_000,
        epochs=20,
    ),
    "es": Language(
        treebanks="es_ancora/dev es_ancora/test es_gsd/dev es_gsd/test",
        subtypes=frozenset(["nsubj:pass", "aux:pass", "acl:relcl", "expl:pv", "expl:pass"]),
    ),
    "fr": Language(treebanks="fr_gsd/dev fr_gsd/test fr_rhapsodie/train fr_parisstories/train"),
}


def downloaded(pinned: str) -> str:
    name, commit = pinned.split("@")
    files = ["config.json", "model.safetensors", "*token*.json", "vocab.*", "merges.txt", "*.model"]
    return snapshot_download(name, revision=commit, allow_patterns=files)


def treebanks(data: Path, names: str) -> list[Path]:
    return [data / f"treebanks/{name}.conllu.gz" for name in names.split()]


def judgements(data: Path, sets: str, lang: str) -> Iterator[Judgements]:
    for name in sets.split():
        for path in sorted(data.glob(f"judgements/train/{name}/*-{lang}.tsv.gz")):
            yield read_judgements(path) if lang == "en" else half(read_judgements(path), name, odd=True)


def edit_rankings(data: Path, work: Path) -> Judgements:
    """Edits such as swapped roles need parses. A first parser, from the treebanks alone, gives them."""
    first = Recipe(treebanks(data, LANGUAGES["en"].treebanks), "en", epochs=FIRST_PARSER_EPOCHS)
    train_parser(first, work).save(work / "first.parser")
    metric = Metric("lfg-f", parser=work / "first.parser", nbest=1)
    cases = english_edits.good_cases(list(judgements(data, EDITED_SETS, "en")), metric, most=700)
    english_edits.write_rankings(cases, work / "edits.tsv")
    return read_judgements(work / "edits.tsv")


def parser_recipe(data: Path, work: Path, lang: str) -> Recipe:
    language = LANGUAGES[lang]
    judged = list(judgements(data, language.judgements, lang))
    if lang == "en":
        judged.append(edit_rankings(data, work))
    write_text(data, lang, work / f"{lang}.txt", downloaded(MINILM) if lang == "en" else None)
    return Recipe(
        treebanks(data, language.treebanks),
        lang,
        dev=treebanks(data, language.dev),
        teacher=downloaded(language.teacher),
        text=[work / f"{lang}.txt"],
        embeddings=list(map(downloaded, language.embeddings)),
        preferences=[list(preference_groups(part)) for part in judged],
        subtypes=language.subtypes,
        pieces=language.pieces,
        epochs=language.epochs,
    )


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("work", type=click.Path(file_okay=False, path_type=Path))
@click.argument("lang", type=click.Choice(LANGUAGES))
def main(data: Path, work: Path, lang: str) -> None:
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    logging.getLogger("labdep_fast").setLevel(logging.INFO)
    work.mkdir(parents=True, exist_ok=True)
    train_parser(parser_recipe(data, work, lang), work).save(DATA_FOLDER / f"{lang}.parser")
    syntactic_models.rebuild(data, lang)
    if lang == "en":
        paper_models.rebuild(data)


if __name__ == "__main__":
    main()
