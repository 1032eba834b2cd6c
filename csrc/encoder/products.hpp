// Matrix products of bytes, exact and so the same on every CPU.
//
// The right side is signed, has seven bits, and lies in blocks of 16 columns: [block][depth / 4][16][4]. The left is
// unsigned. Without VNNI two products are added in 16 bits, which seven bits cannot overflow.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/byte_products.hpp"
#include "core/simd.hpp"

namespace labdep::encoder {

constexpr int kColumns = 16;
constexpr int kGroupBytes = 4 * kColumns;
constexpr int kSignedZero = 128;  // what stands for 0 where signed values are on the left

template <Isa isa>
using Ints = Vector<int32_t, vector_bytes(isa)>;
template <Isa isa>
using Floats = Vector<float, vector_bytes(isa)>;
template <Isa isa>
constexpr int kLanes = vector_bytes(isa) / 4;

template <Isa isa>
LABDEP_INLINE Ints<isa> filled(int32_t value) {
    Ints<isa> all;
    byte_products::Ops<isa>::fill(all, value);
    return all;
}

template <Isa isa>
LABDEP_INLINE Floats<isa> filled(float value) {
    return Floats<isa>(filled<isa>(load<int32_t>(&value)));
}

// Rows of bytes. A row's depth is in `taps` stretches, which is how a convolution reads a word's neighbours.
struct Rows {
    const uint8_t* bytes;
    ptrdiff_t row_stride;
    int depth;  // of one stretch
    int taps = 1;
    ptrdiff_t tap_stride = 0;
};

// Rows are taken in tiles, so callers leave this many spare rows after the last, to read and to write.
constexpr int kSpareRows = 8;

template <Isa isa, int rows, int vectors, class Finish>
LABDEP_INLINE void multiply_tile(const Rows& left, int row, const int8_t* right, int column, Finish& finish) {
    constexpr int lanes = kLanes<isa>;
    const ptrdiff_t block_bytes = static_cast<ptrdiff_t>(left.depth) * left.taps * kColumns;
    const int8_t* group = right + column / kColumns * block_bytes;
    Ints<isa> sums[rows][vectors] = {};
    for (int tap = 0; tap < left.taps; ++tap) {
        const uint8_t* bytes = left.bytes + row * left.row_stride + tap * left.tap_stride;
        for (const uint8_t* end = bytes + left.depth; bytes < end; bytes += 4, group += kGroupBytes) {
            Ints<isa> weights[vectors];
#pragma GCC unroll 8
            for (int v = 0; v < vectors; ++v)
                weights[v] = load<Ints<isa>>(group + v * lanes / kColumns * block_bytes + v * lanes % kColumns * 4);
#pragma GCC unroll 8
            for (int r = 0; r < rows; ++r) {
                const Ints<isa> four = filled<isa>(load<int32_t>(bytes + r * left.row_stride));
#pragma GCC unroll 8
                for (int v = 0; v < vectors; ++v) byte_products::Ops<isa>::add_products(sums[r][v], four, weights[v]);
            }
        }
    }
#pragma GCC unroll 8
    for (int r = 0; r < rows; ++r)
#pragma GCC unroll 8
        for (int v = 0; v < vectors; ++v) finish(row + r, column + v * lanes, sums[r][v]);
}

// Calls finish(row, column, sums) for the rows from `first` to at least `last`, and for `columns` columns, which is a
// multiple of 16. Each call has the sums of kLanes<isa> columns.
template <Isa isa, class Finish>
LABDEP_INLINE void multiply(const Rows& left, int first, int last, const int8_t* right, int columns, Finish finish) {
    int column = 0;
    if constexpr (isa == Isa::kAvx512) {
        for (; column + 64 <= columns; column += 64)
            for (int row = first; row < last; row += 4) multiply_tile<isa, 4, 4>(left, row, right, column, finish);
        for (; column + 32 <= columns; column += 32)
            for (int row = first; row < last; row += 4) multiply_tile<isa, 4, 2>(left, row, right, column, finish);
    }
    constexpr int rows = isa == Isa::kAvx512 ? 8 : isa == Isa::kAvx2 ? 4 : 2;
    for (; column < columns; column += kColumns)
        for (int row = first; row < last; row += rows)
            multiply_tile<isa, rows, kColumns / kLanes<isa>>(left, row, right, column, finish);
}

inline int whole_blocks(int columns) { return (columns + kColumns - 1) / kColumns * kColumns; }

// Writes one column of a right side from a row of a left side.
template <int depth>
LABDEP_INLINE void pack_column(const uint8_t* row, int column, int8_t* right) {
    int8_t* to = right + static_cast<size_t>(column / kColumns) * depth * kColumns + column % kColumns * 4;
    for (int at = 0; at < depth; at += 4) store(to + at * kColumns, load<uint32_t>(row + at) ^ 0x80808080u);
}

// Rounds to the nearest byte after adding `zero`, within `low` and `high`. Written for the compiler to vectorise.
template <int count>
LABDEP_INLINE void round_to_bytes(const float* __restrict values, float scale, int zero, int low, int high, uint8_t* __restrict bytes) {
    const float shift = zero + 0.5f, least = static_cast<float>(zero + low), most = static_cast<float>(zero + high);
    for (int at = 0; at < count; ++at) {
        float value = values[at] * scale + shift;
        value = value > least ? value : least;
        bytes[at] = static_cast<uint8_t>(static_cast<int32_t>(value < most ? value : most));
    }
}

// Sixteen running sums that are then added in pairs, so that the order is the same with vectors of any width.
template <int count>
LABDEP_INLINE float dot(const float* a, const float* b) {
    using Four = Vector<float, 16>;
    Four sums[4] = {};
    for (int at = 0; at < count; at += 16)
        for (int part = 0; part < 4; ++part) sums[part] += load<Four>(a + at + 4 * part) * load<Four>(b + at + 4 * part);
    const Four sum = (sums[0] + sums[2]) + (sums[1] + sums[3]);
    return (sum[0] + sum[2]) + (sum[1] + sum[3]);
}

}  // namespace labdep::encoder
