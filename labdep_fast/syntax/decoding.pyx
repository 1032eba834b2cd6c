# distutils: sources = csrc/kbest/kbest.cpp csrc/kbest/pruning.cpp
"""Turns any parser's scores into a segment's n-best parses."""

from collections import namedtuple

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libcpp.memory cimport unique_ptr

from labdep_fast.syntax.segment cimport (
    EncodingPtr, SegmentBuilder, fold_lemma, intern_symbol, kMaxParses, kRoot, utf8, wrap_segment,
)

from labdep_fast.errors import InputError

MAX_SENTENCE_WORDS = kMaxSentenceWords

ScoredSentence = namedtuple("ScoredSentence", "words lemmas tags feats head_scores label_scores", module=__name__)
ScoredSentence.__doc__ = """n words with `head_scores` [n, n + 1] and `label_scores` [n, n + 1, relations].

The first axis is the dependent and the second the head, with the root at 0. Scores are logits or log-probabilities.
"""

CandidateSentence = namedtuple("CandidateSentence", "words lemmas tags feats candidates", module=__name__)
CandidateSentence.__doc__ = """A sentence with a list of (head, relation, log-probability) for each word.

A head is the index of a word in the sentence, or -1 for the root.
"""


cdef int _checked_nbest(nbest) except -1:
    if not 1 <= nbest <= kMaxParses:
        raise InputError(f"the number of parses must be from 1 to {kMaxParses}, not {nbest}")
    return nbest


cdef int _add_words(SegmentBuilder& builder, sentence, number) except -1:
    """Return the sentence's length."""
    words, lemmas, tags, feats = map(list, (sentence.words, sentence.lemmas, sentence.tags, sentence.feats))
    if not len(words) == len(lemmas) == len(tags) == len(feats):
        raise InputError(
            f"sentence {number} has {len(words)} words, {len(lemmas)} lemmas, {len(tags)} tags and {len(feats)} feats"
        )
    if len(words) > kMaxSentenceWords:
        raise InputError(f"sentence {number} has {len(words)} words; parse it in pieces of at most {kMaxSentenceWords}")
    for word, lemma, tag, features in zip(words, lemmas, tags, feats):
        folded = fold_lemma(lemma)
        builder.add_word(utf8(word), utf8(lemma), utf8(folded), intern_symbol(tag), intern_symbol(features))
    builder.end_sentence()
    return len(words)


cdef _checked_scores(scores, tuple shape, str name, number):
    scores = np.ascontiguousarray(scores, dtype=np.float32)
    if scores.shape != shape:
        raise InputError(f"the {name} of sentence {number} have the shape {scores.shape}, not {shape}")
    if scores.size and not scores.max() < np.inf:
        raise InputError(f"the {name} of sentence {number} hold NaN or positive infinity")
    return scores


def decode(sentences, relations, nbest=50, *, root_relation=None, bint heads_first=False):
    """Prune each `ScoredSentence` of a segment, and return the segment with its `nbest` best parses.

    `root_relation` is the one relation that roots, and only roots, take. With `heads_first` each head's best label
    costs nothing, so the best parse is the best unlabelled tree with its best labels.
    """
    cdef unique_ptr[PruningDecoder] decoder
    cdef SegmentBuilder builder
    cdef vector[Symbol] symbols
    cdef const float[:, ::1] head_scores
    cdef const float[:, :, ::1] label_scores
    cdef int words
    relations = list(relations)
    if not 1 <= len(set(relations)) == len(relations) <= kMaxLabels:
        raise InputError(f"a parser needs 1 to {kMaxLabels} relations, all different")
    if root_relation is not None and root_relation not in relations:
        raise InputError(f"the root's relation {root_relation!r} is not among the relations")
    for relation in relations:
        symbols.push_back(intern_symbol(relation))
    cdef int root_label = kNoRootLabel if root_relation is None else relations.index(root_relation)
    cdef int labels = len(relations)
    decoder.reset(new PruningDecoder(symbols, root_label, heads_first))
    decoder.get().start(_checked_nbest(nbest))

    for number, sentence in enumerate(sentences, 1):
        PyErr_CheckSignals()
        words = _add_words(builder, sentence, number)
        head_scores = _checked_scores(sentence.head_scores, (words, words + 1), "head scores", number)
        label_scores = _checked_scores(sentence.label_scores, (words, words + 1, labels), "label scores", number)
        if words:
            with nogil:
                add_dense_sentence(decoder.get()[0], &head_scores[0, 0], &label_scores[0, 0, 0], words, labels)
    return wrap_segment(builder.finish(decoder.get().finish()), EncodingPtr())


cdef _append_candidates(vector[Candidate]& candidates, list options, int words, str where):
    if len(options) > kMaxCandidatesPerWord:
        raise InputError(f"{where} has {len(options)} candidates; the limit is {kMaxCandidatesPerWord}")
    if len({(int(head), relation) for head, relation, _ in options}) < len(options):
        raise InputError(f"{where} has two candidates with the same head and relation")
    for head, relation, logprob in sorted(options, key=lambda option: -option[2]):
        if not (kRoot <= head < words and abs(logprob) <= 1e6):
            raise InputError(f"{where} has a candidate with the head {head} and the log-probability {logprob}")
        candidates.push_back(Candidate(head, intern_symbol(relation), round(float(logprob) * kUnitsPerNat)))


def decode_candidates(sentences, nbest=50):
    """Return a segment with the `nbest` best parses over its `CandidateSentence`s, with nothing pruned."""
    cdef Decoder decoder
    cdef SegmentBuilder builder
    cdef vector[Candidate] candidates
    cdef vector[int32_t] offsets
    cdef int words
    cdef bint has_tree
    decoder.start(_checked_nbest(nbest))
    for number, sentence in enumerate(sentences, 1):
        PyErr_CheckSignals()
        words = _add_words(builder, sentence, number)
        lists = [list(options) for options in sentence.candidates]
        if len(lists) != words:
            raise InputError(f"sentence {number} has {words} words and {len(lists)} lists of candidates")
        candidates.clear()
        offsets.assign(1, 0)
        for word, options in enumerate(lists, 1):
            _append_candidates(candidates, options, words, f"word {word} of sentence {number}")
            offsets.push_back(candidates.size())
        with nogil:
            has_tree = decoder.add_sentence(candidates.data(), offsets.data(), words)
        if not has_tree:
            raise InputError(f"the candidates of sentence {number} hold no tree with one root")
    return wrap_segment(builder.finish(decoder.finish()), EncodingPtr())
