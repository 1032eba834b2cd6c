"""Sentences with what a network should say about them, as flat arrays with a row for each word."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from labdep_fast.errors import InputError
from labdep_fast.syntax.training.treebank import Tree

HEAD_CHOICES = 4
IGNORED = -100
_MOST_TAGS = 400


@dataclass(frozen=True)
class Inventory:
    """The tags (UPOS with FEATS) and relations that a parser can give."""

    tags: dict[tuple[str, str], int]
    relations: dict[str, int]

    @classmethod
    def of(cls, trees: Sequence[Tree]) -> Inventory:
        tags = Counter(tag for tree in trees for tag in tree.tags)
        relations = {relation for tree in trees for relation in tree.relations}
        if "root" not in relations or len(relations) < 2:
            raise InputError("the treebank must use the relation 'root' for roots, and have other relations too")
        # Every tag costs time at every word, and the rarest would never be predicted.
        frequent = [tag for tag, count in tags.most_common(_MOST_TAGS) if count * 50_000 >= tags.total()]
        return cls(_numbered(frequent), _numbered(sorted(relations)))


def _numbered(items: list) -> dict:
    return {item: index for index, item in enumerate(items)}


class Targets(NamedTuple):
    heads: Tensor  # [word, HEAD_CHOICES], likeliest first
    head_shares: Tensor
    relation_shares: Tensor  # [word, relation], given the likeliest head
    tags: Tensor

    @classmethod
    def joined(cls, parts: Sequence[Targets]) -> Targets:
        return cls(*map(torch.cat, zip(*parts, strict=True)))


@dataclass
class Corpus:
    sentences: list[list[str]]
    targets: Targets
    vectors: Tensor | None = None  # [word, VECTOR_WIDTH], of length 1

    @classmethod
    def of(cls, trees: Sequence[Tree], inventory: Inventory) -> Corpus:
        heads = torch.tensor([head for tree in trees for head in tree.heads], dtype=torch.int16)
        relations = torch.tensor([inventory.relations.get(name, -1) for tree in trees for name in tree.relations])
        targets = Targets(
            heads[:, None].expand(-1, HEAD_CHOICES),
            torch.eye(HEAD_CHOICES, dtype=torch.float16)[:1].expand(len(heads), -1),
            (relations[:, None] == torch.arange(len(inventory.relations))).half(),
            torch.tensor([inventory.tags.get(tag, IGNORED) for tree in trees for tag in tree.tags]),
        )
        return cls([tree.words for tree in trees], targets)


def extents(sentences: Sequence[Sequence[str]]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The first row and the length of each sentence."""
    lengths = np.array([len(words) for words in sentences])
    return np.cumsum(lengths) - lengths, lengths
