"""Matrix products whose sums run in a fixed order."""

import numpy as np

# This many columns of the right matrix stay in cache while every row passes over them.
cdef Py_ssize_t TILE = 256


def weighted_sums(const double[:, :] rows not None, const double[::1] weights not None, double bias):
    """`rows @ weights + bias`."""
    if rows.shape[1] != weights.shape[0]:
        raise ValueError(f"cannot multiply rows of {rows.shape[1]} values by {weights.shape[0]} weights")
    result = np.empty(rows.shape[0])
    cdef double[::1] sums = result
    cdef Py_ssize_t row, column
    cdef double total
    for row in range(rows.shape[0]):
        total = bias
        for column in range(rows.shape[1]):
            total += rows[row, column] * weights[column]
        sums[row] = total
    return result


def ordered_products(const double[:, ::1] left not None, const double[:, ::1] right not None):
    """`left @ right`, skipping the zeros of `left`: most dependency types are absent from any one segment."""
    if left.shape[1] != right.shape[0]:
        raise ValueError(f"cannot multiply rows of {left.shape[1]} values by columns of {right.shape[0]}")
    result = np.zeros((left.shape[0], right.shape[1]))
    cdef double[:, ::1] products = result
    cdef Py_ssize_t start = 0, width, row, inner, column
    cdef double factor
    cdef double* sums
    cdef const double* terms
    with nogil:
        while start < right.shape[1]:
            width = min(TILE, right.shape[1] - start)
            for row in range(left.shape[0]):
                sums = &products[row, start]
                for inner in range(left.shape[1]):
                    factor = left[row, inner]
                    if factor != 0:
                        terms = &right[inner, start]
                        for column in range(width):
                            sums[column] += factor * terms[column]
            start += width
    return result
