from libc.stdint cimport int32_t
from libcpp.vector cimport vector

from labdep_fast.syntax.segment cimport Forest, Symbol


cdef extern from "kbest/kbest.hpp" namespace "labdep" nogil:
    const int kUnitsPerNat
    const int kMaxSentenceWords
    const int kMaxCandidatesPerWord

    cdef struct Candidate:
        int32_t head
        Symbol relation
        int32_t score

    cdef cppclass Decoder:
        Decoder() except +
        void start(int k) except +
        bint add_sentence(const Candidate* candidates, const int32_t* offsets, int words) except +
        const Forest& finish() except +


cdef extern from "kbest/dense_labels.hpp" namespace "labdep" nogil:
    const int kMaxLabels
    const int kNoRootLabel

    cdef cppclass PruningDecoder:
        PruningDecoder(vector[Symbol] relations, int root_label, bint heads_first) except +
        void start(int k) except +
        const Forest& finish() except +

    void add_dense_sentence(
        PruningDecoder& decoder, const float* head_scores, const float* label_scores, size_t words, size_t labels
    ) except +
