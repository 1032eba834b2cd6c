"""Seeded edits of English translations, harmful and harmless, that the parser and the `syntactic` models learn from.

An edit gets a `Case` and returns the new words, or None where it does not apply.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from labdep_fast import Metric
from labdep_fast._util.files import atomic_write
from labdep_fast.learning.judgements import Judgements
from labdep_fast.syntax.segment import ParsedSegment

NEGATIONS = {"not", "n't", "never"}
STEMS = {"ca": "can", "wo": "will"}  # as in "ca n't"
PADDING = ["This is very important .", "It is one of the most common things in the world .", "of the and that is in a"]
SYNONYM_PAIRS = """big/large begin/start began/started buy/purchase bought/purchased help/assist show/demonstrate
    quickly/rapidly almost/nearly often/frequently maybe/perhaps hard/difficult get/obtain choose/select
    tried/attempted entire/whole main/principal children/kids film/movie said/stated says/states need/require
    needs/requires enough/sufficient recently/lately huge/enormous problem/issue problems/issues goal/aim
    companies/firms company/firm although/though usually/normally currently/presently many/numerous"""
SYNONYMS = {a: b for pair in SYNONYM_PAIRS.split() for a, b in (pair.split("/"), pair.split("/")[::-1])}


@dataclass
class Case:
    source: str
    reference: str
    reference_words: list[str]
    parse: ParsedSegment  # of the hypothesis
    rng: random.Random

    def __post_init__(self) -> None:
        self.words, self.heads, self.relations = self.parse.words, self.parse.heads(), self.parse.relations()

    def dependents(self, head: int, *relations: str) -> list[int]:
        return [word for word, own in enumerate(self.heads) if own == head and self.relations[word] in relations]

    def phrase(self, head: int) -> slice | None:
        """The words under a head, if they stand together."""
        members = [head]
        for member in members:
            members += [word for word, own in enumerate(self.heads) if own == member]
        return slice(min(members), max(members) + 1) if max(members) - min(members) < len(members) else None

    def moved(self, span: slice, start: int) -> list[str]:
        """A phrase with the capital that its new place asks for."""
        first, *rest = self.words[span]
        if start == 0:
            first = first[0].upper() + first[1:]
        elif span.start == 0 and self.parse.tags[0] != "PROPN" and first != "I":
            first = first.lower()
        return [first, *rest]


Edit = Callable[[Case], list[str] | None]


def truncated(case: Case) -> list[str] | None:
    return case.words[: len(case.words) * 2 // 3]


def doubled(case: Case) -> list[str] | None:
    return 2 * case.words


def padded(case: Case) -> list[str] | None:
    return case.words + case.rng.choice(PADDING).split()


def looping(case: Case) -> list[str] | None:
    end = case.rng.randrange(3, len(case.words))
    return case.words[:end] + case.words[end - 3 : end] * 3 + case.words[end:]


def shuffled(case: Case) -> list[str] | None:
    return case.rng.sample(case.words, len(case.words))


def source_copied(case: Case) -> list[str] | None:
    return case.source.split() or None


def negation_dropped(case: Case) -> list[str] | None:
    places = [place for place, word in enumerate(case.words) if word.lower() in NEGATIONS]
    if not places or NEGATIONS.isdisjoint(word.lower() for word in case.reference_words):
        return None
    place = case.rng.choice(places)
    return [STEMS.get(word, word) for word in case.words[:place]] + case.words[place + 1 :]


def number_changed(case: Case) -> list[str] | None:
    places = [place for place, word in enumerate(case.words) if word.isdecimal() and word in case.reference_words]
    if not places:
        return None
    place = case.rng.choice(places)
    return [*case.words[:place], str(int(case.words[place]) + case.rng.randint(1, 7)), *case.words[place + 1 :]]


def roles_swapped(case: Case) -> list[str] | None:
    nominal = [tag in ("NOUN", "PROPN") for tag in case.parse.tags]
    for verb in range(len(case.words)):
        arguments = case.dependents(verb, "nsubj")[:1] + case.dependents(verb, "obj")[:1]
        if len(arguments) == 2 and all(nominal[word] for word in arguments):
            first, second = map(case.phrase, arguments)
            if first and second and first.stop <= second.start:
                words = case.words
                between = words[first.stop : second.start]
                swapped = case.moved(second, first.start) + between + case.moved(first, second.start)
                return words[: first.start] + swapped + words[second.stop :]
    return None


def adverbial_fronted(case: Case) -> list[str] | None:
    """Moves a phrase of time or place from after the main verb of the first sentence to the front."""
    if case.relations[0] not in ("det", "nsubj", "nsubj:pass", "compound", "amod", "nmod:poss"):
        return None  # something stands before the subject already
    root = case.heads.index(-1)
    for word in case.dependents(root, "obl", "obl:unmarked"):
        markers = {case.words[marker] for marker in case.dependents(word, "case")}
        span = case.phrase(word)
        if span and span.start > root and markers <= {"in", "on", "at", "during", "after", "before", "since"}:
            return [*case.moved(span, 0), ",", *case.moved(slice(0, span.start), 1), *case.words[span.stop :]]
    return None


def synonym_used(case: Case) -> list[str] | None:
    places = [place for place, word in enumerate(case.words) if word in SYNONYMS]
    if not places:
        return None
    place = case.rng.choice(places)
    return [*case.words[:place], SYNONYMS[case.words[place]], *case.words[place + 1 :]]


HARMFUL: list[Edit] = [
    truncated,
    doubled,
    padded,
    looping,
    shuffled,
    source_copied,
    negation_dropped,
    number_changed,
    roles_swapped,
]
CONTESTS: list[tuple[Edit, Edit]] = [
    (harmless, harmful)
    for harmless in (adverbial_fronted, synonym_used)
    for harmful in (roles_swapped, negation_dropped)
]


def good_cases(files: Sequence[Judgements], metric: Metric, most: int) -> list[Case]:
    """Up to `most` outputs from each file: for each reference the one that people liked best, if in the top third."""
    rng = random.Random(1)
    cases = []
    for judged in files:
        means = np.bincount(judged.item, judged.human) / np.bincount(judged.item)
        ranked = np.argsort(means, kind="stable")[len(means) * 2 // 3 :].tolist()
        best = {judged.references[item]: item for item in ranked if len(judged.hypotheses[item].split()) >= 6}
        items = rng.sample(list(best.values()), min(most, len(best)))
        parses = metric.parse([judged.hypotheses[item] for item in items])
        references = metric.parse([judged.references[item] for item in items])
        cases += [
            Case(judged.sources[item], judged.references[item], reference.words, parse, rng)
            for item, parse, reference in zip(items, parses, references, strict=True)
            if not parse.same_words(reference)
        ]
    return cases


def unchanged(case: Case) -> list[str] | None:
    return case.words


def trials(cases: Sequence[Case], most: int) -> Iterator[tuple[str, list[str], list[str], list[str]]]:
    """For each damage and each contest: its name, the texts that should win, those that should lose, and references."""
    for better, worse in [*((unchanged, edit) for edit in HARMFUL), *CONTESTS]:
        edited = ((better(case), worse(case), case.reference) for case in cases)
        rows = [(" ".join(a), " ".join(b), reference) for a, b, reference in edited if a and b and a != b]
        name = worse.__name__ if better is unchanged else f"{better.__name__} over {worse.__name__}"
        if chosen := random.Random(1).sample(rows, min(most, len(rows))):
            winners, losers, references = map(list, zip(*chosen, strict=True))
            yield name.replace("_", " "), winners, losers, references


def write_rankings(cases: Sequence[Case], path: Path) -> None:
    """Made by rule, not by people. They teach the faults that are rare in real judgements, and what is no fault."""
    ranks = dict.fromkeys([unchanged, adverbial_fronted, synonym_used], 1)
    ranks |= dict.fromkeys([roles_swapped, negation_dropped, number_changed], 2)
    with atomic_write(path) as file:
        file.write("ranking_id\treference\thypothesis\trank\n")
        for number, case in enumerate(cases):
            rows = [(" ".join(words), rank) for edit, rank in ranks.items() if (words := edit(case))]
            if any(rank == 2 for _, rank in rows):
                file.writelines(f"{number}\t{case.reference}\t{text}\t{rank}\n" for text, rank in rows)
