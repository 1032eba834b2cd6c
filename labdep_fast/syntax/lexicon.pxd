from libc.stdint cimport int32_t, uint32_t
from libcpp.memory cimport unique_ptr
from libcpp.string cimport string
from libcpp.string_view cimport string_view
from libcpp.vector cimport vector


cdef extern from "text/characters.hpp" namespace "labdep" nogil:
    cdef cppclass Characters:
        Characters(const uint32_t* table, size_t size) except +


cdef extern from "parser/tokenizer.hpp" namespace "labdep" nogil:
    cdef cppclass WordBatch:
        vector[uint32_t] sentences
        vector[uint32_t] segments
        void clear()
        uint32_t word_count()
        string_view word(size_t index)

    cdef cppclass TokenRules:
        string tokens
        string endings
        string prefixes
        bint split_hyphens
        bint ordinal_dots

    cdef cppclass Tokenizer:
        Tokenizer(const Characters& characters, const TokenRules& rules) except +
        void add_segment(string_view text, WordBatch& batch) except +


cdef extern from "parser/lexicon.hpp" namespace "labdep" nogil:
    const int kMostPieces
    const int kSpellingRows
    const int kShapes
    const int kEndingBuckets

    cdef cppclass WordRows:
        int32_t* pieces
        int piece_count
        int32_t* spelling

    cdef cppclass Vocabulary:
        Vocabulary(const Characters& characters, string pieces) except +
        int size()
        WordRows rows(string_view form, string& scratch) except +

    cdef cppclass Lemmatizer:
        Lemmatizer(const Characters& characters, const Vocabulary& vocabulary, string listed, string rules) except +


cdef class Lexicon:
    cdef unique_ptr[Characters] characters
    cdef unique_ptr[Tokenizer] tokenizer
    cdef unique_ptr[Vocabulary] vocabulary
    cdef unique_ptr[Lemmatizer] lemmatizer
