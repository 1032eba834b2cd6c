"""The clean-up of ordinary lines in one pass. It learns what becomes of each character from the full clean-up."""

from unicodedata import combining, is_normalized

cimport cython
from cpython.unicode cimport (
    PyUnicode_2BYTE_KIND, PyUnicode_DATA, PyUnicode_FromKindAndData, PyUnicode_GET_LENGTH, PyUnicode_KIND,
)
from libc.stdint cimport uint8_t, uint16_t, uint32_t
from libcpp.vector cimport vector

ctypedef fused Unit:
    uint8_t
    uint16_t

cdef enum:
    SPACE = 32
    CHARACTER = 0xFFFF
    # The flags of an entry in the table. An entry of 0 is not yet known.
    MAY_COMPOSE = 1 << 16
    NEEDS_CONTEXT = 1 << 17
    SHORT_TEXT = 2048
    PAIR_BITS = 13


@cython.final
cdef class Tidier:
    """`describe(character)` gives its one replacement, or None if that depends on its neighbours, and whether it
    may compose with the character before it. Texts with such characters go to `rewrite` and to `compose`.
    """

    cdef uint32_t table[0x10000]
    cdef uint32_t composed_pairs[1 << PAIR_BITS]  # a cache: normalising a line of Hindi takes 20 times our pass
    cdef object describe, rewrite, compose

    def __init__(self, describe, rewrite, compose):
        self.describe, self.rewrite, self.compose = describe, rewrite, compose

    def clean(self, text):
        if not isinstance(text, str):
            raise TypeError(f"expected a string, got {type(text).__name__}")
        cdef int kind = PyUnicode_KIND(text)
        if kind > PyUnicode_2BYTE_KIND:
            return self.rewrite(text)
        if kind == PyUnicode_2BYTE_KIND:
            return tidy(self, text, <const uint16_t*>PyUnicode_DATA(text))
        return tidy(self, text, <const uint8_t*>PyUnicode_DATA(text))

    cdef uint32_t learn(self, uint32_t character) except 0:
        replacement, may_compose = self.describe(chr(character))
        cdef uint32_t entry = NEEDS_CONTEXT if replacement is None else ord(replacement)
        self.table[character] = entry | (MAY_COMPOSE if may_compose else 0)
        return self.table[character]

    cdef inline bint is_composed(self, uint32_t previous, uint32_t mark) except -1:
        """Whether NFC is sure to leave a mark as it is. Two accents in a row may depend on the letter before them."""
        cdef uint32_t pair = previous << 16 | mark
        cdef uint32_t slot = (pair * 2654435761U) >> (32 - PAIR_BITS)
        if self.composed_pairs[slot] != pair:
            first, second = chr(previous), chr(mark)
            if (combining(first) and combining(second)) or not is_normalized("NFC", first + second):
                return False
            self.composed_pairs[slot] = pair
        return True


cdef object tidy(Tidier tidier, text, const Unit* units):
    cdef Py_ssize_t index, kept = 0, length = PyUnicode_GET_LENGTH(text)
    cdef uint16_t short_buffer[SHORT_TEXT]
    cdef vector[uint16_t] long_buffer
    cdef uint16_t* out = short_buffer
    cdef uint32_t entry, character, previous = SPACE, flags = 0, changes = 0
    cdef bint composed = True
    if length > SHORT_TEXT:
        long_buffer.resize(length)
        out = long_buffer.data()
    for index in range(length):
        entry = tidier.table[units[index]]
        if not entry:
            entry = tidier.learn(units[index])
        flags |= entry
        character = entry & CHARACTER
        if entry & MAY_COMPOSE and composed:
            composed = tidier.is_composed(previous, character)
        changes |= character ^ units[index]
        out[kept] = character
        kept += (character != SPACE) | (previous != SPACE)
        previous = character
    if flags & NEEDS_CONTEXT:
        return tidier.rewrite(text)
    if kept and previous == SPACE:
        kept -= 1
    if changes or kept < length:
        text = PyUnicode_FromKindAndData(PyUnicode_2BYTE_KIND, out, kept)
    return text if composed else tidier.compose(text)
