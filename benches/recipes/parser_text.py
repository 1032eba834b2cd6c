"""Choose the unlabelled text that a built-in parser learns from.

It is the human translations of the training judgements and the parallel corpora, a few MT outputs of each, and
variants of those with similar words swapped in. The data has few topics, and the variants bring in the rest of
the vocabulary.
"""

from __future__ import annotations

import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import torch
from segment_split import TEST_SET, kept_for_testing

from labdep_fast._util.files import atomic_write
from labdep_fast.learning.reading import read_judgements
from labdep_fast.syntax.conllu import read_sentences
from labdep_fast.syntax.training.language_model import LanguageModel
from labdep_fast.text.cleaning import clean
from labdep_fast.text.lines import read_lines

JUDGED_SETS = """ted21-mqm wmt10-rr wmt10-rr-mturk wmt12-rr wmt13-da wmt13-rr wmt15-da wmt16-da wmt21-da wmt21-mqm
    wmt22-da"""
CORPORA = "newstest2013 ntrex"
OUTPUTS_EACH = {"en": 3, "de": 2, "es": 2, "fr": 2}  # MT outputs for each reference
VARIANTS = 50_000
NEIGHBOURS = 24
SWAP_RATE = 0.35
COMMON_WORDS = 250  # never swapped, since they hold the sentence together


def translations(data: Path, lang: str) -> Iterator[tuple[str, str | None]]:
    """Each human line, with one MT output for the same source if there is one."""
    for name in JUDGED_SETS.split():
        folder = data / "judgements/train" / name
        for path in sorted(folder.glob(f"*-{lang}.tsv.gz")):
            judged = read_judgements(path)
            if lang != "en" and name == TEST_SET:
                judged = judged.select(~kept_for_testing(judged))
            yield from zip(judged.references, judged.hypotheses, strict=True)
        if lang == "en":
            for path in sorted(folder.glob("en-*.tsv.gz")):
                yield from ((source, None) for source in read_judgements(path).sources)
    for path in sorted(path for name in CORPORA.split() for path in data.glob(f"parallel/{name}/{lang}*.txt")):
        references = list(read_lines(path))
        yield from ((line, None) for line in references)
        for system in sorted(path.parent.glob(f"mt/*-{lang}/*.txt")):
            yield from zip(references, read_lines(system), strict=True)


def variants(lines: list[str], model: LanguageModel, rng: random.Random) -> Iterator[str]:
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

    for line in rng.sample(lines, min(len(lines), VARIANTS)):
        yield " ".join(map(swap, line.split()))


def write_text(data: Path, lang: str, output: Path, neighbour_model: str | None) -> None:
    """Variants are added if there is a `neighbour_model`, whose embeddings say which words are similar."""
    outputs_each, rng = OUTPUTS_EACH[lang], random.Random(1)
    groups: defaultdict[str, set[str]] = defaultdict(set)
    for reference, hypothesis in translations(data, lang):
        groups[clean(reference)].update([clean(hypothesis)] if hypothesis else [])
    lines, spare = [], []
    for reference in rng.sample(sorted(groups), len(groups)):
        outputs = rng.sample(sorted(groups[reference]), len(groups[reference]))
        lines += [reference, *outputs[:outputs_each]]
        spare += [reference, *outputs[outputs_each : outputs_each + 2]]
    if neighbour_model:
        for path in sorted(data.glob(f"treebanks/{lang}_*/train.conllu.gz")):
            spare += 2 * [clean(sentence.text) for sentence in read_sentences(path) if len(sentence.words) > 4]
        lines += variants(spare, LanguageModel(neighbour_model, output.parent), rng)
    with atomic_write(output) as file:
        file.writelines(line + "\n" for line in dict.fromkeys(lines) if line)
