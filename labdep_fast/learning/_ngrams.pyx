"""Clipped n-gram matches between sequences of integers: the counts behind BLEU and chrF.

The reference's n-grams are numbered one order at a time, each by its first n - 1 symbols' number and its last symbol.
Those two fit one 64-bit key, so no hash is trusted as an identity.
"""

from libc.stdint cimport int64_t, uint32_t, uint64_t
from libcpp.vector cimport vector

import numpy as np

cdef uint64_t EMPTY = <uint64_t>-1
cdef uint32_t UNMATCHED = <uint32_t>-1


cdef inline size_t find_slot(const vector[uint64_t]& keys, uint64_t key, int bits) noexcept nogil:
    cdef size_t slot = (key * 0x9E3779B97F4A7C15ULL) >> (64 - bits)
    while keys[slot] != key and keys[slot] != EMPTY:
        slot = (slot + 1) & (keys.size() - 1)
    return slot


def ngram_matches(const uint32_t[::1] symbols not None, const int64_t[:, ::1] spans not None, int orders):
    """[pairs, orders]. A row of `spans` is a hypothesis's start and end in `symbols`, and then its reference's."""
    bounds = np.asarray(spans)
    if spans.shape[1] != 4 or (bounds < 0).any() or (bounds > symbols.shape[0]).any():
        raise ValueError("each span must lie within the symbols")
    result = np.zeros((spans.shape[0], orders), dtype=np.int64)
    cdef int64_t[:, ::1] matches = result
    cdef vector[uint64_t] keys
    cdef vector[uint32_t] unused, in_hypothesis, in_reference  # a slot's count; the slot of the n-gram at each place
    cdef Py_ssize_t pair, order, place, hypothesis_length, reference_length
    cdef uint64_t key
    cdef size_t slot
    cdef int bits
    with nogil:
        for pair in range(spans.shape[0]):
            hypothesis_length = max(0, spans[pair, 1] - spans[pair, 0])
            reference_length = max(0, spans[pair, 3] - spans[pair, 2])
            in_hypothesis.assign(hypothesis_length, 0)
            in_reference.assign(reference_length, 0)
            bits = 2
            while (<Py_ssize_t>1 << bits) < 3 * reference_length:
                bits += 1
            for order in range(orders):
                keys.assign(<size_t>1 << bits, EMPTY)
                unused.assign(keys.size(), 0)
                for place in range(reference_length - order):
                    key = <uint64_t>in_reference[place] << 32 | symbols[spans[pair, 2] + place + order]
                    slot = find_slot(keys, key, bits)
                    keys[slot] = key
                    unused[slot] += 1
                    in_reference[place] = slot
                for place in range(hypothesis_length - order):
                    if in_hypothesis[place] == UNMATCHED:
                        continue
                    key = <uint64_t>in_hypothesis[place] << 32 | symbols[spans[pair, 0] + place + order]
                    slot = find_slot(keys, key, bits)
                    in_hypothesis[place] = UNMATCHED if keys[slot] == EMPTY else slot
                    if unused[slot]:
                        unused[slot] -= 1
                        matches[pair, order] += 1
    return result
