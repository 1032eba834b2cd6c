"""How often real outputs score lower once they are damaged, and what runaway text scores.

    python benches/damage.py judgements/dev/*/*.tsv.gz [-m MODEL] [--rows N]

The edits are seeded, and cut text without spaces into stretches of three letters. One that changes nothing is not
counted. A preface is a chatbot's, in English or in the language of the file's name (xx-LANGUAGE.tsv.gz).
"""

import argparse
import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from markdown_table import print_table

from labdep_fast import Metric
from labdep_fast.encoder.training import damage
from labdep_fast.learning.judgements import Judgements
from labdep_fast.learning.reading import read_judgements

EDITS = {"Halved": damage.halved, "Doubled": damage.doubled, "Looped": damage.looped, "Shuffled": damage.shuffled}
RUNAWAYS = {"Reference 40 times": lambda text: " ".join([text] * 40), "3,000 dots": lambda text: text + "." * 3000}
RUNAWAY_ROWS = 50
PREFACES = {
    "en": ["Here is the translation: ", "Sure! ", "Translation: "],
    "de": ["Hier ist die Übersetzung: ", "Gerne! "],
    "es": ["Aquí está la traducción: ", "¡Claro! "],
    "fr": ["Voici la traduction : ", "Bien sûr ! "],
    "ru": ["Вот перевод: ", "Конечно! "],
    "cs": ["Zde je překlad: ", "Jistě! "],
    "zh": ["以下是翻译：", "当然可以！"],
    "ja": ["翻訳は次のとおりです：", "もちろんです！"],
}


def share_lower(metric: Metric, outputs: Sequence[str], edited: Sequence[str], references: Sequence[str]) -> float:
    before, after = (metric.segment_scores(texts, [references]) for texts in (outputs, edited))
    return float((after < before)[np.not_equal(outputs, edited)].mean())


def measure(metric: Metric, judged: Judgements, language: str, rows: int) -> list[str]:
    rng = random.Random(1)
    pairs = [pair for pair in zip(judged.hypotheses, judged.references, strict=True) if all(map(str.strip, pair))]
    outputs, references = map(list, zip(*rng.sample(pairs, min(rows, len(pairs))), strict=True))
    edited = [[edit(text, "", rng) for text in outputs] for edit in EDITS.values()]
    edited.append([rng.choice(PREFACES["en"] + PREFACES.get(language, [])) + text for text in outputs])
    shares = [share_lower(metric, outputs, texts, references) for texts in edited]
    few = references[:RUNAWAY_ROWS]
    highest = [metric.segment_scores(list(map(edit, few)), [few]).max() for edit in RUNAWAYS.values()]
    return [*(f"{share:.1%}" for share in shares), *(f"{score:.1f}" for score in highest)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path, help="judgement files")
    parser.add_argument("-m", "--model", default="default")
    parser.add_argument("--rows", type=int, default=4000, help="outputs drawn from each file")
    arguments = parser.parse_args()
    metric = Metric(arguments.model)
    table = [["Set", *EDITS, "Prefaced", *(f"{name}, highest score" for name in RUNAWAYS)]]
    for path in arguments.files:
        pair = path.name.partition(".")[0]
        figures = measure(metric, read_judgements(path), pair.rpartition("-")[2], arguments.rows)
        table.append([f"{path.parent.name} {pair}", *figures])
    print_table(table)


if __name__ == "__main__":
    main()
