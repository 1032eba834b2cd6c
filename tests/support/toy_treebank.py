"""A treebank from a small English grammar, which a parser can learn in seconds.

It has inflection, a contraction ("cannot"), fronted and final adverbs, coordination, a relation subtype, and
prepositional phrases that attach to the verb ("in", "near") or to the noun ("of").
"""

import random
from dataclasses import dataclass, field

NAMES = ["Julie", "John", "Maria", "Peter"]
NOUNS = ["dog", "cat", "teacher", "student", "farmer", "book", "house", "garden", "letter", "car"]
ADJECTIVES = ["old", "young", "small", "red"]
TRANSITIVE = ["visit", "paint", "follow", "want", "help"]
INTRANSITIVE = ["walk", "wait", "laugh", "work"]
ADVERBS = ["yesterday", "today", "quickly", "often"]


@dataclass(eq=False)
class Word:
    form: str
    lemma: str
    tag: str
    relation: str
    feats: str = "_"
    head: "Word | None" = field(default=None, repr=False)


@dataclass
class Sentence:
    words: list[Word]

    @property
    def heads(self):
        """From 1, with 0 for the root."""
        return [self.words.index(word.head) + 1 if word.head else 0 for word in self.words]

    @property
    def text(self):
        return " ".join(word.form for word in self.words).replace("can not", "cannot").replace(" .", ".")

    def conllu(self):
        lines = [f"# text = {self.text}"]
        for number, (word, head) in enumerate(zip(self.words, self.heads, strict=True), 1):
            if word.form == "can":
                lines.append(f"{number}-{number + 1}\tcannot" + "\t_" * 8)
            misc = "SpaceAfter=No" if number == len(self.words) - 1 else "_"
            columns = number, word.form, word.lemma, word.tag, word.tag, word.feats, head, word.relation, "_", misc
            lines.append("\t".join(map(str, columns)))
        return "\n".join(lines) + "\n\n"


def sentences(count, seed=0):
    rng = random.Random(seed)
    return [_sentence(rng) for _ in range(count)]


def write_treebank(path, count, seed=0):
    path.write_text("".join(sentence.conllu() for sentence in sentences(count, seed)), encoding="utf-8")
    return path


def _plain(form, tag, relation, head, feats="_"):
    return Word(form, form, tag, relation, feats, head)


def _noun_phrase(rng, relation, head, preposition=None):
    if rng.random() < 0.3:
        noun = _plain(rng.choice(NAMES), "PROPN", relation, head, "Number=Sing")
        words = [noun]
    else:
        lemma, plural = rng.choice(NOUNS), rng.random() < 0.3
        noun = Word(lemma + "s" * plural, lemma, "NOUN", relation, "Number=Plur" if plural else "Number=Sing", head)
        if rng.random() < 0.2:
            words = [_plain("her", "PRON", "nmod:poss", noun, "Poss=Yes|PronType=Prs")]
        else:
            words = [_plain("the", "DET", "det", noun, "Definite=Def|PronType=Art")]
        if rng.random() < 0.3:
            words.append(_plain(rng.choice(ADJECTIVES), "ADJ", "amod", noun, "Degree=Pos"))
        words.append(noun)
        if not preposition and rng.random() < 0.15:
            words += _noun_phrase(rng, "nmod", noun, "of")
    return [_plain(preposition, "ADP", "case", noun), *words] if preposition else words


def _verb_phrase(rng, relation, head):
    lemma = rng.choice(TRANSITIVE + INTRANSITIVE)
    if rng.random() < 0.2:
        verb = _plain(lemma, "VERB", relation, head, "VerbForm=Inf")
        modal = _plain("can", "AUX", "aux", verb, "VerbForm=Fin")
        words = [modal, _plain("not", "PART", "advmod", verb, "Polarity=Neg"), verb]
    else:
        verb = Word(lemma + "ed", lemma, "VERB", relation, "Tense=Past|VerbForm=Fin", head)
        words = [verb]
    if lemma in TRANSITIVE:
        words += _noun_phrase(rng, "obj", verb)
    if rng.random() < 0.3:
        words += _noun_phrase(rng, "obl", verb, rng.choice(["in", "near"]))
    return verb, words


def _sentence(rng):
    verb, words = _verb_phrase(rng, "root", None)
    words = _noun_phrase(rng, "nsubj", verb) + words
    if rng.random() < 0.15:
        second, more = _verb_phrase(rng, "conj", verb)
        words += [_plain("and", "CCONJ", "cc", second), *more]
    elif rng.random() < 0.4:
        words.insert(rng.choice([0, len(words)]), _plain(rng.choice(ADVERBS), "ADV", "advmod", verb))
    words[0].form = words[0].form.capitalize()
    return Sentence([*words, _plain(".", "PUNCT", "punct", verb)])
