// Matrix products of bytes, exact and so the same on every CPU.
//
// The right side is signed, has seven bits, and lies in blocks of 16 columns: [block][depth / 4][16][4]. The left is
// unsigned. Without VNNI two products are added in 16 bits, which seven bits cannot overflow.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "core/short_sums.hpp"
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

    const uint8_t* at(int row, int tap) const { return bytes + row * row_stride + tap * tap_stride; }
};

// Rows are taken in tiles, so callers leave this many spare rows after the last, to read and to write.
constexpr int kSpareRows = 2;

// One way to work out a tile of a product.
template <Isa isa, class Adder = byte_products::Ops<isa>>
struct PlainSums {
    static constexpr int kRows = std::is_same_v<Adder, byte_products::Ops<isa>> ? 4 : 6;  // that fit in AVX2's registers

    template <int rows, int vectors, class Finish>
    LABDEP_INLINE void tile(const Rows& left, int row, const int8_t* right, int column, const Finish& finish) const {
        constexpr int lanes = kLanes<isa>;
        const ptrdiff_t block_bytes = left.depth * left.taps * kColumns;
        const int8_t* group = right + column / kColumns * block_bytes;
        Ints<isa> sums[rows][vectors], weights[vectors];
        LABDEP_EACH_OF_TILE(r, rows, v, vectors) sums[r][v] = Ints<isa>{};
        for (int tap = 0; tap < left.taps; ++tap) {
            const uint8_t *bytes = left.at(row, tap), *end = bytes + left.depth;
            do {
                LABDEP_EACH_OF_TILE(r, 1, v, vectors)
                    weights[v] = load<Ints<isa>>(group + v * lanes / kColumns * block_bytes + v * lanes % kColumns * 4);
                byte_products::add_step<byte_products::Ops<isa>, Adder>(sums, weights, [&](int r) { return bytes + r * left.row_stride; }, 0);
                group += kGroupBytes;
            } while ((bytes += 4) < end);
        }
        LABDEP_EACH_OF_TILE(r, rows, v, vectors) finish(row + r, column + v * lanes, Ints<isa>(sums[r][v]));
    }
};

// The other way, for AVX2.
template <Isa isa, int span>
struct ShortSums {
    static constexpr int kRows = 5;

    const byte_products::ShortWeights& weights;

    template <int rows, int vectors, class Finish>
    LABDEP_INLINE void tile(const Rows& left, int row, const int8_t*, int column, const Finish& finish) const {
        const int block = column / kColumns, depth = left.depth * left.taps;
        Ints<isa> totals[rows][vectors];
        LABDEP_EACH_OF_TILE(r, rows, v, vectors) totals[r][v] = weights.left_out(block, v, 0, depth);
#pragma GCC unroll 1
        for (int tap = 0; tap < left.taps; ++tap) {
            const auto row_at = [first = left.at(row, tap), &left](int r) { return first + r * left.row_stride; };
            weights.add<isa, span>(totals, row_at, block, tap * left.depth, left.depth);
        }
        LABDEP_EACH_OF_TILE(r, rows, v, vectors) finish(row + r, column + v * kLanes<isa>, totals[r][v]);
    }
};

template <Isa isa, int vectors, class Finish, class Sums>
LABDEP_INLINE void multiply_strip(const Rows& left, int row, int last, const int8_t* right, int column, const Finish& finish,
                                  const Sums& sums) {
    constexpr int rows = isa == Isa::kAvx512 ? 6 : isa == Isa::kAvx2 ? Sums::kRows : 2;
    for (; row + rows - 1 <= last; row += rows) sums.template tile<rows, vectors>(left, row, right, column, finish);
    if constexpr (rows > 4)
        if (row + 2 < last) return sums.template tile<4, vectors>(left, row, right, column, finish);
    if constexpr (rows > 2)
        if (row < last) sums.template tile<2, vectors>(left, row, right, column, finish);
}

// Calls finish(row, column, sums) for the rows from `first` to `last` or one more, and for `columns` columns, which is a
// multiple of 16. Each call has the sums of kLanes<isa> columns.
template <Isa isa, class Finish, class Sums = PlainSums<isa>>
LABDEP_INLINE void multiply(const Rows& left, int first, int last, const int8_t* right, int columns, const Finish& finish,
                            const Sums& sums = {}) {
    int column = 0;
    if constexpr (isa == Isa::kAvx512) {
        for (; column + 64 <= columns; column += 64) multiply_strip<isa, 4>(left, first, last, right, column, finish, sums);
        if (column + 32 <= columns) multiply_strip<isa, 2>(left, first, last, right, column, finish, sums), column += 32;
    }
    for (; column < columns; column += kColumns)
        multiply_strip<isa, kColumns / kLanes<isa>>(left, first, last, right, column, finish, sums);
}

inline int whole_blocks(int columns) { return (columns + kColumns - 1) / kColumns * kColumns; }

// Writes one column of a right side from a row of a left side.
template <int depth>
LABDEP_INLINE void pack_column(const uint8_t* row, int column, int8_t* right) {
    int8_t* to = right + static_cast<size_t>(column / kColumns) * depth * kColumns + column % kColumns * 4;
    for (int at = 0; at < depth; at += 4) store(to + at * kColumns, load<uint32_t>(row + at) ^ 0x80808080u);
}

// Rounds to the nearest byte after adding `zero`, within `low` and `high`.
template <Isa isa, int count>
LABDEP_INLINE void round_to_bytes(const float* values, float scale, int zero, int low, int high, uint8_t* bytes) {
    constexpr Isa used = count % vector_bytes(isa) ? Isa::kAvx2 : isa;
    using V = Floats<used>;
    const V scales = filled<used>(scale), shift = filled<used>(zero + 0.5f);
    const V least = filled<used>(static_cast<float>(zero + low)), most = filled<used>(static_cast<float>(zero + high));
#pragma GCC unroll 4
    for (int at = 0; at < count; at += vector_bytes(used)) {
        Ints<used> parts[4];
#pragma GCC unroll 4
        for (int part = 0; part < 4; ++part) {
            V value = load<V>(values + at + part * kLanes<used>) * scales + shift;
            value = value > least ? value : least;
            parts[part] = __builtin_convertvector(value < most ? value : most, Ints<used>);
        }
        byte_products::Ops<used>::narrow(bytes + at, parts);
    }
}

// Adds the upper half of the lanes to the lower, again and again.
template <int bytes>
LABDEP_INLINE float sum_of_lanes(const Vector<float, bytes>& lanes) {
    if constexpr (bytes == 16) {
        return (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]);
    } else {
        using Half = Vector<float, bytes / 2>;
        const char* halves = reinterpret_cast<const char*>(&lanes);
        return sum_of_lanes<bytes / 2>(load<Half>(halves) + load<Half>(halves + bytes / 2));
    }
}

// Sixteen running sums that are then added in pairs, so that the order is the same with vectors of any width.
template <Isa isa, int count>
LABDEP_INLINE float dot(const float* a, const float* b) {
    using V = Floats<isa>;
    constexpr int lanes = kLanes<isa>, parts = 16 / lanes;
    V sums[parts];
#pragma GCC unroll 32
    for (int at = 0; at < count; at += lanes) {
        const V products = load<V>(a + at) * load<V>(b + at);
        sums[at / lanes % parts] = at < 16 ? products : sums[at / lanes % parts] + products;
    }
    if constexpr (parts == 4) return sum_of_lanes<16>((sums[0] + sums[2]) + (sums[1] + sums[3]));
    else if constexpr (parts == 2) return sum_of_lanes<32>(sums[0] + sums[1]);
    else return sum_of_lanes<64>(sums[0]);
}

}  // namespace labdep::encoder
