"""A saved classifier, which scores how much single sentences are like native text."""

from __future__ import annotations

import hashlib
import json
import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labdep_fast._util.files import FilePath, atomic_write, display_name
from labdep_fast._util.parallel import chunked
from labdep_fast.diagnosis.corpus import GIVEN_PARSES, Corpus, Measurer, Segments
from labdep_fast.diagnosis.features import BUILT_IN_FEATURES, FeatureSet, UserFeatures
from labdep_fast.diagnosis.trees import BoostedTrees, Split, Tree
from labdep_fast.errors import InputError, LabdepWarning
from labdep_fast.text.lines import read_lines

FORMAT = "labdep-classifier"
VERSION = 2  # covers the layout and the definitions of the built-in features
_WITHOUT_CHECKSUM = 1  # an earlier version, otherwise the same

_MAX_FILE_CHARS = 4_000_000  # sixty times what training writes


@dataclass(frozen=True)
class Classifier:
    trees: BoostedTrees = field(repr=False)
    lang: str
    parser_identity: str

    def native_likeness(
        self,
        segments: Segments,
        *,
        parser: Any = None,
        features: UserFeatures | None = None,
        jobs: int | None = None,
    ) -> NDArray[np.float64]:
        """For each segment, 100 × the probability that it is native. An empty one scores 0.

        Without `parser`, text goes through the kind of parser that the trees learned from.
        `features` must hold again those of the user's own features that the trees use.
        """
        batches = self.score_batches(Corpus(segments).segments, parser=parser, features=features, jobs=jobs)
        return np.concatenate([np.zeros(0), *batches])

    def score_batches(
        self,
        segments: Segments,
        *,
        parser: Any = None,
        features: UserFeatures | None = None,
        jobs: int | None = None,
    ) -> Iterator[NDArray[np.float64]]:
        """The same scores a few thousand at a time, so that memory stays flat."""
        feature_set = FeatureSet(features)
        used = {split.feature for tree in self.trees.trees for split in tree.splits}
        if missing := sorted(used - BUILT_IN_FEATURES.keys() - feature_set.extra.keys()):
            raise InputError(f"the classifier needs added features, passed from Python as features=: {missing}")
        kind = self.parser_identity.partition("-")[0]
        chosen = "stanza" if parser is None and kind == "stanza" else parser
        measurer = Measurer(feature_set, lang=self.lang, parser=chosen, jobs=jobs, progress=False)
        expected_parsers = {self.parser_identity, GIVEN_PARSES}
        for batch in chunked(segments, len, most=4096, budget=1_000_000):
            corpus = Corpus(batch)
            if parser is None and kind == "file" and not corpus.is_parsed:
                raise InputError(
                    f"the classifier learned from parser {self.parser_identity}; name its file with --parser"
                )
            measured = measurer.measure(corpus)
            if measured.parser not in expected_parsers:
                expected_parsers.add(measured.parser)
                warnings.warn(
                    f"the classifier learned from other parses ({self.parser_identity}) than {measured.parser} gives",
                    LabdepWarning,
                    stacklevel=2,
                )
            yield 100 * self.trees.predict(measured.columns) * (measured.lengths["words"] > 0)

    def save(self, path: FilePath) -> None:
        trees = [{"splits": tree.splits, "values": tree.values.tolist()} for tree in self.trees.trees]
        body: dict[str, Any] = {"format": FORMAT, "version": VERSION, "lang": self.lang, "parser": self.parser_identity}
        body["trees"] = trees
        with atomic_write(path) as file:
            file.write(json.dumps({**body, "checksum": _checksum(body)}) + "\n")

    @classmethod
    def load(cls, path: FilePath) -> Classifier:
        name, text = display_name(path), _read_text(path)
        try:
            stored = json.loads(text)
        except (ValueError, RecursionError):
            stored = None
        if not isinstance(stored, dict) or stored.get("format") != FORMAT:
            raise InputError(f"{name} is not a classifier from `labdep diagnose --save-classifier`, or is cut short")
        if stored.get("version") not in (_WITHOUT_CHECKSUM, VERSION):
            raise InputError(f"{name} has format version {stored.get('version')!r}, and this release reads {VERSION}")
        checksum = stored.pop("checksum", None)
        if checksum != _checksum(stored) and (checksum, stored["version"]) != (None, _WITHOUT_CHECKSUM):
            raise InputError(f"{name} is damaged (its checksum does not match)")
        try:
            trees = BoostedTrees([_read_tree(tree) for tree in stored["trees"]])
            return cls(trees, str(stored["lang"]), str(stored["parser"]))
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            raise InputError(f"{name} is damaged ({error!r})") from None


def _checksum(body: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(body, sort_keys=True).encode()).hexdigest()


def _read_text(path: FilePath) -> str:
    lines, size = [], 0
    for line in read_lines(path, max_chars=_MAX_FILE_CHARS):
        lines.append(line)
        size += len(line) + 1
        if size > _MAX_FILE_CHARS:
            raise InputError(f"{display_name(path)} is too large to be a classifier")
    return "\n".join(lines)


def _read_tree(stored: Any) -> Tree:
    splits = [Split(int(node), str(feature), float(threshold)) for node, feature, threshold in stored["splits"]]
    values = np.array(stored["values"], np.float64)
    if values.shape != (2 * len(splits) + 1,) or not (np.abs(values) < 1e6).all():
        raise ValueError("a tree needs one finite value for each node")
    if not all(0 <= node <= 2 * number and math.isfinite(limit) for number, (node, _, limit) in enumerate(splits)):
        raise ValueError("a split needs an earlier node and a finite threshold")
    return Tree(splits, values)
