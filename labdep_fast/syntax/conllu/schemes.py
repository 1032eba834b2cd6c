"""Keeps parses in Universal Dependencies from being compared with parses in another scheme of relations."""

from collections.abc import Collection, Iterable

from labdep_fast.errors import InputError
from labdep_fast.syntax.segment import ParsedSegment

UNIVERSAL = {
    *("acl", "advcl", "advmod", "amod", "appos", "aux", "case", "cc", "ccomp", "clf", "compound", "conj", "cop"),
    *("csubj", "dep", "det", "discourse", "dislocated", "expl", "fixed", "flat", "goeswith", "iobj", "list", "mark"),
    *("nmod", "nsubj", "nummod", "obj", "obl", "orphan", "parataxis", "punct", "reparandum", "root", "vocative"),
    "xcomp",
}
# Stanford's scheme, spaCy's English one and UD's first version share most names with it, and none of these.
_ONLY_UNIVERSAL = {"obj", "obl", "flat", "fixed"}


def relations_of(segments: Iterable[ParsedSegment]) -> set[str]:
    """The relations in the segments' best parses, without their subtypes."""
    return {name.partition(":")[0] for name in set().union(*map(ParsedSegment.relations, segments))}


def check_relations(one: Collection[str], other: Collection[str]) -> None:
    """Refuse two sides of which one has relations that are not universal, and the other shows that it is universal."""
    for doubtful, universal in (one, other), (other, one):
        foreign = sorted(set(doubtful) - UNIVERSAL)
        shows_universal = UNIVERSAL.issuperset(universal) and not _ONLY_UNIVERSAL.isdisjoint(universal)
        if foreign and shows_universal and _ONLY_UNIVERSAL.isdisjoint(doubtful):
            raise InputError(
                f"parses with relations such as {', '.join(foreign[:5])} cannot meet Universal Dependencies, which the "
                "other side has; parse both sides with one parser, or parse these words afresh with `labdep parse`"
            )
