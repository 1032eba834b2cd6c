"""A model with an encoder of its own, simple enough to follow by hand: the words that two texts share."""

import numpy as np

from labdep_fast.model.functions import LinearFunction
from labdep_fast.model.link import Link
from labdep_fast.model.model import Model


class Words(frozenset):
    nbytes = 100


class ToyEncoder:
    identity = "toy@1"
    columns = ("precision", "recall", "words")

    def __init__(self):
        self.encoded = []

    def encode(self, texts):
        self.encoded += texts
        return [Words(text.split()) for text in texts]

    def rows(self, hypotheses, references):
        return self._compare(self.encode(hypotheses), references)

    def _compare(self, hypotheses, references):
        pairs = zip(hypotheses, references, strict=True)
        return np.array([[len(h & r) / (len(h) or 1), len(h & r) / (len(r) or 1), len(h)] for h, r in pairs])

    def text_rows(self, hypotheses, references):
        return self.rows(hypotheses, self.encode(references))

    def cross(self, hypotheses, references):
        return np.array([self._compare([hypothesis] * len(references), references) for hypothesis in hypotheses])

    def squares(self, groups):
        return np.concatenate([np.concatenate(self.cross(own, own)) for own in map(self.encode, groups)])


def toy_model(columns=("recall", "precision")):
    return Model("toy", list(columns), LinearFunction([3.0, 1.0]), Link([0, 4], [10, 90]), encoder=ToyEncoder())
