"""Greedy coordinate descent on a small SVM dual whose matrix stays in cache."""

import numpy as np

from libc.math cimport INFINITY

cdef double MIN_CURVATURE = 1e-12


cdef struct Dual:
    Py_ssize_t size
    const float* gram
    const double* lower
    const double* upper
    double epsilon
    double* diagonal
    double* coefficients
    double* pulls  # target less margin
    # The gain for each unit of a rise is pull + rise, and of a fall it is fall - pull. At a bound they are -inf.
    double* rise
    double* fall


def descend(
    const float[:, ::1] gram not None,
    double[::1] coefficients not None,
    double[::1] pulls not None,
    const double[::1] lower not None,
    const double[::1] upper not None,
    double epsilon,
    bint balanced,
    double allowed,
    Py_ssize_t max_steps,
):
    """Update `coefficients` and `pulls` until no move gains more than `allowed` a unit. `balanced` keeps their sum."""
    cdef Py_ssize_t size = gram.shape[0], index
    if not 0 < size == gram.shape[1] == len(coefficients) == len(pulls) == len(lower) == len(upper):
        raise ValueError("expected a square matrix, and vectors of its size")
    cdef double[:, ::1] scratch = np.empty((3, size))
    cdef Dual dual = Dual(
        size, &gram[0, 0], &lower[0], &upper[0], epsilon,
        &scratch[0, 0], &coefficients[0], &pulls[0], &scratch[1, 0], &scratch[2, 0],
    )
    with nogil:
        for index in range(size):
            dual.diagonal[index] = gram[index, index]
            move_to(&dual, index, coefficients[index])
        for _ in range(max_steps):
            if not (step_pair(&dual, allowed) if balanced else step_one(&dual, allowed)):
                break


cdef bint step_one(Dual* dual, double allowed) noexcept nogil:
    cdef Py_ssize_t index, best = -1
    cdef double gain, best_gain = allowed, direction, length
    for index in range(dual.size):
        gain = max(dual.pulls[index] + dual.rise[index], dual.fall[index] - dual.pulls[index])
        if gain > best_gain:
            best, best_gain = index, gain
    if best < 0:
        return False
    direction = 1 if dual.pulls[best] + dual.rise[best] > 0 else -1
    length = min(best_gain / max(dual.diagonal[best], MIN_CURVATURE), room_of(dual, best, direction))
    advance(dual, best, direction, length)
    return True


cdef bint step_pair(Dual* dual, double allowed) noexcept nogil:
    """The steepest rise, with the fall that gains most beside it (Fan, Chen and Lin 2005)."""
    cdef Py_ssize_t index, rising = -1, falling = -1
    cdef double gain, curvature, rise_gain = -INFINITY, best_gain = 0, best_curvature = 1, length
    for index in range(dual.size):
        gain = dual.pulls[index] + dual.rise[index]
        if gain > rise_gain:
            rising, rise_gain = index, gain
    if rising < 0:
        return False
    cdef const float* row = dual.gram + rising * dual.size
    for index in range(dual.size):
        gain = rise_gain + dual.fall[index] - dual.pulls[index]
        gain = gain if gain > allowed else 0
        curvature = max(dual.diagonal[rising] + dual.diagonal[index] - 2.0 * row[index], MIN_CURVATURE)
        if gain * gain * best_curvature > best_gain * best_gain * curvature:
            falling, best_gain, best_curvature = index, gain, curvature
    if falling < 0:
        return False
    length = min(best_gain / best_curvature, room_of(dual, rising, 1), room_of(dual, falling, -1))
    advance(dual, rising, 1, length)
    advance(dual, falling, -1, length)
    return True


cdef inline double stop_of(Dual* dual, Py_ssize_t index, double direction) noexcept nogil:
    """The next place where the objective has a corner: 0, or the bound."""
    if dual.coefficients[index] * direction < 0:
        return 0
    return dual.upper[index] if direction > 0 else dual.lower[index]


cdef inline double room_of(Dual* dual, Py_ssize_t index, double direction) noexcept nogil:
    return (stop_of(dual, index, direction) - dual.coefficients[index]) * direction


cdef inline void advance(Dual* dual, Py_ssize_t index, double direction, double length) noexcept nogil:
    cdef const float* row = dual.gram + index * dual.size
    cdef double* pulls = dual.pulls
    cdef double change = direction * length
    cdef bint arrives = length >= room_of(dual, index, direction)
    move_to(dual, index, stop_of(dual, index, direction) if arrives else dual.coefficients[index] + change)
    for index in range(dual.size):
        pulls[index] -= change * row[index]


cdef inline void move_to(Dual* dual, Py_ssize_t index, double value) noexcept nogil:
    dual.coefficients[index] = value
    dual.rise[index] = -INFINITY if value >= dual.upper[index] else dual.epsilon if value < 0 else -dual.epsilon
    dual.fall[index] = -INFINITY if value <= dual.lower[index] else dual.epsilon if value > 0 else -dual.epsilon
