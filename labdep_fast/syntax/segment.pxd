cimport cython
from libc.stdint cimport int8_t, int32_t, uint32_t, uint64_t
from libcpp.string cimport string
from libcpp.string_view cimport string_view
from libcpp.vector cimport vector


cdef extern from "core/segment.hpp" namespace "labdep" nogil:
    ctypedef uint32_t Symbol

    const int32_t kRoot
    const int kMaxParses
    const Symbol kPunct

    cdef struct Arc:
        int32_t dependent
        int32_t head
        Symbol relation

    cdef cppclass Forest:
        vector[double] logprobs
        vector[Arc] arcs
        vector[uint64_t] masks
        int size() const
        int blocks() const

    cdef struct Feature:
        Symbol type
        Symbol entry

    cdef cppclass SymbolTable:
        SymbolTable() except +
        Symbol intern(string_view name) except +
        const string& name(Symbol symbol) const
        const vector[Feature]& features(Symbol symbol) const

    cdef cppclass Strings:
        string text
        vector[uint32_t] ends
        int size() const
        string_view operator[](int index) const

    cdef struct Word:
        int32_t lemma
        Symbol tag
        Symbol feats

    cdef cppclass Segment:
        vector[Word] words
        Strings forms
        Strings written_lemmas
        Strings lemmas
        vector[int32_t] sentence_ends
        Forest forest
        int size() const
        bint same_words(const Segment& other) const
        void read_parse(int rank, Arc* arcs) const
        size_t bytes() const

    cdef cppclass Encoding:
        uint64_t encoder
        int width
        vector[int8_t] vectors
        vector[float] scalars
        size_t bytes() const

    cdef cppclass SegmentPtr:
        SegmentPtr()
        const Segment* get() const

    cdef cppclass EncodingPtr:
        EncodingPtr()
        const Encoding* get() const

    cdef cppclass SegmentBuilder:
        void add_word(string_view form, string_view lemma, string_view folded_lemma, Symbol tag, Symbol feats) except +
        void end_sentence() except +
        SegmentPtr finish(const Forest& forest) except +
        void clear()

    SegmentPtr empty_segment() except +
    Forest merge_parses(
        const int32_t* heads, const Symbol* relations, const double* logprobs, int parses, int words
    ) except +
    int find_bad_head(const int32_t* heads, int start, int end) except +
    SegmentPtr keep_best_parses(const Segment& segment, int parses) except +


@cython.final
cdef class ParsedSegment:
    cdef SegmentPtr segment  # never null
    cdef EncodingPtr encoding  # may be null
    cdef readonly object text  # the line as it was given, or None. Only a maker of the segment may set it.

    cdef vector[Arc] _parse(self, int rank) except *


cdef ParsedSegment wrap_segment(SegmentPtr segment, EncodingPtr encoding)
cdef const SymbolTable* symbol_table() noexcept nogil
cpdef Symbol intern_symbol(str name) except? 0
cpdef str fold_lemma(str lemma)
cdef str symbol_name(Symbol symbol)
cdef string_view utf8(object text) except *  # valid while `text` lives
