"""Choose the unlabelled text that the default encoder learns from, a file for each language."""

from __future__ import annotations

import random
from collections import defaultdict
from pathlib import Path

from labdep_fast._util.files import atomic_write
from labdep_fast.text.cleaning import clean
from labdep_fast.text.lines import read_lines

NTREX_LINES = 600  # the rest stays unseen, for measuring the scale
# Characters from the judgement files: mostly human text, and MT output where that runs short.
BUDGETS = {"en": 1_000_000, "de": 900_000, "ru": 500_000, "es": 250_000, "fr": 250_000, "cs": 250_000}
BUDGETS |= {"zh": 300_000, "ja": 80_000}
OTHER_BUDGET = 40_000
HUMAN_SHARE = 0.75
LONGEST_LINE = 600


def shippable(data: Path) -> list[Path]:
    """The training judgements, but for the non-commercial ones."""
    paths = sorted((data / "judgements/train").glob("*/*.tsv.gz"))
    return [path for path in paths if not path.parent.name.endswith(("adequacy", "fluency"))]


def judged_text(data: Path) -> tuple[dict[str, set[str]], dict[str, set[str]]]:
    """Human lines and MT outputs by language. English sources are left out: test sets share them."""
    human: defaultdict[str, set[str]] = defaultdict(set)
    machine: defaultdict[str, set[str]] = defaultdict(set)
    for path in shippable(data):
        source, target = path.name[:5].split("-")
        header, *rows = (line.split("\t") for line in read_lines(path))
        for row in (dict(zip(header, cells, strict=True)) for cells in rows):
            human[target].add(row["reference"])
            machine[target].add(row["hypothesis"])
            if source != "en":
                human[source].add(row["source"])
    for lang in "de", "es", "fr":
        human[lang].update(read_lines(data / f"parallel/newstest2013/{lang}.txt"))
    return human, machine


def sample(lines: set[str], characters: float) -> list[str]:
    chosen = []
    for line in random.Random(1).sample(sorted(lines), len(lines)):
        if characters > 0 and 0 < len(line) <= LONGEST_LINE:
            chosen.append(line)
            characters -= len(line)
    return chosen


def write_text(data: Path, folder: Path) -> list[Path]:
    ntrex = data / "parallel/ntrex"
    paths = [*ntrex.glob("??.txt"), *ntrex.glob("more/??.txt.gz")]
    texts = defaultdict(list, {path.name[:2]: list(read_lines(path))[:NTREX_LINES] for path in paths})
    human, machine = judged_text(data)
    for lang, lines in human.items():
        budget = BUDGETS.get(lang, OTHER_BUDGET)
        chosen = sample(lines, budget * HUMAN_SHARE)
        texts[lang] += chosen + sample(machine[lang], budget - sum(map(len, chosen)))
    folder.mkdir(parents=True, exist_ok=True)
    for lang, lines in texts.items():
        with atomic_write(folder / f"{lang}.txt") as file:
            file.writelines(f"{cleaned}\n" for line in lines if (cleaned := clean(line)))
    return sorted(folder / f"{lang}.txt" for lang in texts)
