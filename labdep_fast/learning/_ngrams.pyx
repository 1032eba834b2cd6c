"""Clipped n-gram matches between sequences of integers: the counts behind BLEU and chrF.

The reference's n-grams are numbered one order at a time, each by its first n - 1 symbols' number and its last symbol.
Those two fit one 64-bit key, so no hash is trusted as an identity. That is done once for all its hypotheses.
"""

from libc.stdint cimport int64_t, uint32_t, uint64_t
from libcpp.vector cimport vector

import numpy as np

cdef uint64_t EMPTY = <uint64_t>-1
cdef uint32_t UNMATCHED = <uint32_t>-1


cdef cppclass Table:
    vector[uint64_t] keys
    vector[uint32_t] counts
    int bits


cdef inline size_t find_slot(const Table& table, uint64_t key) noexcept nogil:
    cdef size_t slot = (key * 0x9E3779B97F4A7C15ULL) >> (64 - table.bits)
    while (table.keys[slot] != key) & (table.keys[slot] != EMPTY):
        slot = (slot + 1) & (table.keys.size() - 1)
    return slot


cdef int fill(Table& table, const uint32_t* symbols, Py_ssize_t order, vector[uint32_t]& slots) except -1 nogil:
    cdef Py_ssize_t place
    cdef uint64_t key
    cdef size_t slot
    table.bits = 2
    while (<size_t>1 << table.bits) < 3 * slots.size():
        table.bits += 1
    table.keys.assign(<size_t>1 << table.bits, EMPTY)
    table.counts.assign(table.keys.size(), 0)
    for place in range(<Py_ssize_t>slots.size() - order):
        key = <uint64_t>slots[place] << 32 | symbols[place + order]
        slot = find_slot(table, key)
        table.keys[slot] = key
        table.counts[slot] += 1
        slots[place] = slot
    return 0


cdef int64_t match(
    const Table& table, uint32_t* unused, const uint32_t* symbols, Py_ssize_t order, vector[uint32_t]& slots
) noexcept nogil:
    cdef Py_ssize_t place
    cdef size_t slot
    cdef int64_t matches = 0
    cdef bint is_left
    for place in range(<Py_ssize_t>slots.size() - order):
        if slots[place] != UNMATCHED:
            slot = find_slot(table, <uint64_t>slots[place] << 32 | symbols[place + order])
            slots[place] = UNMATCHED if table.keys[slot] == EMPTY else slot
            is_left = unused[slot] > 0
            unused[slot] -= is_left
            matches += is_left
    return matches


def ngram_matches(const uint32_t[::1] symbols not None, const int64_t[:, ::1] spans not None, int orders):
    """[pairs, orders]. A row of `spans` is a hypothesis's start and end in `symbols`, and then its reference's."""
    bounds = np.asarray(spans)
    if spans.shape[1] != 4 or (bounds < 0).any() or (bounds > symbols.shape[0]).any():
        raise ValueError("each span must lie within the symbols")
    result = np.zeros((spans.shape[0], orders), dtype=np.int64)
    cdef int64_t[:, ::1] matches = result
    cdef const int64_t[::1] by_reference = np.lexsort((bounds[:, 3], bounds[:, 2])).astype(np.int64)
    cdef vector[Table] tables = vector[Table](orders)
    cdef vector[uint32_t] slots, unused  # the slot of the n-gram at each place; a slot's count
    cdef Py_ssize_t index, pair, order, start = -1, end = -1
    cdef const uint32_t* first = &symbols[0] if symbols.shape[0] else NULL
    with nogil:
        for index in range(by_reference.shape[0]):
            pair = by_reference[index]
            if spans[pair, 2] != start or spans[pair, 3] != end:
                start, end = spans[pair, 2], spans[pair, 3]
                slots.assign(max(0, end - start), 0)
                for order in range(orders):
                    fill(tables[order], first + start, order, slots)
            slots.assign(max(0, spans[pair, 1] - spans[pair, 0]), 0)
            for order in range(orders):
                unused = tables[order].counts
                matches[pair, order] = match(tables[order], unused.data(), first + spans[pair, 0], order, slots)
    return result
