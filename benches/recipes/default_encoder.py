"""Make the default model from end to end: `python benches/recipes/default_encoder.py DATA WIKTIONARY WORK`.

It needs the `train` extra, what meaning_tables.py lists, and 15 GB in WORK, where a stopped run goes on.
"""

import logging
from pathlib import Path

import click
from encoder_text import shippable, write_text
from meaning_tables import build_lexicon

from labdep_fast._util.files import atomic_write
from labdep_fast.training.encoder import EncoderRecipe, train_encoder

TEACHER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
METRICS = ("COMET", "MetricX-23", "BLEURT-20", "RoBLEURT", "BLEURT", "wmt20-comet-da", "Prism-ref")
REPEATED = ("wmt21-mqm", "ted21-mqm")  # their -spans sets hold the same rows
TREEBANKS = ("en_ewt/train", "en_gum_open/train", "de_gsd/*", "es_gsd/*", "fr_gsd/*", "ja_gsd/train")
# Professionals' judgements of modern systems count most, and single ratings by a crowd least.
WEIGHTS = {"wmt23-mqm": 3.0, "wmt23-weak": 1.0, "wmt21-unjudged": 0.7, "wmt20-da": 0.7, "wmt24-esa": 0.7}
WEIGHTS |= dict.fromkeys(["wmt20-mqm", "wmt21-mqm-spans", "ted21-mqm-spans"], 2.0)
OTHER_WEIGHT = 0.3
IMITATION_WORDS = 30_000_000
TUNING_WORDS, TUNING_RUNS = 10_000_000, 4


def default_recipe(data: Path, wiktionary: Path, work: Path) -> EncoderRecipe:
    judgements = [path for path in shippable(data) if path.parent.name not in REPEATED]
    text = write_text(data, work / "text")
    treebanks = [(name[:2], path) for name in TREEBANKS for path in sorted(data.glob(f"treebanks/{name}.conllu.gz"))]
    lexicon = work / "meaning/tables.bin"
    if not lexicon.exists():
        tables = build_lexicon(wiktionary, lexicon.parent, [path.stem for path in text])
        with atomic_write(lexicon, "wb") as file:
            file.write(tables)
    return EncoderRecipe(
        judgements,
        metrics=METRICS,
        weights={str(path): WEIGHTS.get(path.parent.name, OTHER_WEIGHT) for path in judgements},
        teacher=TEACHER,
        revision=REVISION,
        text=text,
        treebanks=treebanks,
        lexicon=lexicon,
        imitation_words=IMITATION_WORDS,
        words=TUNING_WORDS,
        runs=TUNING_RUNS,
    )


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("wiktionary", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("work", type=click.Path(file_okay=False, path_type=Path))
@click.option("-o", "--output", default="labdep_fast/data/default.model", show_default=True)
def main(data: Path, wiktionary: Path, work: Path, output: str) -> None:
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    logging.getLogger("labdep_fast").setLevel(logging.INFO)
    train_encoder(default_recipe(data, wiktionary, work), work).save(output)


if __name__ == "__main__":
    main()
