"""Write the unlabelled text that a built-in parser learns from: parser_text.py DATA LANG OUTPUT

It is the human translations of the training judgements and the parallel corpora, a few MT outputs of each, and
variants of those with similar words swapped in. The data has few topics, and the variants bring in the rest of
the vocabulary.
"""

from __future__ import annotations

import argparse
import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import torch

from labdep_fast._util.files import atomic_write
from labdep_fast.syntax.conllu import read_sentences
from labdep_fast.syntax.training.language_model import LanguageModel
from labdep_fast.text.cleaning import clean
from labdep_fast.text.lines import read_lines

# MT outputs for each reference, and variant lines.
AMOUNTS = {"en": (3, 50_000), "de": (2, 0), "es": (2, 0), "fr": (2, 0)}
NEIGHBOUR_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
NEIGHBOURS = 24
SWAP_RATE = 0.35
COMMON_WORDS = 250  # never swapped, since they hold the sentence together


def translations(data: Path, lang: str) -> Iterator[tuple[str, str | None]]:
    """Each human line, with one MT output for the same source if there is one."""
    for path in sorted((data / "judgements/train").glob("*/*.tsv.gz")):
        source, target = path.name[:5].split("-")
        if lang not in (source, target) or path.parent.name.endswith(("adequacy", "fluency")):
            continue
        header, *rows = (line.split("\t") for line in read_lines(path))
        for row in (dict(zip(header, cells, strict=True)) for cells in rows):
            if lang != "en" and path.parent.name == "wmt12-rr" and int(row["segment"]) % 5 == 0:
                continue  # the test set of these languages
            if lang == target:
                yield row["reference"], row["hypothesis"]
            elif lang == "en":
                yield row["source"], None
    for path in sorted(data.glob(f"parallel/*/{lang}*.txt")):
        references = list(read_lines(path))
        yield from ((line, None) for line in references)
        for system in sorted(path.parent.glob(f"mt/*-{lang}/*.txt")):
            yield from zip(references, read_lines(system), strict=True)


def variants(lines: list[str], count: int, cache: Path, rng: random.Random) -> Iterator[str]:
    model = LanguageModel(NEIGHBOUR_MODEL, cache)
    frequency = Counter(word.lower() for line in lines for word in line.split())
    common = {word for word, _ in frequency.most_common(COMMON_WORDS)}
    words = [word for word, starts in model.vocabulary() if starts and word.isalpha() and word.isascii()]
    words = [word for word in words if len(word) > 2 and word not in common]
    vectors = torch.nn.functional.normalize(model.embeddings(words) - model.embeddings(words).mean(0)).bfloat16()
    nearest = torch.cat([(part @ vectors.T).topk(NEIGHBOURS + 1).indices[:, 1:] for part in vectors.split(1024)])
    index = {word: row for row, word in enumerate(words)}

    def inflection(word: str) -> str:
        return next((ending for ending in ("ing", "ed", "ly", "s") if word.endswith(ending)), "")

    def swap(word: str) -> str:
        if word.lower() not in index or rng.random() > SWAP_RATE:
            return word
        similar = [words[row] for row in nearest[index[word.lower()]].tolist()]
        similar = [other for other in similar if inflection(other) == inflection(word) and other[:4] != word[:4]]
        if not similar:
            return word
        chosen = rng.choices(similar, [1 / (2 + frequency[other]) for other in similar])[0]
        frequency[chosen] += 1
        return chosen.capitalize() if word[0].isupper() else chosen

    for line in rng.sample(lines, count):
        yield " ".join(map(swap, line.split()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("lang", choices=AMOUNTS)
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    outputs_each, variant_count = AMOUNTS[args.lang]
    rng = random.Random(1)

    groups: defaultdict[str, set[str]] = defaultdict(set)
    for reference, hypothesis in translations(args.data, args.lang):
        groups[clean(reference)].update([clean(hypothesis)] if hypothesis else [])
    lines, spare = [], []
    for reference in rng.sample(sorted(groups), len(groups)):
        outputs = rng.sample(sorted(groups[reference]), len(groups[reference]))
        lines += [reference, *outputs[:outputs_each]]
        spare += [reference, *outputs[outputs_each : outputs_each + 2]]
    if variant_count:
        for path in sorted(args.data.glob(f"treebanks/{args.lang}_*/train.conllu.gz")):
            spare += 2 * [clean(sentence.text) for sentence in read_sentences(path) if len(sentence.words) > 4]
        lines += variants(spare, variant_count, args.output.parent, rng)
    with atomic_write(args.output) as file:
        file.writelines(line + "\n" for line in dict.fromkeys(lines) if line)


if __name__ == "__main__":
    main()
