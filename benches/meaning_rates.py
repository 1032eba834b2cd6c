"""How often a right translation scores above a near copy with one error, beside chrF.

    python benches/meaning_rates.py [FILE ...] [-m MODEL] [--failures]

A FILE is a table with the columns reference, good, bad, and phenomenon or kind (lang too, if there are several), or
pairs in the notation of meaning_pairs/README.md. With none, it prints the tables of docs/how-it-works/meaning.md.
A tie is a loss.
"""

import argparse
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from markdown_table import print_table
from numpy.typing import NDArray

from labdep_fast import Metric
from labdep_fast.learning.baselines import baseline_scores
from labdep_fast.text.lines import read_lines
from labdep_fast.text.tables import read_table

PAIRS = Path(__file__).with_name("meaning_pairs")
FLUENCY = {"jumble", "subject_verb_dis", "typo"}  # MENLI's kinds that leave the meaning as it was
LANGUAGES = ["en", "de", "es", "fr", "zh", "ja", "ru", "cs"]
CHOICE = re.compile(r"\[([^][]*\|[^][]*)\]")

Flags = NDArray[np.bool_]


class Triple(NamedTuple):
    kind: str
    language: str
    reference: str
    good: str
    bad: str


def version(line: str, index: int) -> str:
    def chosen(match: re.Match[str]) -> str:
        choices = match[1].split("|")
        return choices[index] if index < len(choices) and choices[index] != "=" else choices[0]

    return CHOICE.sub(chosen, line)


def written_triples(path: Path) -> Iterator[Triple]:
    language = ""
    for line in filter(None, read_lines(path)):
        if line.startswith("# "):
            language = line[2:]
        else:
            kind, _, text = line.partition(": ")
            yield Triple(kind, language, *(version(text, index) for index in range(3)))


def read_triples(path: Path) -> list[Triple]:
    if path.suffix == ".txt":
        return list(written_triples(path))
    table = read_table(path, "utf-8", {"reference", "good", "bad"}.issubset, "columns for reference, good and bad")
    kinds = table.texts(table.find("phenomenon") or "kind")
    languages = table.texts("lang") if table.find("lang") else [""] * len(kinds)
    rows = zip(kinds, languages, *map(table.texts, ["reference", "good", "bad"]), strict=True)
    return [Triple(*row) for row in rows if row[0] not in FLUENCY]


def wins(metric: Metric | str, triples: Sequence[Triple]) -> Flags:
    _, _, references, *sides = map(list, zip(*triples, strict=True))
    if isinstance(metric, str):
        good, bad = (baseline_scores(metric, texts, references) for texts in sides)
    else:
        good, bad = (metric.segment_scores(texts, [references]) for texts in sides)
    return good > bad


def percent(won: Flags) -> str:
    return f"{won.mean():.0%}" if len(won) else ""


def print_rates(triples: Sequence[Triple], ours: Flags, chrf: Flags) -> None:
    """By kind, and where there are several languages by language too."""
    kinds = np.array([triple.kind for triple in triples])
    languages = np.array([triple.language if triple.language in LANGUAGES else "Others" for triple in triples])
    columns = {name: languages == name for name in [*LANGUAGES, "Others"] if name in languages}
    columns = columns if len(columns) > 1 else {}
    table = [["Kind", "Pairs", "chrF", "Ours", *columns]]
    for name, rows in {**{kind: kinds == kind for kind in dict.fromkeys(kinds)}, "All": kinds != ""}.items():
        cells = [
            f"{ours[rows & own].sum()}/{(rows & own).sum()}" if any(rows & own) else "" for own in columns.values()
        ]
        if name == "All":
            cells = [percent(ours[own]) for own in columns.values()]
        table.append([name, f"{rows.sum():,}", percent(chrf[rows]), percent(ours[rows]), *cells])
    print_table(table)


def print_failures(metric: Metric, triples: Sequence[Triple], won: Flags) -> None:
    for triple in (triple for triple, right in zip(triples, won, strict=True) if not right):
        print(f"{triple.kind} {triple.language}: {triple.reference}")
        for label, errors in zip(
            ("good", "bad"), metric.error_spans(triple[3:], [[triple.reference] * 2]), strict=True
        ):
            majors = " ".join(error.category for error in errors if error.severity == "major")
            print(f"  {label:4} {errors.score:5.1f} {errors.hypothesis}  {majors}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path, default=[PAIRS / "held-out.txt"])
    parser.add_argument("-m", "--model", default="default")
    parser.add_argument("--failures", action="store_true", help="also list the pairs that the right translation loses")
    arguments = parser.parse_args()
    metric = Metric(arguments.model)
    for path in arguments.files:
        triples = read_triples(path)
        ours = wins(metric, triples)
        print(f"{path.parent.name}/{path.name}: {ours.sum():,} of {len(ours):,}\n")
        print_rates(triples, ours, wins("chrF", triples))
        if arguments.failures:
            print_failures(metric, triples, ours)


if __name__ == "__main__":
    main()
