"""The encoder's characters and pieces, and text split by them into the flat arrays that training reads."""

import numpy as np

cimport cython
from cpython.unicode cimport PyUnicode_AsUCS4

from labdep_fast.errors import InputError

TABLE_CHARACTERS, BUCKET_BITS, SHAPES = kTableCharacters, kBucketBits, kShapes

cdef uint64_t _serial = 0


cdef int copy_text(str text, u32string& out) except -1:
    out.resize(len(text))
    PyUnicode_AsUCS4(text, <Py_UCS4*>out.data(), len(text), False)
    return 0


def piece_hash(str letters, bint opens_word):
    """The hash by which a piece is found. A word of letters or digits has that of a piece that opens a word."""
    cdef uint64_t value = piece_seed(opens_word)
    cdef Py_UCS4 letter
    for letter in letters:
        value = extend_hash(value, letter)
    return value


cdef class Vocabulary:
    def __init__(self, const uint32_t[::1] characters, const uint32_t[::1] buckets, const uint32_t[::1] entries):
        global _serial
        if len(characters) != kTableCharacters or len(buckets) != (1 << kBucketBits) + 1 or not len(entries):
            raise InputError("the vocabulary's tables have the wrong sizes")
        if np.max(buckets) > len(entries):
            raise InputError("the vocabulary's buckets point past its entries")
        _serial += 1
        self._arrays = characters, buckets, entries
        self.tables.characters, self.tables.buckets, self.tables.entries = &characters[0], &buckets[0], &entries[0]
        self.tables.entry_count, self.tables.serial = len(entries), _serial
        self._filter.assign(1 << kBucketBits, 0)
        self.tables.make_filter(self._filter.data())
        self.size = len(entries) + 1


@cython.final
cdef class SplitTexts:
    """`lengths` and `letters` have a row for each text, `pieces` for each piece, and the rest for each word."""

    cdef vector[Words] _words
    cdef vector[Grams] _grams
    cdef Vocabulary _vocabulary
    cdef readonly object lengths, letters, pieces, piece_counts, shapes, hashes, spans, capitals, kinds, openers

    def __init__(self, Vocabulary vocabulary not None, texts):
        cdef Splitter splitter
        cdef Pieces pieces
        cdef vector[long long] ids, rows
        cdef const Token* token
        cdef size_t index, word
        texts = list(texts)
        self._vocabulary = vocabulary
        self._words.resize(len(texts))
        for index in range(self._words.size()):
            copy_text(texts[index], self._words[index].text)
            splitter.split(vocabulary.tables, self._words[index], pieces)
            for word in range(pieces.ids.size()):
                ids.push_back(pieces.ids[word])
            for word in range(pieces.ends.size()):
                token = &self._words[index].tokens[word]
                rows.push_back(pieces.ends[word] - (pieces.ends[word - 1] if word else 0))
                rows.push_back(pieces.shapes[word])
                rows.push_back(<long long>token.hash)
                rows.push_back(token.capitals)
                rows.push_back(<int>token.kind)
                rows.push_back(token.opens_sentence)
                rows.push_back(token.start)
                rows.push_back(token.end)
        self.lengths = np.array([self._words[index].tokens.size() for index in range(self._words.size())], np.int64)
        self.letters = np.array([self._words[index].letters.size() for index in range(self._words.size())], np.int64)
        self.pieces = _array(ids)
        table = _array(rows).reshape(-1, 8)
        self.piece_counts, self.shapes, self.hashes, self.capitals, self.kinds, self.openers = table.T[:6].copy()
        self.spans = table[:, 6:].copy()

    def missing_grams(self, own, others, Py_ssize_t width):
        """[pair, width, 2]: for each word of text `own[i]`, the shares of its runs that text `others[i]` lacks."""
        cdef vector[uint32_t] scratch
        cdef size_t index, first, second
        if max(self.lengths[own]) > width or max(others) >= self._words.size():
            raise IndexError("a text is missing, or has more words than fit")
        if self._grams.empty():
            self._grams.resize(self._words.size())
            for index in range(self._words.size()):
                find_grams(self._vocabulary.tables, self._words[index], scratch, self._grams[index])
        result = np.zeros((len(own), width, 2), np.float32)
        cdef float[:, :, ::1] missing = result
        for index, (first, second) in enumerate(zip(own, others, strict=True)):
            find_missing_grams(self._words[first], self._grams[first], self._grams[second], &missing[index, 0, 0])
        return result


cdef _array(vector[long long]& values):
    if values.empty():
        return np.empty(0, np.int64)
    return np.array(<long long[:values.size()]>values.data(), np.int64)
