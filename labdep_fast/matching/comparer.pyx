"""Pairs of parsed segments to rows of named columns."""

import numpy as np

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int64_t
from libcpp.memory cimport unique_ptr
from libcpp.vector cimport vector

from labdep_fast.matching cimport _core as core
from labdep_fast.matching._core cimport Input, Quantity
from labdep_fast.syntax.segment cimport ParsedSegment, Symbol, intern_symbol, symbol_name, symbol_table

from labdep_fast.errors import InputError
from labdep_fast.matching.counts import PARTIAL_RULES, SYNONYM_SUFFIX, PairCounts, TypeCounts
from labdep_fast._util.parallel import raise_if_interrupted


cdef int _check_interrupt() except -1 nogil:
    with gil:
        raise_if_interrupted()
        return PyErr_CheckSignals()


cdef Input _input(ParsedSegment parsed) noexcept:
    cdef Input pointers
    pointers.segment, pointers.encoding = parsed.segment.get(), parsed.encoding.get()
    return pointers


cdef vector[Input] _inputs(tuple segments) except *:
    """The pointers are valid while the tuple lives."""
    cdef vector[Input] inputs
    inputs.reserve(len(segments))
    for segment in segments:
        if not isinstance(segment, ParsedSegment):
            raise TypeError(f"expected a ParsedSegment, got {type(segment).__name__}")
        inputs.push_back(_input(segment))
    return inputs


cdef int _check_paired(tuple hypotheses, tuple references) except -1:
    if len(hypotheses) != len(references):
        raise InputError(f"got {len(hypotheses)} hypotheses and {len(references)} references")


def types_by_kind(segments):
    """Return the types of the predicate triples, and those of the atomic triples, in any parse of the segments."""
    cdef tuple held = tuple(segments)
    cdef vector[Input] inputs = _inputs(held)
    cdef vector[Symbol] predicate = core.list_types(inputs, symbol_table()[0], True)
    cdef vector[Symbol] atomic = core.list_types(inputs, symbol_table()[0], False)
    return {symbol_name(symbol) for symbol in predicate}, {symbol_name(symbol) for symbol in atomic}


def same_words_rows(hypotheses, references):
    """Return, for each pair, whether both have the same word forms."""
    cdef tuple held_h = tuple(hypotheses), held_r = tuple(references)
    _check_paired(held_h, held_r)
    cdef vector[Input] h = _inputs(held_h), r = _inputs(held_r)
    result = np.empty(h.size(), np.uint8)
    cdef unsigned char[::1] out = result
    for i in range(h.size()):
        out[i] = h[i].segment.same_words(r[i].segment[0])
    return result.view(bool)


def same_words_cross(hypotheses, references):
    """Return, for each hypothesis and each reference, whether both have the same word forms."""
    cdef tuple held_h = tuple(hypotheses), held_r = tuple(references)
    cdef vector[Input] h = _inputs(held_h), r = _inputs(held_r)
    result = np.empty((h.size(), r.size()), np.uint8)
    cdef unsigned char[:, ::1] out = result
    for i in range(h.size()):
        for j in range(r.size()):
            out[i, j] = h[i].segment.same_words(r[j].segment[0])
    return result.view(bool)


@cython.final
cdef class SynonymTable:
    """Synsets, one a line of UTF-8: n, v, a or r, then lemmas in NFC and lower case, all separated by tabs."""

    cdef unique_ptr[core.SynonymTable] table

    def __cinit__(self, bytes synsets not None):
        self.table.reset(new core.SynonymTable(synsets))


@cython.final
cdef class Comparer:
    """Computes the named columns for pairs of segments. Threads may share one; each call works on its caller's."""

    cdef unique_ptr[core.Plan] plan
    cdef tuple names
    cdef readonly str partial
    cdef readonly SynonymTable synonyms

    def __cinit__(self, columns, *, partial="half", SynonymTable synonyms=None):
        cdef const core.SynonymTable* table = NULL
        if partial not in PARTIAL_RULES:
            raise InputError(f"partial must be one of {', '.join(PARTIAL_RULES)}, not {partial!r}")
        self.names, self.partial, self.synonyms = tuple(columns), str(partial), synonyms
        if synonyms is not None:
            table = synonyms.table.get()
        try:
            self.plan.reset(new core.Plan(<core.Partial><int>PARTIAL_RULES.index(partial), symbol_table(), table))
            for name in self.names:
                self._add_column(str(name))
        except ValueError as error:
            raise InputError(str(error)) from None

    cdef int _add_column(self, str name) except -1:
        cdef core.Plan* plan = self.plan.get()
        cdef core.Count triples = core.kHypothesisTriples if name.startswith("P") else core.kReferenceTriples
        cdef core.Count matches = core.kExactMatches
        cdef int slot
        group, _, kind = name.partition(":")
        if name == "F":
            plan.add_f_score()
        elif name in ("P", "R"):
            plan.add_ratio(Quantity(core.kMatches, core.kAllTypes), Quantity(triples, core.kAllTypes))
        elif group in ("P-H", "R-H"):
            if kind.endswith(SYNONYM_SUFFIX):
                matches, kind = core.kSynonymMatches, kind.removesuffix(SYNONYM_SUFFIX)
            slot = plan.slots.add(intern_symbol(kind))
            plan.add_ratio(Quantity(matches, slot), Quantity(triples, core.kAllTypes))
        elif group in ("P-V", "R-V"):
            slot = plan.slots.add(intern_symbol(kind))
            plan.add_ratio(Quantity(core.kMatches, slot), Quantity(triples, slot))
        else:
            plan.add_similarity(name.encode("utf-8"))

    cdef core.Comparison* _start(self) except NULL:
        return new core.Comparison(self.plan.get()[0], _check_interrupt)

    @property
    def columns(self):
        return list(self.names)

    @property
    def instruction_set(self):
        return core.kIsaNames[<int>self.plan.get().isa].decode()

    def rows(self, hypotheses, references):
        """Compare each hypothesis with the reference beside it, giving [pairs, columns]."""
        cdef tuple held_h = tuple(hypotheses), held_r = tuple(references)
        _check_paired(held_h, held_r)
        cdef vector[Input] h = _inputs(held_h), r = _inputs(held_r)
        cdef unique_ptr[core.Comparison] comparison
        comparison.reset(self._start())
        result = np.empty((h.size(), len(self.names)))
        cdef double[:, ::1] out = result
        if result.size:
            with nogil:
                comparison.get().rows(h, r, &out[0, 0])
        return result

    def cross(self, hypotheses, references):
        """Compare each hypothesis with each reference, giving [hypotheses, references, columns]."""
        cdef tuple held_h = tuple(hypotheses), held_r = tuple(references)
        cdef vector[Input] h = _inputs(held_h), r = _inputs(held_r)
        cdef unique_ptr[core.Comparison] comparison
        comparison.reset(self._start())
        result = np.empty((h.size(), r.size(), len(self.names)))
        cdef double[:, :, ::1] out = result
        if result.size:
            with nogil:
                comparison.get().cross(h, r, &out[0, 0, 0])
        return result

    def match_matrix(self, ParsedSegment hypothesis not None, ParsedSegment reference not None):
        """Return F, from 0 to 1, for each hypothesis parse and each reference parse."""
        cdef Input h = _input(hypothesis), r = _input(reference)
        cdef unique_ptr[core.Comparison] comparison
        comparison.reset(self._start())
        result = np.empty((hypothesis.nbest, reference.nbest))
        cdef double[:, ::1] out = result
        with nogil:
            comparison.get().f_scores(h, r, &out[0, 0])
        return result

    def type_counts(self, hypotheses, references):
        """Return the types that occur, and an array [pairs, types, 4] whose last axis is that of TypeCounts."""
        cdef unique_ptr[core.Comparison] comparison
        comparison.reset(self._start())
        return _count_types(comparison.get(), tuple(hypotheses), tuple(references))

    def counts(self, ParsedSegment hypothesis not None, ParsedSegment reference not None):
        """Return the best pair of parses, its counts by type, and the synonyms that were used."""
        cdef Input h = _input(hypothesis), r = _input(reference)
        cdef unique_ptr[core.Comparison] owner
        owner.reset(self._start())
        cdef core.Comparison* comparison = owner.get()
        names, counts = _count_types(comparison, (hypothesis,), (reference,))
        types = {name: TypeCounts(*row) for name, row in zip(names, counts[0].tolist()) if any(row)}
        renamed = {}
        for lemma in range(h.segment.lemmas.size()):
            if comparison.lemmas.renamed[lemma] != comparison.lemmas.exact[lemma]:
                renamed[_lemma(h, lemma)] = _lemma(r, comparison.lemmas.renamed[lemma])
        return PairCounts(comparison.best.hypothesis_rank, comparison.best.reference_rank, types, renamed)


cdef tuple _count_types(core.Comparison* comparison, tuple hypotheses, tuple references):
    _check_paired(hypotheses, references)
    cdef vector[Input] h = _inputs(hypotheses), r = _inputs(references)
    cdef core.TypeSlots slots
    cdef size_t pair
    cdef int column
    names = sorted(set.union(*types_by_kind(hypotheses + references)))
    for name in names:
        slots.add(intern_symbol(name))
    counts = np.empty((h.size(), len(names), len(TypeCounts._fields)), np.int64)
    cdef int64_t[:, :, ::1] out = counts
    with nogil:
        for pair in range(h.size()):
            comparison.count_pair(h[pair], r[pair], slots)
            for column in range(out.shape[1]):
                out[pair, column, 0] = comparison.value(Quantity(core.kExactMatches, column + 1))
                out[pair, column, 1] = comparison.value(Quantity(core.kSynonymMatches, column + 1))
                out[pair, column, 2] = comparison.value(Quantity(core.kHypothesisTriples, column + 1))
                out[pair, column, 3] = comparison.value(Quantity(core.kReferenceTriples, column + 1))
    return names, counts


cdef str _lemma(Input of, int index):
    return of.segment.lemmas[index].data()[:of.segment.lemmas[index].size()].decode("utf-8")
