# distutils: sources = csrc/tuning/mert.cpp csrc/tuning/mira.cpp
"""The optimisers' inner loops. Every index is checked here, before C++ trusts it."""

from libc.stdint cimport int32_t, int64_t
from libcpp.memory cimport unique_ptr
from libcpp.vector cimport vector

import numpy as np


cdef extern from "tuning/mert.hpp" namespace "labdep" nogil:
    cdef struct Sentences:
        const int64_t* offsets
        int64_t count

    cdef struct Columns:
        const double* values
        int64_t features
        int64_t rows

    cdef struct Step:
        double size
        double score

    Step c_line_search "labdep::line_search"(Sentences, const double*, const double*, const double*) except +
    void c_best_rows "labdep::best_rows"(Sentences, const double*, int64_t*)
    void c_weigh_columns "labdep::weigh_columns"(Columns, const double*, int64_t, double*)


cdef extern from "tuning/mira.hpp" namespace "labdep" nogil:
    cdef struct SparseRows:
        const int64_t* starts
        const int32_t* columns
        const double* values

    cdef cppclass Mira:
        Mira(Sentences, SparseRows, const double*, vector[double], double) except +
        void visit(int64_t) except +
        void average(double*)


cdef Sentences checked_sentences(const int64_t[::1] offsets, Py_ssize_t rows) except *:
    cdef Py_ssize_t count = offsets.shape[0] - 1, s
    if count < 1 or offsets[0] != 0 or offsets[count] != rows:
        raise ValueError(f"offsets must run from 0 to the number of rows, {rows}")
    for s in range(count):
        if offsets[s] >= offsets[s + 1]:
            raise ValueError(f"sentence {s} has no rows")
    return Sentences(&offsets[0], count)


def line_search(
    const int64_t[::1] offsets not None,
    const double[::1] intercepts not None,
    const double[::1] slopes not None,
    const double[::1] gains not None,
):
    """The step at which the rows that lead by intercept + step * slope have the highest mean gain, and that mean."""
    if not intercepts.shape[0] == slopes.shape[0] == gains.shape[0]:
        raise ValueError("intercepts, slopes and gains differ in length")
    cdef Sentences sentences = checked_sentences(offsets, gains.shape[0])
    cdef Step step
    with nogil:
        step = c_line_search(sentences, &intercepts[0], &slopes[0], &gains[0])
    return step.size, step.score


def best_rows(const int64_t[::1] offsets not None, const double[::1] values not None):
    """Each sentence's first row with the highest value."""
    cdef Sentences sentences = checked_sentences(offsets, values.shape[0])
    rows = np.empty(sentences.count, np.int64)
    cdef int64_t[::1] out = rows
    with nogil:
        c_best_rows(sentences, &values[0], &out[0])
    return rows


def weigh_columns(const double[:, ::1] columns not None, const double[:, ::1] weights not None):
    """`weights @ columns`, with every sum taken in the same order."""
    if columns.shape[0] != weights.shape[1] or 0 in (columns.shape[0], columns.shape[1], weights.shape[0]):
        raise ValueError("columns must not be empty, and need one weight each")
    values = np.empty((weights.shape[0], columns.shape[1]))
    cdef double[:, ::1] out = values
    cdef Columns matrix = Columns(&columns[0, 0], columns.shape[0], columns.shape[1])
    with nogil:
        c_weigh_columns(matrix, &weights[0, 0], weights.shape[0], &out[0, 0])
    return values


cdef class MiraLearner:
    """MIRA's state over CSR features. The arrays are borrowed, and must not change while it lives."""

    cdef unique_ptr[Mira] mira
    cdef object borrowed
    cdef Py_ssize_t sentence_count, width

    def __cinit__(
        self,
        const int64_t[::1] offsets not None,
        const int64_t[::1] starts not None,
        const int32_t[::1] columns not None,
        const double[::1] values not None,
        const double[::1] gains not None,
        const double[::1] weights not None,
        double largest_step,
    ):
        cdef Py_ssize_t rows = gains.shape[0], entries = values.shape[0], i
        cdef Sentences sentences = checked_sentences(offsets, rows)
        self.sentence_count, self.width = sentences.count, weights.shape[0]
        if starts.shape[0] != rows + 1 or starts[0] != 0 or starts[rows] != entries or columns.shape[0] != entries:
            raise ValueError("the sparse matrix does not have one row for each gain")
        for i in range(rows):
            if starts[i] > starts[i + 1]:
                raise ValueError("the sparse matrix's rows overlap")
        if not 0 < self.width < 2**31:
            raise ValueError("there must be at least one weight, and fewer than 2**31")
        for i in range(entries):
            if not 0 <= columns[i] < self.width:
                raise ValueError("the sparse matrix has a column without a weight")
        cdef SparseRows features = SparseRows(&starts[0], NULL, NULL)
        if entries:
            features.columns, features.values = &columns[0], &values[0]
        cdef vector[double] start
        start.assign(&weights[0], &weights[0] + self.width)
        self.borrowed = (offsets, starts, columns, values, gains)
        self.mira.reset(new Mira(sentences, features, &gains[0], start, largest_step))

    def visit(self, const int64_t[::1] order not None):
        """Learn from the sentences in this order, and return the mean of all weights so far."""
        cdef Py_ssize_t i
        for i in range(order.shape[0]):
            if not 0 <= order[i] < self.sentence_count:
                raise ValueError(f"there is no sentence {order[i]}")
        weights = np.empty(self.width)
        cdef double[::1] out = weights
        with nogil:
            for i in range(order.shape[0]):
                self.mira.get().visit(order[i])
            self.mira.get().average(&out[0])
        return weights
