# distutils: sources = csrc/parser/tokenizer.cpp csrc/parser/lexicon.cpp
"""The tables of a built-in parser: its tokeniser, vocabulary and lemmatiser."""

from cython.operator cimport dereference as deref

import numpy as np

SPELLING_TABLE_ROWS = kShapes + kEndingBuckets


cdef class Lexicon:
    def __cinit__(self, const uint32_t[::1] characters not None, tables, *, bint split_hyphens, bint ordinal_dots):
        cdef TokenRules rules
        rules.tokens, rules.endings, rules.prefixes = tables["tokens"], tables["endings"], tables["prefixes"]
        rules.split_hyphens, rules.ordinal_dots = split_hyphens, ordinal_dots
        self.characters.reset(new Characters(&characters[0], characters.shape[0]))
        self.tokenizer.reset(new Tokenizer(deref(self.characters), rules))
        self.vocabulary.reset(new Vocabulary(deref(self.characters), tables["pieces"]))
        self.lemmatizer.reset(
            new Lemmatizer(deref(self.characters), deref(self.vocabulary), tables["lemmas"], tables["lemma_rules"])
        )

    def sentences(self, str text not None):
        """The words of each sentence of a cleaned text."""
        cdef WordBatch batch
        cdef bytes encoded = text.encode()
        self.tokenizer.get().add_segment(string_view(encoded, len(encoded)), batch)
        words = [batch.word(i).data()[: batch.word(i).size()].decode() for i in range(batch.word_count())]
        return [words[batch.sentences[i] : batch.sentences[i + 1]] for i in range(batch.sentences.size() - 1)]

    def rows(self, words):
        """Each word's rows in the piece table (padded with -1) and in the spelling table."""
        cdef int32_t[:, ::1] pieces = np.full((len(words), kMostPieces), -1, np.int32)
        cdef int32_t[:, ::1] spelling = np.empty((len(words), kSpellingRows), np.int32)
        cdef WordRows found
        cdef string scratch
        cdef bytes encoded
        cdef Py_ssize_t index, slot
        for index in range(pieces.shape[0]):
            encoded = words[index].encode()
            found = self.vocabulary.get().rows(string_view(encoded, len(encoded)), scratch)
            for slot in range(found.piece_count):
                pieces[index, slot] = found.pieces[slot]
            for slot in range(kSpellingRows):
                spelling[index, slot] = found.spelling[slot]
        return np.asarray(pieces), np.asarray(spelling)
