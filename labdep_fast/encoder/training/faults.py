"""The wording features in PyTorch, for their gradients. A test holds them to csrc/faults/faults.cpp."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from labdep_fast.encoder.layout import RESPECTS
from labdep_fast.encoder.training.network import Outputs, costs, head_scores
from labdep_fast.encoder.vocabulary import SplitTexts

MOST_WORDS = 256  # of a reference that the compiled code compares whole

_COST_OF_DISTANCE = 0.001
_LEAST_MASS = 0.05
_LENGTH_SLACK = 12
_LETTER_KINDS = 2
_TOO_FEW_TO_TELL_LANGUAGE, _ENOUGH_TO_TELL_LANGUAGE = 2, 7
_COSTS = len(RESPECTS) + 1


class Analysed(NamedTuple):
    """Each is [text, word, ...], padded."""

    real: Tensor
    vectors: Tensor
    costs: Tensor
    languages: Tensor
    heads: Tensor
    relations: Tensor
    hashes: Tensor
    capitals: Tensor
    openers: Tensor
    in_letters: Tensor

    @classmethod
    def of(cls, outputs: Outputs, split: SplitTexts, rows: Tensor, real: Tensor) -> Analysed:
        with torch.no_grad():
            heads, relations = head_scores(outputs, real).max(-1).indices, outputs["relation"].max(-1).indices
            languages = nn.functional.normalize(outputs["language"], dim=-1)
        facts = split.hashes, split.capitals, split.openers, split.kinds < _LETTER_KINDS
        vectors = outputs["vector"] * (outputs["vector"].square().sum(-1, keepdim=True) + 1e-12).rsqrt()
        gathered = (torch.from_numpy(fact)[rows].to(real.device) for fact in facts)
        return cls(real, vectors, costs(outputs) * real[..., None], languages, heads, relations, *gathered)

    def picked(self, texts: NDArray[np.int64]) -> Analysed:
        index = torch.from_numpy(texts).to(self.real.device)
        return Analysed(*(part.index_select(0, index) for part in self))

    def gist(self) -> Tensor:
        return nn.functional.normalize((self.costs[:, None, :, -1] @ self.vectors)[:, 0])


class Compared(NamedTuple):
    sums: Tensor  # [pair, feature], of the words' faults on both sides
    mass: Tensor
    whole: Tensor  # [pair, feature]: the gist and the lengths
    faults: tuple[Tensor, Tensor]  # [pair, word, respect], in the hypothesis and in the reference
    partners: Tensor  # of the hypothesis's words
    mutual: Tensor

    def rates(self, fixed_mass: bool = False) -> Tensor:
        """The features that come before the conflicts, with their signs turned."""
        return torch.cat([self.sums / (self.mass.detach() if fixed_mass else self.mass)[:, None], self.whole], 1)

    def blame(self, weights: Tensor) -> Tensor:
        """The weighted faults of each word of the hypothesis, with those of the word that it is aligned to."""
        own, other = self.faults[0] @ weights[:_COSTS], self.faults[1] @ weights[_COSTS : 2 * _COSTS - 1]
        return own + other.gather(1, self.partners) * self.mutual


def compare(
    texts: Analysed, split: SplitTexts, hypotheses: NDArray[np.int64], references: NDArray[np.int64]
) -> Compared:
    left, right = texts.picked(hypotheses), texts.picked(references)
    width, device = texts.real.shape[1], texts.real.device
    cosines = (left.vectors @ right.vectors.mT).clamp(0, 1)
    with torch.no_grad():
        middles = torch.arange(width, device=device) + 0.5
        places = middles * (right.real.sum(1) / left.real.sum(1))[:, None]
        scores = cosines - _COST_OF_DISTANCE * (places[..., None] - middles).abs()
        scores.masked_fill_(~(left.real[..., None] & right.real[:, None]), -10)
        forward, backward = scores.max(2).indices, scores.max(1).indices
    missing = [split.missing_grams(*sides, width) for sides in ((hypotheses, references), (references, hypotheses))]
    precision, mutual = _differences(left, right, cosines, forward, backward, torch.from_numpy(missing[0]).to(device))
    recall, _ = _differences(right, left, cosines.mT, backward, forward, torch.from_numpy(missing[1]).to(device))
    foreign = _foreignness(left, right, forward) * precision[RESPECTS.index("word")]
    faults = (
        torch.stack([*precision, foreign], -1) * left.costs[..., :_COSTS],
        torch.stack(recall, -1) * right.costs[..., _COSTS:-1],
    )
    ratios = (split.letters[hypotheses] + _LENGTH_SLACK) / (split.letters[references] + _LENGTH_SLACK)
    excess = torch.from_numpy(ratios - 1).to(cosines)
    whole = torch.stack([1 - (left.gist() * right.gist()).sum(1), -excess, excess], 1).relu()
    mass = right.costs[..., -1].sum(1).clamp(min=_LEAST_MASS)
    return Compared(torch.cat([side.sum(1) for side in faults], 1), mass, whole, faults, forward, mutual)


def _differences(
    own: Analysed, other: Analysed, cosines: Tensor, partners: Tensor, returned: Tensor, missing: Tensor
) -> tuple[list[Tensor], Tensor]:
    """In the order of RESPECTS, and whether each word is its partner's partner."""
    width = partners.shape[1]
    words = torch.arange(width, device=partners.device).expand_as(partners)
    rows = torch.stack([words, words - 1, words + 1, own.heads], 1).clamp(0, width - 1)
    columns = torch.stack([partners, partners - 1, partners + 1, other.heads.gather(1, partners)], 1).clamp(
        0, width - 1
    )
    found = cosines.flatten(1).gather(1, (rows * width + columns).flatten(1)).view_as(rows)
    likeness, before, after, arc = found.unbind(1)
    before = torch.where((words > 0) & (partners > 0), before, (words == partners).float())
    ends, twin_ends = words + 1 == own.real.sum(1, keepdim=True), partners + 1 == other.real.sum(1, keepdim=True)
    after = torch.where(ends | twin_ends, (ends == twin_ends).float(), after)
    same, mutual = own.hashes == other.hashes.gather(1, partners), returned.gather(1, partners) == words
    recased = (own.capitals ^ other.capitals.gather(1, partners)) >> (own.openers ^ other.openers.gather(1, partners))
    unlike = 1 - likeness
    differences = {
        "sense": unlike,
        "far": unlike * unlike,
        "word": ~same,
        "letters": missing[..., 0],
        "phrase": missing[..., 1],
        "shared": ~mutual,
        "order": 1 - (before + after) / 2,
        "arc": 1 - arc,
        "relation": own.relations != other.relations.gather(1, partners),
        "novel": unlike * missing[..., 0],
        "case": same & (recased != 0),
    }
    return [differences[respect].float() for respect in RESPECTS], mutual


def _foreignness(own: Analysed, other: Analysed, partners: Tensor) -> Tensor:
    counted = (other.real & other.in_letters)[..., None]
    language = (other.languages * counted).sum(1, keepdim=True) / counted.sum(1, keepdim=True).clamp(min=1)
    coherence = language.norm(dim=-1)
    twins = other.languages.gather(1, partners[..., None].expand_as(own.languages))
    nearest = torch.maximum((own.languages * language).sum(-1), coherence * (own.languages * twins).sum(-1))
    few, enough = _TOO_FEW_TO_TELL_LANGUAGE, _ENOUGH_TO_TELL_LANGUAGE
    sureness = ((counted.sum(1) - few) / (enough - few)).clamp(0, 1)
    return (2 * (0.7 * coherence * coherence - nearest)).clamp(0, 1) * sureness.square() * own.in_letters
