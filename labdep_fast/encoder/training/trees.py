"""A treebank's trees, carried over to the words that the encoder splits its text into."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from labdep_fast._util.batching import starts_of
from labdep_fast.encoder.layout import HEAD_REACH, RELATIONS
from labdep_fast.encoder.vocabulary import SplitTexts
from labdep_fast.syntax.training.treebank import Tree

_MERGED = {
    "agent": "nsubj csubj obl:agent",
    "patient": "obj nsubj:pass csubj:pass",
    "recipient": "iobj",
    "oblique": "obl",
    "nominal": "nmod",
    "adjective": "amod",
    "adverb": "advmod compound:prt",
    "quantity": "nummod",
    "marker": "case mark",
    "determiner": "det",
    "auxiliary": "aux cop",
    "conjunct": "conj",
    "compound": "compound flat fixed appos goeswith",
    "clause": "ccomp xcomp advcl acl parataxis",
    "root": "root",
}
_RELATION_OF = {name: RELATIONS.index(merged) for merged, names in _MERGED.items() for name in names.split()}


class Syntax(NamedTuple):
    """A row for each word."""

    heads: Tensor  # from the start of the sentence; a root is its own head
    head_weights: Tensor  # how far to trust the head
    relations: Tensor  # [word, relation], shares
    names: Tensor  # the probability of a proper name

    @classmethod
    def joined(cls, parts: Sequence[Syntax]) -> Syntax:
        return cls(*map(torch.cat, zip(*parts, strict=True)))


def written(tree: Tree) -> tuple[str, NDArray[np.int64]]:
    """The sentence as it was written, and where each of its words starts there."""
    text, starts = "", []
    for token, words in tree.tokens:
        at = len(text)
        for word in words:
            starts.append(at)
            at += len(word) if "".join(words) == token else 0  # "du" does not spell "de le"
        text += token + " " * tree.spaces[len(starts) - 1]
    return text.rstrip(), np.array(starts)


def gold_syntax(trees: Sequence[Tree], split: SplitTexts) -> Syntax:
    """`split` holds the written sentences."""
    sentences = zip(trees, np.split(split.spans, starts_of(split.lengths)[1:]), strict=True)
    rows = torch.tensor([row for tree, spans in sentences for row in _carried_over(tree, spans)])
    heads, reachable, relations, names = rows.T
    return Syntax(heads.short(), reachable.half(), torch.eye(len(RELATIONS)).half()[relations], names.half())


def _carried_over(tree: Tree, spans: NDArray[np.int64]) -> list[tuple[int, int, int, int]]:
    starts = written(tree)[1]
    holders = np.minimum(np.searchsorted(spans[:, 1], starts, side="right"), len(spans) - 1).tolist()
    inside = (np.searchsorted(starts, spans[:, 0], side="right") - 1).tolist()
    # The rest of a word that the splitter cut in several hangs on its first part.
    found = [(holders[word], _RELATION_OF["compound"], word) for word in inside]
    for word in reversed(range(len(starts))):
        head, name = tree.heads[word], tree.relations[word]
        if head == word or holders[head] != holders[word]:
            relation = _RELATION_OF.get(name, _RELATION_OF.get(name.partition(":")[0], RELATIONS.index("other")))
            found[holders[word]] = holders[head], relation, word
    return [
        (head, abs(head - own) <= HEAD_REACH, relation, tree.tags[word][0] == "PROPN")
        for own, (head, relation, word) in enumerate(found)
    ]
