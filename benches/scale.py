"""Where good, unrelated and untranslated text lie on the default model's scale, as a Markdown table."""

from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np
from markdown_table import print_table
from recipes.encoder_text import NTREX_LINES

from labdep_fast import Metric
from labdep_fast.learning.reading import read_judgements
from labdep_fast.text.lines import read_lines


def best_systems(metric: Metric, data: Path) -> dict[str, list[float]]:
    """By target language, the highest corpus score in each WMT22 set and among the WMT24 outputs."""
    found: dict[str, list[float]] = {}
    for path in sorted(data.glob("judgements/dev/wmt22-mqm/*.tsv.gz")):
        judged = read_judgements(path)
        scores = metric.segment_scores(judged.hypotheses, [judged.references])[judged.item]
        means = np.bincount(judged.system, scores) / np.bincount(judged.system)
        found.setdefault(path.name[3:5], []).append(means.max())
    for folder in sorted(data.glob("parallel/wmt24/mt/*")):
        references = [list(read_lines(data / f"parallel/wmt24/{folder.name[3:]}.txt"))]
        scores = [metric.corpus_score(list(read_lines(path)), references).score for path in folder.iterdir()]
        found.setdefault(folder.name[3:], []).append(max(scores))
    return found


def table(metric: Metric, data: Path) -> Iterator[list[str]]:
    paths = [*data.glob("parallel/ntrex/??.txt"), *data.glob("parallel/ntrex/more/??.txt.gz")]
    texts = {path.name[:2]: list(read_lines(path))[NTREX_LINES:] for path in paths}
    best, others = best_systems(metric, data), []
    yield ["Language", "Best systems", "Unrelated", "Untranslated"]
    for lang, lines in sorted(texts.items()):
        wrong = lines[200:] + lines[:200], texts["de" if lang == "en" else "en"]
        scores = [metric.corpus_score(hypotheses, [lines]).score for hypotheses in wrong]
        if lang in best:
            yield [lang, ", ".join(f"{score:.0f}" for score in best[lang]), *(f"{score:.0f}" for score in scores)]
        else:
            others.append(scores)
    yield [f"{len(others)} others", "", *(f"{min(column):.0f} to {max(column):.0f}" for column in np.transpose(others))]


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("-m", "--model", default="default")
def main(data: Path, model: str) -> None:
    print_table(table(Metric(model), data))


if __name__ == "__main__":
    main()
