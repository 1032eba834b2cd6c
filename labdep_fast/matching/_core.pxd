from libc.stdint cimport int32_t, int64_t
from libcpp.string cimport string
from libcpp.vector cimport vector

from labdep_fast.syntax.segment cimport Encoding, Segment, Symbol, SymbolTable

ctypedef int (*Check)() except -1 nogil


cdef extern from "match/comparer.hpp" namespace "labdep" nogil:
    const char* kIsaNames[3]
    const int kAllTypes "labdep::Quantity::kAllTypes"

    cdef enum class Isa:
        pass

    cdef enum class Partial:
        pass

    cdef enum Count:
        kMatches
        kExactMatches
        kSynonymMatches
        kHypothesisTriples
        kReferenceTriples

    cdef struct Quantity:
        Count count
        int slot

    cdef cppclass Input:
        const Segment* segment
        const Encoding* encoding

    cdef cppclass SynonymTable:
        SynonymTable(string text) except +

    cdef cppclass TypeSlots:
        int add(Symbol type) except +

    cdef cppclass LemmaMap:
        vector[int32_t] exact
        vector[int32_t] renamed

    cdef cppclass BestPair:
        int hypothesis_rank
        int reference_rank

    cdef cppclass Plan:
        Plan(Partial partial, const SymbolTable* symbols, const SynonymTable* synonyms) except +
        void add_f_score() except +
        void add_ratio(Quantity numerator, Quantity denominator) except +
        void add_similarity(const string& name) except +
        TypeSlots slots
        Isa isa
        int width

    cdef cppclass Comparison:
        Comparison(const Plan& plan, Check check) except +
        void rows(const vector[Input]& hypotheses, const vector[Input]& references, double* out) except +
        void cross(const vector[Input]& hypotheses, const vector[Input]& references, double* out) except +
        void f_scores(Input hypothesis, Input reference, double* out) except +
        void count_pair(Input hypothesis, Input reference, const TypeSlots& slots) except +
        int64_t value(Quantity quantity) const
        LemmaMap lemmas
        BestPair best

    vector[Symbol] list_types(const vector[Input]& inputs, const SymbolTable& symbols, bint predicates) except +
