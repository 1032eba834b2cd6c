"""Logical forms as Python objects, for users' own features. The graph itself is built in csrc/forms/graph.hpp."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from labdep_fast.diagnosis._graph import GraphBuilder
from labdep_fast.syntax.segment import ParsedSegment


@dataclass(frozen=True, eq=False)
class Node:
    """A content word. Two nodes are equal only if they are the same one."""

    lemma: str
    pos: str
    attributes: dict[str, str]  # morphology, such as Tense, and function words, such as Preposition
    word: int  # index in the segment


class Arc(NamedTuple):
    head: Node
    relation: str
    dependent: Node


@dataclass(frozen=True)
class LogicalForm:
    nodes: list[Node]  # roots first
    arcs: list[Arc]
    segment: ParsedSegment

    def triples(self) -> list[tuple[str, str, str]]:
        """Each arc as (head lemma, relation, dependent lemma), sorted."""
        return sorted((head.lemma, relation, dependent.lemma) for head, relation, dependent in self.arcs)


def logical_form(segment: ParsedSegment) -> LogicalForm:
    """The graph of a segment's best parse."""
    content_words, arcs, function_words, continuations = GraphBuilder().parts(segment)
    phrases = _join_phrases(segment, continuations)
    nodes = [
        Node(phrases[word], pos, dict(entry.partition("=")[::2] for entry in entries), word)
        for word, pos, entries in content_words
    ]
    for word, node, name in function_words:
        attributes = nodes[node].attributes
        attributes[name] = f"{attributes[name]} {phrases[word]}" if name in attributes else phrases[word]
    return LogicalForm(nodes, [Arc(nodes[head], label, nodes[dependent]) for head, label, dependent in arcs], segment)


def _join_phrases(segment: ParsedSegment, continuations: list[int]) -> list[str]:
    """Each word's lemma, extended by those that continue it, as in "New York", "give up" and "because of"."""
    phrases, heads = segment.lemmas, segment.heads()
    for word in reversed(continuations):  # so that a chain is joined from its end
        head, _, rest = phrases[heads[word]].partition(" ")
        phrases[heads[word]] = " ".join(filter(None, [head, phrases[word], rest]))
    return phrases
