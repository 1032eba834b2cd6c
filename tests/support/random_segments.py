"""Seeded n-best lists over few lemmas and relations, so that triples repeat and collide."""

from itertools import accumulate, pairwise

from labdep_fast.matching.comparer import SynonymTable
from labdep_fast.syntax.segment import ParsedSegment

LEMMAS = ["a", "b", "c", "d", "e", "B", "é", "e\u0301", "ß", "日", "😀", "\uff5a", "zz", "z"]
TAGS = ["NOUN", "NOUN", "NOUN", "VERB", "VERB", "ADJ", "ADV", "DET", "PUNCT"]
FEATS = ["_", "_", "Number=Sing", "Number=Plur", "Number=Sing|PronType=Int,Rel", "PronType=Int"]
RELATIONS = ["obj", "obl", "obl:unmarked", "det"]
SYNSETS = [
    ("n", {"a", "c", "é", "😀", "\uff5a"}),
    ("n", {"b", "c", "z", "zz"}),
    ("v", {"a", "b", "d", "日", "ß"}),
    ("a", {"d", "e", "z"}),
    ("r", {"e", "é", "zz"}),
]
SYNONYMS = SynonymTable("".join("\t".join([pos, *sorted(members)]) + "\n" for pos, members in SYNSETS).encode())


def random_segment(rng, lengths, nbest, *, lemmas=LEMMAS, relations=RELATIONS, changes=3):
    """One sentence for each of `lengths`. Each parse is an earlier one with up to `changes` arcs drawn afresh."""
    size, ends = sum(lengths), list(accumulate(lengths))
    # A word's head comes before it in a hidden order, so that there are no cycles.
    options = {}
    for start, end in pairwise([0, *ends]):
        order = rng.sample(range(start, end), end - start)
        options |= {word: order[max(0, at - 20) : at] or [-1] for at, word in enumerate(order)}

    def draw(word):
        return rng.choice(options[word]), rng.choice(relations)

    parses = [[draw(word) for word in range(size)]]
    while len(parses) < nbest:
        parse = list(rng.choice(parses))
        for word in rng.sample(range(size), min(size, rng.randint(1, changes))):
            parse[word] = draw(word)
        parses.append(parse)
    words = rng.choices(lemmas, k=size)
    heads, labels = ([[arc[part] for arc in parse] for parse in parses] for part in (0, 1))
    tags, feats = rng.choices(TAGS, k=size), rng.choices(FEATS, k=size)
    return ParsedSegment.from_parses(words, words, tags, feats, heads, labels, ends)
