"""Keeps parses from being compared with parses in another scheme of relations, or with columns that they lack."""

from collections.abc import Collection, Iterable, Iterator, Sequence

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


# A few words may rightly be their own lemmas and have no features. This many are not.
_WORDS_THAT_SHOW_A_COLUMN = 50
_WORDS_FILLED_ELSEWHERE = 5
_CURE = "parse both sides with one parser, or parse these words afresh with `labdep parse`"
_COLUMNS = {"lemmas": "lemmas", "tags": "UPOS tags", "feats": "features (FEATS)"}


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
                f"other side has; {_CURE}"
            )


def empty_columns(segments: Sequence[ParsedSegment]) -> list[str]:
    """The columns that the parser of these segments plainly did not fill."""
    if sum(map(len, segments)) < _WORDS_THAT_SHOW_A_COLUMN:
        return []
    return [column for column in _COLUMNS if not any(_words_with(column, segments))]


def check_column(column: str, lacking: Sequence[ParsedSegment], other: Sequence[ParsedSegment]) -> None:
    """Refuse an empty column if the other side fills it for the same words, whose triples would then not match."""
    words = {word for segment in lacking for word in segment.words}
    if len(words.intersection(_words_with(column, other))) >= _WORDS_FILLED_ELSEWHERE:
        raise InputError(
            f"parses without {_COLUMNS[column]} cannot meet parses with them, as the other side has; {_CURE}"
        )


def _words_with(column: str, segments: Iterable[ParsedSegment]) -> Iterator[str]:
    for segment in segments:
        for word, value in zip(segment.words, getattr(segment, column), strict=True):
            # The reader gives a word without a lemma its form, and punctuation without a tag its tag.
            if value not in ("_", "", "PUNCT") and (column != "lemmas" or value.lower() != word.lower()):
                yield word
