"""What adapting the default model gains: train on half the segments of a judgement file, and test on the rest."""

import random
import tempfile
from pathlib import Path

import click
from markdown_table import print_table

from labdep_fast import Metric
from labdep_fast.cli.judgement_options import estimate_text, figure
from labdep_fast.correlation import correlate
from labdep_fast.text.lines import read_lines
from labdep_fast.training.encoder import EncoderRecipe, train_encoder


def halves(path: Path, folder: Path) -> tuple[Path, Path]:
    header, *rows = read_lines(path)
    column = header.split("\t").index("reference")
    references = sorted({row.split("\t")[column] for row in rows})
    first = set(random.Random(1).sample(references, len(references) // 2))
    paths = folder / "train.tsv", folder / "test.tsv"
    for half, wanted in zip(paths, (True, False), strict=True):
        kept = [row for row in rows if (row.split("\t")[column] in first) == wanted]
        half.write_text("\n".join([header, *kept, ""]), encoding="utf-8")
    return paths


@click.command(help=__doc__)
@click.argument("judgements", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(judgements: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        train, test = halves(judgements, Path(folder))
        train_encoder(EncoderRecipe([train], init="default"), Path(folder)).save(adapted := f"{folder}/adapted.model")
        found = correlate([test], [Metric(), Metric(adapted)], measures=["pairwise"])
    accuracies = found.mean["pairwise"]
    chrf, before, after = (accuracies[name] for name in ("chrF", *found.signatures))
    figures = [figure(accuracy.value, "pairwise") for accuracy in (chrf, before, after)]
    print_table([["chrF", "`default`", "Adapted", "Gain"], [*figures, estimate_text(after - before, "pairwise", "+")]])


if __name__ == "__main__":
    main()
