"""Treebanks in the form that training needs, cleaned as text is cleaned before parsing."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from labdep_fast._util.files import FilePath, display_name
from labdep_fast.errors import InputError
from labdep_fast.syntax.conllu import read_sentences
from labdep_fast.syntax.conllu.sentences import Sentence
from labdep_fast.text.cleaning import clean_word

_LONGEST_SENTENCE = 400


@dataclass
class Tree:
    words: list[str]
    lemmas: list[str]
    tags: list[tuple[str, str]]  # UPOS and FEATS
    heads: list[int]  # from 0; the root is its own head
    relations: list[str]
    spaces: list[bool]  # after each word
    tokens: list[tuple[str, list[str]]]  # each written token with its words


def read_trees(paths: Iterable[FilePath], subtypes: frozenset[str] | None = None) -> list[Tree]:
    """Read CoNLL-U files. If `subtypes` is given, any other relation loses its subtype, so that treebanks agree."""
    trees = []
    for path in paths:
        # Of an n-best list, only the best parse is worth learning from.
        sentences = [sentence for sentence in read_sentences(path) if sentence.comments.get("rank", "1") == "1"]
        if not sentences:
            raise InputError(f"{display_name(path)} has no sentences")
        if (longest := max(len(sentence.words) for sentence in sentences)) > _LONGEST_SENTENCE:
            raise InputError(
                f"{display_name(path)} has a sentence of {longest} words; training takes up to {_LONGEST_SENTENCE}"
            )
        trees += [_tree(sentence, subtypes) for sentence in sentences]
    return trees


def _word(form: str) -> str:
    return clean_word(form).replace(" ", "") or "_"


def _tree(sentence: Sentence, subtypes: frozenset[str] | None) -> Tree:
    words = [_word(word.form) for word in sentence.words]
    spaces = [word.space_after for word in sentence.words]
    tokens = [(word, [word]) for word in words]
    for token in reversed(sentence.multiword):
        tokens[token.first - 1 : token.last] = [(_word(token.form), words[token.first - 1 : token.last])]
        spaces[token.last - 1] = token.space_after
    return Tree(
        words,
        [_word(word.lemma) for word in sentence.words],
        [(word.tag, word.feats) for word in sentence.words],
        [word.head - 1 if word.head else index for index, word in enumerate(sentence.words)],
        [
            word.relation if subtypes is None or word.relation in subtypes else word.relation.partition(":")[0]
            for word in sentence.words
        ],
        spaces,
        tokens,
    )
