"""A treebank as it is written, with the spacing and multiword tokens that a tokeniser learns from."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from labdep_fast._util.files import FilePath
from labdep_fast.text.lines import line_error, read_lines


class Word(NamedTuple):
    form: str
    lemma: str
    tag: str
    feats: str
    head: int  # from 1, and 0 for the root
    relation: str
    space_after: bool


class Multiword(NamedTuple):
    """One written token for the words `first` to `last`, which count from 1."""

    first: int
    last: int
    form: str
    space_after: bool


@dataclass
class Sentence:
    comments: dict[str, str] = field(default_factory=dict)
    words: list[Word] = field(default_factory=list)
    multiword: list[Multiword] = field(default_factory=list)

    @property
    def text(self) -> str:
        """The `# text` comment, or else the tokens with their spacing."""
        if "text" in self.comments:
            return self.comments["text"]
        tokens: list[Word | Multiword] = list(self.words)
        for token in reversed(self.multiword):
            tokens[token.first - 1 : token.last] = [token]
        return "".join(token.form + " " * token.space_after for token in tokens).rstrip(" ")


def read_sentences(path: FilePath, encoding: str = "utf-8") -> Iterator[Sentence]:
    """Yield each sentence that has words. Empty nodes are left out, and nothing is cleaned."""
    sentence = Sentence()
    for number, line in enumerate(chain(read_lines(path, encoding), [""]), 1):
        line = line.strip(" \t\r")
        if line.startswith("#"):
            key, _, value = line[1:].partition("=")
            sentence.comments[key.strip()] = value.strip()
        elif line:
            try:
                _add_token(sentence, line.split("\t"))
            except ValueError as error:
                raise line_error(path, number, str(error)) from None
        else:
            furthest = max([word.head for word in sentence.words] + [token.last for token in sentence.multiword] + [0])
            if furthest > len(sentence.words):
                raise line_error(path, number - 1, f"the sentence that ends here has no word {furthest}")
            if sentence.words:
                yield sentence
            sentence = Sentence()


def _add_token(sentence: Sentence, columns: list[str]) -> None:
    if len(columns) != 10:
        raise ValueError(f"CoNLL-U has 10 columns separated by tabs, and this line has {len(columns)}")
    word_id, form, lemma, tag, _, feats, head, relation, _, misc = columns
    if "." in word_id or misc == "EmptySegment=Yes":
        return
    first, dash, last = word_id.partition("-")
    if first != str(len(sentence.words) + 1) or (dash and not (last.isdecimal() and int(last) >= int(first))):
        raise ValueError(f"expected word {len(sentence.words) + 1}, not {word_id!r}")
    space_after = "SpaceAfter=No" not in misc.split("|")
    if dash:
        sentence.multiword.append(Multiword(int(first), int(last), form, space_after))
    elif head.isdecimal() and relation not in ("", "_"):
        sentence.words.append(Word(form, lemma, tag, feats, int(head), relation, space_after))
    else:
        raise ValueError(f"{form!r} needs a head and a relation, and has {head!r} and {relation!r}")
