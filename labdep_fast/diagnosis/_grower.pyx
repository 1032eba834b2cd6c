"""Binding of csrc/forms/tree_grower.hpp."""

cimport cython
from libc.stdint cimport int32_t, uint8_t
from libcpp.memory cimport unique_ptr
from libcpp.vector cimport vector

import numpy as np


cdef extern from "forms/tree_grower.hpp" namespace "labdep" nogil:
    cdef struct GrowthLimits:
        int max_leaves
        int min_cases_to_split
        double min_leaf_weight
        double regularisation

    cdef struct Split:
        int32_t node
        int32_t feature
        int32_t bin
        double gain

    cdef cppclass TreeGrower:
        TreeGrower(const uint8_t* bins, int features, int32_t rows) except +
        vector[Split] grow(
            const double* gradients, const double* weights, const uint8_t* allowed, GrowthLimits limits, int32_t* leaves
        ) except +


@cython.final
cdef class Grower:
    """Grows any number of trees on one [features, rows] array of bins. It keeps the GIL, which guards its scratch."""

    cdef const uint8_t[:, ::1] bins
    cdef unique_ptr[TreeGrower] grower

    def __cinit__(self, const uint8_t[:, ::1] bins not None):
        if not (0 < bins.shape[0] < 2**22 and 0 < bins.shape[1] < 2**31):
            raise ValueError(f"cannot grow trees on {bins.shape[0]} features of {bins.shape[1]} rows")
        self.bins = bins
        self.grower.reset(new TreeGrower(&bins[0, 0], bins.shape[0], bins.shape[1]))

    def grow(
        self,
        const double[::1] gradients not None,
        const double[::1] weights not None,
        const uint8_t[::1] allowed not None,
        GrowthLimits limits,
    ):
        """Return the splits in order, as (node, feature, last bin on the left, gain), and the leaf of each row."""
        if not gradients.shape[0] == weights.shape[0] == self.bins.shape[1] or allowed.shape[0] != self.bins.shape[0]:
            raise ValueError("one gradient and one weight per row, and one flag per feature, are needed")
        if not (0 < limits.max_leaves <= 4096 and limits.min_leaf_weight > 0):
            raise ValueError("a tree has 1 to 4096 leaves, each of some weight")
        leaves = np.empty(self.bins.shape[1], np.int32)
        cdef int32_t[::1] written = leaves
        cdef vector[Split] splits = self.grower.get().grow(&gradients[0], &weights[0], &allowed[0], limits, &written[0])
        return [(split.node, split.feature, split.bin, split.gain) for split in splits], leaves
