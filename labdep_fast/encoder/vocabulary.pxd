from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t, uint64_t
from libcpp.vector cimport vector


cdef extern from "<string>" namespace "std" nogil:
    cdef cppclass u32string:
        void resize(size_t) except +
        size_t size()
        void* data()
        void swap(u32string&)
        bint operator==(const u32string&)


cdef extern from "encoder/grams.hpp":
    pass


cdef extern from "encoder/splitter.hpp" namespace "labdep::encoder" nogil:
    const uint32_t kTableCharacters
    const int kBucketBits, kShapes

    cdef cppclass Kind:
        pass

    cdef cppclass Token:
        uint64_t hash
        uint32_t start, end, first, last, capitals
        Kind kind
        bint opens_sentence

    cdef cppclass Words:
        u32string text
        u32string letters
        vector[Token] tokens

    cdef cppclass Grams:
        pass

    cdef cppclass Pieces:
        vector[int32_t] ids
        vector[uint32_t] ends
        vector[uint8_t] shapes

    cdef cppclass CVocabulary "labdep::encoder::Vocabulary":
        const uint32_t* characters
        const uint32_t* buckets
        const uint32_t* entries
        uint32_t entry_count
        uint64_t serial
        void make_filter(uint16_t*)

    cdef cppclass Splitter:
        void split(const CVocabulary&, Words&, Pieces&) except +

    uint64_t piece_seed(bint opens_word)
    uint64_t extend_hash(uint64_t hash, uint32_t letter)
    void find_grams(const CVocabulary&, const Words&, vector[uint32_t]&, Grams&) except +
    void find_missing_grams(const Words&, const Grams&, const Grams&, float*) except +


cdef class Vocabulary:
    cdef CVocabulary tables
    cdef readonly Py_ssize_t size
    cdef tuple _arrays
    cdef vector[uint16_t] _filter


cdef int copy_text(str text, u32string& out) except -1
