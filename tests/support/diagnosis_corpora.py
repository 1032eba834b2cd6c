"""Parsed corpora with planted faults, for the tests of diagnoses."""

import random

import toy_treebank

from labdep_fast import ParsedSegment


def parsed(sentence):
    words = sentence.words
    columns = ([getattr(word, name) for word in words] for name in ("form", "lemma", "tag", "feats"))
    heads = [head - 1 for head in sentence.heads]
    return ParsedSegment.from_parses(*columns, [heads], [[word.relation for word in words]])


def without(sentence, relation):
    """The sentence less the phrases that have this relation."""

    def is_dropped(word):
        return word is not None and (word.relation == relation or is_dropped(word.head))

    return toy_treebank.Sentence([word for word in sentence.words if not is_dropped(word)])


def sentences(count=400, seed=0, drop=None, rate=0.8):
    rng = random.Random(seed)
    clean = toy_treebank.sentences(count, seed)
    return [without(sentence, drop) if drop and rng.random() < rate else sentence for sentence in clean]


def corpus(count=400, seed=0, drop=None, rate=0.8):
    return [parsed(sentence) for sentence in sentences(count, seed, drop, rate)]


def write_corpus(path, count=400, seed=0, drop=None, rate=0.8):
    path.write_text("".join(sentence.conllu() for sentence in sentences(count, seed, drop, rate)), encoding="utf-8")
    return path
