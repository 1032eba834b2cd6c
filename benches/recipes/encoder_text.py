"""Choose the unlabelled text that the default encoder learns from, a file for each language."""

from __future__ import annotations

import random
from collections import defaultdict
from pathlib import Path

from labdep_fast._util.files import atomic_write
from labdep_fast.text.cleaning import clean
from labdep_fast.text.lines import read_lines

NTREX_LINES = 900  # the rest stays unseen, for measuring the scale
# Characters from the judgement files: over half human text where there is enough, and else MT output.
JUDGED = {"en": 4.5e6, "de": 2.8e6, "ru": 1.3e6, "es": 0.9e6, "fr": 0.7e6, "cs": 0.6e6, "zh": 0.6e6, "ja": 0.2e6}
OTHER_JUDGED = 0.08e6
# Characters from Common Voice: for these languages, for the others of the data folder, and for the rest.
VOICE = {"en": 1.5e6, "de": 0.9e6, "ru": 0.5e6, "zh": 0.15e6}
NAMED_VOICE, OTHER_VOICE = 50_000, 14_000
LEAST_VOICE = 3000
LARGEST_VOICE_FILES = {
    "batch3.664k.ab.txt", "bn/sentence-collector.txt", "wiki.bn.txt", "wiki.ca.txt", "europarl-v7-de.txt",
    "wiki.de.txt", "wiki.en.txt", "wiki.es.txt", "wiki-1.fr.txt", "wiki-2.fr.txt", "hy_wiki.txt", "wiki.it.txt",
    "wiki.ka.txt", "mhr/sentence-collector.txt", "partner.rw.txt", "wiki.tr.txt",
}  # fmt: skip
HUMAN_SHARE = 0.55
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


def voice_text(voice: Path) -> dict[str, set[str]]:
    """Common Voice's sentences by language, but for those of its largest files."""
    lines: defaultdict[str, set[str]] = defaultdict(set)
    for path in voice.glob("*/*.txt"):
        if not any(map(path.match, LARGEST_VOICE_FILES)):
            lines[path.parent.name.partition("-")[0]].update(path.read_text("utf-8").splitlines())
    return lines


def write_text(data: Path, voice: Path, folder: Path) -> tuple[list[Path], list[Path]]:
    """The files of the data folder's languages, and those of the others."""
    ntrex = data / "parallel/ntrex"
    paths = [*ntrex.glob("??.txt"), *ntrex.glob("more/??.txt.gz")]
    texts = defaultdict(list, {path.name[:2]: list(read_lines(path))[:NTREX_LINES] for path in paths})
    human, machine = judged_text(data)
    for lang, lines in human.items():
        budget = JUDGED.get(lang, OTHER_JUDGED)
        chosen = sample(lines, budget * HUMAN_SHARE)
        texts[lang] += chosen + sample(machine[lang], budget - sum(map(len, chosen)))
    named = set(texts)
    for lang, lines in voice_text(voice).items():
        chosen = sample(lines, VOICE.get(lang, NAMED_VOICE if lang in named else OTHER_VOICE))
        if sum(map(len, chosen)) >= LEAST_VOICE:
            texts[lang] += chosen
    folder.mkdir(parents=True, exist_ok=True)
    for lang, lines in texts.items():
        with atomic_write(folder / f"{lang}.txt") as file:
            file.writelines(f"{cleaned}\n" for line in lines if (cleaned := clean(line)))
    own, others = (sorted(folder / f"{lang}.txt" for lang in langs) for langs in (named, texts.keys() - named))
    return own, others
