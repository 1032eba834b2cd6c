"""The lemmatiser's tables: listed words, and edit rules by tag and ending for the rest."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import takewhile
from operator import eq

from labdep_fast.syntax.training.spelling import table
from labdep_fast.syntax.training.treebank import Tree

_LONGEST_ENDING = 5  # kept in step with csrc/parser/lexicon.cpp
_RULES_PER_ENDING = 3


def lemma_tables(trees: Sequence[Tree], tag_classes: Mapping[tuple[str, str], int]) -> dict[str, bytes]:
    listed: defaultdict[str, Counter[str]] = defaultdict(Counter)
    examples = set()
    for tree in trees:
        for word, lemma, tag in zip(tree.words, tree.lemmas, tree.tags, strict=True):
            if lemma != "_":
                listed[f"{tag[0]} {word.lower()}"][lemma] += 1
                if tag in tag_classes:
                    examples.add((word, lemma, tag_classes[tag]))

    # Each distinct word votes once, since unseen words behave like rare ones.
    votes: defaultdict[tuple[int, str], Counter[str]] = defaultdict(Counter)
    keeps_case: Counter[int] = Counter()
    for word, lemma, tag_class in sorted(examples):
        lower = word.lower()
        if word != lower:
            keeps_case[tag_class] += -1 if lemma.islower() else 1
        stem = sum(1 for _ in takewhile(bool, map(eq, lower, lemma.lower())))
        for start in range(max(0, len(lower) - _LONGEST_ENDING), stem + 1):
            votes[tag_class, lower[start:]][f"{len(lower) - stem}{lemma.lower()[stem:]}"] += 1

    rules = {}
    for (tag_class, ending), counts in votes.items():
        if counts.total() >= 2:
            case = "K" if keeps_case[tag_class] > 0 else "L"
            ranked = counts.most_common(_RULES_PER_ENDING)
            rules[f"{tag_class} {ending}"] = "\t".join(case + rule for rule, n in ranked if n * 10 >= ranked[0][1])
    return {
        "lemmas": table((key, counts.most_common(1)[0][0]) for key, counts in listed.items()),
        "lemma_rules": table(rules.items()),
    }
