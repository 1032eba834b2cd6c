"""Prints the tables of docs/guides/diagnosis.md: python benches/diagnosis_figures.py DATA"""

import argparse
from itertools import combinations
from pathlib import Path

import numpy as np
from markdown_table import print_table

from labdep_fast import Metric, read_segments
from labdep_fast.diagnosis import diagnose
from labdep_fast.diagnosis.comparison import Comparison
from labdep_fast.syntax.loading import builtin_languages

PUD_LANGUAGES = ["en", "de", "es", "fr", "ja"]
DIRECTIONS = ["de-en", "es-en", "fr-en", "en-es"]
HALVINGS = 100


def top_feature(comparison: Comparison) -> str:
    return f"`{comparison.features[0].name}`"


def native_languages(data: Path) -> None:
    treebanks = [read_segments(data / f"treebanks/{lang}_pud/test.conllu.gz") for lang in PUD_LANGUAGES]
    names = list(map("-".join, combinations(PUD_LANGUAGES, 2)))
    full, plain = (diagnose(*treebanks, attribute_counts=counts).comparisons for counts in (True, False))
    rows = (
        [name, one.distance, top_feature(one), other.distance, top_feature(other)]
        for name, one, other in zip(names, full, plain, strict=True)
    )
    print("Native languages, gold PUD trees\n")
    print_table([["Pair", "Distance", "Top feature", "Without attribute counts", "Top feature"], *rows])
    japanese = full[names.index("en-ja")]
    removals = ([f"`{name}`", distance] for name, distance in japanese.removal_curve)
    print("English against Japanese\n")
    print_table([["Removed", "Distance"], ["nothing", japanese.distance], *removals])


def coverage(data: Path) -> None:
    english = read_segments(data / "treebanks/en_pud/test.conllu.gz")
    held = 0
    for seed in range(HALVINGS):
        halves = np.random.default_rng(seed).permutation(len(english)).reshape(2, -1)
        distance = diagnose(*([english[line] for line in half] for half in halves), seed=seed).distance
        held += distance.low <= 0 <= distance.high
    print(f"Random halves of English PUD: the interval holds 0 in {held} of {HALVINGS} runs.\n")


def machine_translation(data: Path) -> None:
    folder = data / "parallel/newstest2013"
    languages = sorted({lang for direction in DIRECTIONS for lang in direction.split("-")})
    metrics = {lang: Metric("lfg-f", lang, nbest=1) for lang in languages if lang in builtin_languages()}
    if missing := [lang for lang in languages if lang not in metrics]:
        print(f"No built-in parser for {', '.join(missing)}: what needs one is left out.\n")
    human = {lang: metric.parse(read_segments(folder / f"{lang}.txt")) for lang, metric in metrics.items()}
    rows = []
    for direction in DIRECTIONS:
        source, target = direction.split("-")
        for path in sorted((folder / "mt" / direction).iterdir()) if target in metrics else []:
            output = metrics[target].parse(read_segments(path))
            pair = diagnose(human[target], output, source=human.get(source), attribute_counts=False).comparison
            cells = [pair.distance, pair.boosted, pair.length_baseline, pair.control, top_feature(pair)]
            rows.append([direction, path.stem.split(".")[0], *cells, *(pair.transfer or ["", ""])])
    header = ["Direction", "System", "Distance", "Boosted", "Length alone", "Control", "Top feature", "Source", "Gain"]
    print("MT output against its reference, newstest2013, without attribute counts\n")
    print_table([header, *rows])
    print("Parsers:", ", ".join(metric.parser.identity for metric in metrics.values()))


if __name__ == "__main__":
    parts = {"native": native_languages, "coverage": coverage, "mt": machine_translation}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="folder with treebanks/ and parallel/")
    parser.add_argument("--only", choices=parts)
    arguments = parser.parse_args()
    for name in [arguments.only] if arguments.only else parts:
        parts[name](arguments.data)
