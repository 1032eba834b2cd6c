"""A system's triples by type, and the trees of single segments. The comparer matches, and picks the parses."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from labdep_fast.diagnosis import shares
from labdep_fast.diagnosis.explanation import Alignment, GroupShare, MarkedWord, TypeDifference, TypeResult
from labdep_fast.matching.comparer import Comparer, types_by_kind
from labdep_fast.metric.metric import Metric
from labdep_fast.syntax.cache import TextOrParsed
from labdep_fast.syntax.segment import ParsedSegment, fold_lemma

Parses = list[ParsedSegment]


class DependencyTally:
    def __init__(self, metric: Metric) -> None:
        self._metric = metric
        self._counts: defaultdict[tuple[str, str], NDArray[np.int64]] = defaultdict(lambda: np.zeros(4, np.int64))
        self._misused: Counter[str] = Counter()
        self._points: defaultdict[str, NDArray[np.float64]] = defaultdict(lambda: np.zeros(2))

    def add(self, hypotheses: Parses, references: Parses, scores: NDArray[np.float64]) -> None:
        comparer = self._metric.comparer
        names, counts = comparer.type_counts(hypotheses, references)
        relations, _ = types_by_kind(hypotheses + references)
        for name, total in zip(names, counts.sum(axis=0), strict=True):
            self._counts[name, "relation" if name in relations else "feature"] += total
        if self._metric.uses_parser:
            for group, points in shares.group_points(self._metric, hypotheses, references, scores).items():
                self._points[group] += points.sum(axis=0)
        else:
            for pair in zip(hypotheses, references, strict=True):
                self._misused.update(_misused_types(*pair))

    def types(self) -> list[TypeResult]:
        types = [self._type_result(*key, *counts.tolist()) for key, counts in self._counts.items() if counts.any()]
        return sorted(types, key=lambda result: (-(result.misused or 0), -result.unmatched, result.type))

    def groups(self, segments: int) -> list[GroupShare]:
        return [GroupShare(group, *(points / segments).tolist()) for group, points in self._points.items()]

    def _type_result(self, name: str, kind: str, exact: int, synonym: int, own: int, other: int) -> TypeResult:
        matches = exact + synonym
        precision, recall = (100 * matches / triples if triples else None for triples in (own, other))
        misused = None if self._metric.uses_parser else self._misused[name]
        f = 200 * matches / (own + other)
        return TypeResult(name, kind, matches, synonym, own, other, precision, recall, f, misused)


def parses_to_show(metric: Metric, segments: Sequence[TextOrParsed]) -> Parses:
    """Where parses give no score, the most probable will do. Among fifty, some pair matches even with roles swapped."""
    parses = metric.parse(segments)
    return parses if metric.uses_parser else [segment.truncated(1) for segment in parses]


def type_differences(baseline: Sequence[TypeResult], system: Sequence[TypeResult]) -> list[TypeDifference]:
    after = {result.type: result for result in system}
    # Each system meets the reference parse that suits it best, so their counts of reference triples differ a little.
    types = [
        TypeDifference(old.type, max(old.reference_triples, new.reference_triples), old.f, new.f)
        for old in baseline
        if (new := after.get(old.type)) and old.f != new.f and not (old.is_echo and new.is_echo)
    ]
    return sorted(types, key=lambda each: (-abs(each.system_f - each.baseline_f) * each.reference_triples, each.type))


def marked_trees(comparer: Comparer, hypothesis: ParsedSegment, reference: ParsedSegment) -> Alignment:
    """A mark says only what the other tree holds, so a dependency that is repeated has the same mark each time."""
    best = comparer.counts(hypothesis, reference)
    left, right = _Tree(hypothesis, best.hypothesis_rank, best.renamed), _Tree(reference, best.reference_rank, {})
    synonyms, partial = set(best.renamed.values()), comparer.partial != "none"
    words = left.marked(right, synonyms, partial), right.marked(left, synonyms, partial)
    return Alignment(*words, best.hypothesis_rank + 1, best.reference_rank + 1, best.renamed)


def _misused_types(hypothesis: ParsedSegment, reference: ParsedSegment) -> list[str]:
    left, right = _Tree(hypothesis, 0, {}), _Tree(reference, 0, {})
    shared = set(left.lemmas).intersection(right.lemmas)
    triples = set(left.triples.values()) ^ set(right.triples.values())
    return [
        *(relation for relation, head, own in triples if head in shared and own in shared),
        *(entry.partition("=")[0] for lemma, entry in left.features ^ right.features if lemma in shared),
    ]


class _Tree:
    def __init__(self, segment: ParsedSegment, rank: int, renamed: dict[str, str]) -> None:
        self._segment, self._heads, self._relations = segment, segment.heads(rank), segment.relations(rank)
        self.lemmas = list(map(fold_lemma, segment.lemmas))
        lemmas = [renamed.get(lemma, lemma) for lemma in self.lemmas] if renamed else self.lemmas
        self.triples = {
            word: (relation, lemmas[head], lemmas[word]) if head >= 0 else ("root", lemmas[word], lemmas[word])
            for word, (tag, head, relation) in enumerate(zip(segment.tags, self._heads, self._relations, strict=True))
            if tag != "PUNCT"
        }
        feats = segment.feats
        self._entries = {word: feats[word].split("|") for word in self.triples if feats[word] not in ("", "_")}
        self.features = {(self.lemmas[word], entry) for word, entries in self._entries.items() for entry in entries}

    def marked(self, other: _Tree, synonyms: set[str], partial: bool) -> list[MarkedWord]:
        whole = set(other.triples.values())
        with_head, with_modifier = {(kind, head) for kind, head, _ in whole}, {(kind, own) for kind, _, own in whole}

        def mark(kind: str, head: str, own: str) -> str:
            if (kind, head, own) in whole:
                return "synonym" if head in synonyms or own in synonyms else "exact"
            return "partial" if partial and ((kind, head) in with_head or (kind, own) in with_modifier) else "missed"

        columns = zip(self._segment.words, self.lemmas, self._segment.tags, self._heads, self._relations, strict=True)
        return [
            MarkedWord(
                form,
                lemma,
                tag,
                head,
                relation if head >= 0 else "root",
                mark(*self.triples[word]) if word in self.triples else None,
                [entry for entry in self._entries.get(word, ()) if (lemma, entry) not in other.features],
            )
            for word, (form, lemma, tag, head, relation) in enumerate(columns)
        ]
