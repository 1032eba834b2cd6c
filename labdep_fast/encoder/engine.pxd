from libc.stdint cimport int8_t, int32_t, uint8_t, uint64_t
from libcpp.memory cimport shared_ptr
from libcpp.vector cimport vector

from labdep_fast.encoder.vocabulary cimport CVocabulary, Vocabulary, Words


cdef extern from "core/simd.hpp" namespace "labdep" nogil:
    void chosen_isa() except +


cdef extern from "encoder/encoder.hpp" namespace "labdep::meaning" nogil:
    cdef cppclass Lexicon:
        Lexicon()
        Lexicon(const uint8_t*, size_t) except +


cdef extern from "encoder/encoder.hpp" namespace "labdep::encoder" nogil:
    const int kWidth, kHiddenStep, kOutputs, kLanguageWidth, kDistanceCurves, kHeadReach

    cdef cppclass Relation:
        pass

    cdef cppclass Traits:
        float name
        int32_t head
        Relation relation

    cdef cppclass CAnalysis "labdep::encoder::Analysis":
        Words words
        vector[Traits] traits
        uint64_t languages
        int size()
        size_t bytes()

    cdef cppclass Linear:
        const int8_t* weights
        const float* scales
        const float* biases

    cdef cppclass Layer:
        int dilation, hidden
        Linear read, write

    cdef cppclass Network:
        const uint8_t* pieces
        const float* piece_scales
        const float* shapes
        vector[Layer] layers
        Linear output

    cdef cppclass DistanceCurves:
        void set(const float*)

    cdef cppclass CEncoder "labdep::encoder::Encoder":
        CEncoder() except +
        CVocabulary vocabulary
        Network network
        DistanceCurves curves
        const float* centres
        int languages
        Lexicon lexicon
        void prepare() except +
        void analyse(CAnalysis&) except +


cdef class Engine:
    cdef shared_ptr[CEncoder] native
    cdef readonly Vocabulary vocabulary
    cdef readonly tuple languages
    cdef dict _arrays

    cdef const void* _data(self, str name, str kind, tuple shape) except NULL
    cdef Linear _linear(self, str name, int depth, int columns) except *
    cdef int analyse(self, CAnalysis* analysis) except -1 nogil


cdef class EncodedSegment:
    cdef CAnalysis analysis
    cdef readonly Engine engine
