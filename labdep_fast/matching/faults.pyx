# distutils: sources = csrc/faults/faults.cpp csrc/faults/errors.cpp
"""An encoder with the comparison on top of it: pairs of texts in, named features and errors out."""

import numpy as np

cimport cython
from cpython.buffer cimport PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
from libc.stdint cimport int32_t
from libcpp.memory cimport unique_ptr
from libcpp.utility cimport move, pair
from libcpp.vector cimport vector

from labdep_fast.encoder.engine cimport CAnalysis, CEncoder, EncodedSegment, Engine
from labdep_fast.encoder.vocabulary cimport copy_text, u32string

from labdep_fast.encoder.layout import FEATURES
from labdep_fast.errors import InputError


cdef extern from "core/scratch.hpp" nogil:
    cdef cppclass Sides "labdep::Borrowed<std::pair<labdep::encoder::Analysis, labdep::encoder::Analysis>>":
        Sides(size_t characters) except +
        pair[CAnalysis, CAnalysis]* get()


cdef extern from "faults/faults.hpp" namespace "labdep::faults" nogil:
    const int kFeatures, kCategories
    const char** kCategoryNames

    cdef cppclass Category:
        pass

    cdef cppclass Judge:
        float* weights
        float least_error, least_major, least_omission

    cdef cppclass Error:
        Category category
        bint major
        float share
        int32_t spans[2][2]

    void compare(const CEncoder&, const CAnalysis&, const CAnalysis&, double*) except +
    void compare(const CEncoder&, const CAnalysis&, const CAnalysis&, double*, const Judge*, vector[Error]*) except +
    void compare_both_ways(const CEncoder&, const CAnalysis&, const CAnalysis&, double*, double*) except +


ctypedef CAnalysis* AnalysisAt

cdef enum:
    CACHED_REFERENCES = 8  # so many sentences, and the one that meets them, stay in the processor's cache

CATEGORIES = tuple([kCategoryNames[index].decode() for index in range(kCategories)])


@cython.final
cdef class FaultFinder:
    """Made from an EncoderFile. Texts must be cleaned. No result depends on its batch, and threads may share it."""

    cdef readonly object stored, identity, columns
    cdef readonly Engine engine
    cdef Judge _judge

    def __init__(self, stored):
        settings = stored.header["encoder"]
        self.stored, self.identity, self.columns = stored, f"encoder@{settings['digest']}", FEATURES
        self.engine = Engine(stored.arrays, settings["dilations"], settings["languages"])
        marking = settings["marking"]
        if not len(marking["weights"]) == len(FEATURES) == kFeatures:
            raise InputError(f"the encoder has {len(marking['weights'])} weights for {kFeatures} features")
        for index, weight in enumerate(marking["weights"]):
            self._judge.weights[index] = weight
        self._judge.least_error, self._judge.least_major = marking["error"], marking["major"]
        self._judge.least_omission = marking["omission"]

    def __reduce__(self):
        return FaultFinder, (self.stored,)

    def encode(self, texts):
        return self.engine.encode(texts)

    def rows(self, list hypotheses, list references):
        """Texts against references from `encode`."""
        result = _matrix(hypotheses, references)
        self._run(hypotheses, [], self._analyses(references), _cells(result), NULL)
        return result

    def cross(self, list hypotheses, list references):
        cdef vector[CAnalysis*] left = self._analyses(hypotheses), right = self._analyses(references)
        cdef const CEncoder* encoder = self.engine.native.get()
        cdef size_t block = 0, row, column, width = right.size()
        result = np.empty((left.size(), width, kFeatures))
        cdef double* features = _cells(result)
        with nogil:
            while block < width:
                for row in range(left.size()):
                    for column in range(block, min(width, block + CACHED_REFERENCES)):
                        compare(encoder[0], left[row][0], right[column][0], features + (row * width + column) * kFeatures)
                block += CACHED_REFERENCES
        return result

    def squares(self, list groups):
        """`cross(group, group)` for each group of texts, as rows of one matrix. No object is made for a text."""
        cdef vector[vector[u32string]] texts = vector[vector[u32string]](len(groups))
        cdef vector[CAnalysis] analyses
        cdef const CEncoder* encoder = self.engine.native.get()
        cdef size_t group, row, column, size, pairs = 0
        for group in range(texts.size()):
            texts[group] = _copied(groups[group])
            pairs += texts[group].size() * texts[group].size()
        result = np.zeros((pairs, kFeatures))
        cdef double* features = _cells(result)
        with nogil:
            for group in range(texts.size()):
                size = texts[group].size()
                analyses.resize(max(size, analyses.size()))
                for row in range(size):
                    self._read(texts[group][row], &analyses[row], False)
                    for column in range(row):
                        compare_both_ways(
                            encoder[0], analyses[row], analyses[column],
                            features + (row * size + column) * kFeatures, features + (column * size + row) * kFeatures,
                        )
                features += size * size * kFeatures
        return result

    def text_rows(self, list hypotheses, list references):
        result = _matrix(hypotheses, references)
        self._run(hypotheses, references, vector[AnalysisAt](), _cells(result), NULL)
        return result

    def errors(self, list hypotheses, list references):
        """The matrix of `text_rows`, and for each pair a list of its errors, costliest first.

        An error is (category, whether it is major, share of the pair's loss, hypothesis span, reference span).
        """
        cdef vector[vector[Error]] errors
        cdef size_t row, index
        result = _matrix(hypotheses, references)
        errors.resize(len(hypotheses))
        self._run(hypotheses, references, vector[AnalysisAt](), _cells(result), &errors)
        return result, [[_error(errors[row][index]) for index in range(errors[row].size())] for row in range(errors.size())]

    cdef int _run(
        self, list hypotheses, list references, vector[CAnalysis*] encoded, double* features, vector[vector[Error]]* errors
    ) except -1:
        """The references are texts, or else `encoded`. No object is made for a text."""
        cdef vector[u32string] left, right
        cdef size_t row, longest = 0
        cdef unique_ptr[Sides] borrowed
        cdef CAnalysis* hypothesis
        cdef CAnalysis* reference
        cdef const CEncoder* encoder = self.engine.native.get()
        left.resize(len(hypotheses))
        right.resize(len(references))
        for row in range(left.size()):
            copy_text(hypotheses[row], left[row])
            longest = max(longest, left[row].size())
        for row in range(right.size()):
            copy_text(references[row], right[row])
            longest = max(longest, right[row].size())
        with nogil:
            borrowed.reset(new Sides(longest))
            hypothesis, reference = &borrowed.get().get().first, &borrowed.get().get().second
            for row in range(left.size()):
                self._read(left[row], hypothesis, row > 0)
                if encoded.empty():
                    self._read(right[row], reference, row > 0)
                else:
                    reference = encoded[row]
                compare(
                    encoder[0], hypothesis[0], reference[0], features + row * kFeatures, &self._judge,
                    &errors[0][row] if errors else NULL,
                )
        return 0

    cdef int _read(self, u32string& text, CAnalysis* analysis, bint is_ours) except -1 nogil:
        """A text that is the same as the one before it is not read again."""
        if not (is_ours and analysis.words.text == text):
            analysis.words.text.swap(text)
            self.engine.analyse(analysis)
        return 0

    cdef vector[CAnalysis*] _analyses(self, list segments) except *:
        cdef vector[CAnalysis*] analyses
        cdef EncodedSegment segment
        for segment in segments:
            if segment is None or segment.engine is not self.engine:
                raise InputError("a segment was not analysed by this encoder")
            analyses.push_back(&segment.analysis)
        return analyses


cdef vector[u32string] _copied(list texts) except *:
    cdef vector[u32string] copies = vector[u32string](len(texts))
    cdef size_t index
    for index in range(copies.size()):
        copy_text(texts[index], copies[index])
    return move(copies)


cdef _matrix(list hypotheses, list references):
    if len(hypotheses) != len(references):
        raise InputError(f"got {len(hypotheses)} hypotheses and {len(references)} references")
    return np.empty((len(hypotheses), kFeatures))


cdef double* _cells(array) except? NULL:
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_WRITABLE)
    PyBuffer_Release(&view)
    return <double*>view.buf


cdef tuple _error(const Error& error):
    return CATEGORIES[<int>error.category], error.major, error.share, _span(error.spans[0]), _span(error.spans[1])


cdef _span(const int32_t* ends):
    return None if ends[0] < 0 else (ends[0], ends[1])
