// Each word's most similar word on the other side, by the cosine of their token vectors.
//
// Products are summed in integers, so every instruction set gives the same bits. The matrix of cosines is never
// stored, so memory stays linear for long segments.
#pragma once

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#include <stdexcept>
#include <vector>

#include "match/pacer.hpp"
#include "core/segment.hpp"
#include "core/simd.hpp"
#include "core/token_vectors.hpp"

namespace labdep {

// A cosine in [0, kSame] above the complement of a word's index, so that one maximum finds both, lowest index first.
struct Partner {
    static constexpr int kSame = 32767, kMostWords = 65536;

    int32_t key;

    int word() const { return ~key & (kMostWords - 1); }
    float cosine() const { return static_cast<float>(key >> 16) / kSame; }
};

struct TokenVectors {
    static constexpr int kPairs = kVectorWidth / 2, kBlock = 16;

    int size = 0;
    std::vector<int16_t> rows;            // [words padded to kBlock, kVectorWidth]
    std::vector<float> inverse_lengths;   // 0 for the padding
    mutable std::vector<int32_t> blocks;  // [block, pair of dimensions, word]; made when first used as a reference

    void build(const Encoding& encoding, int words) {
        if (words > Partner::kMostWords) throw std::invalid_argument("a segment has over 65,536 words");
        size = words;
        const size_t padded = (words + kBlock - 1) / kBlock * kBlock;
        rows.assign(encoding.vectors.begin(), encoding.vectors.end());
        rows.resize(padded * kVectorWidth);
        inverse_lengths.assign(padded, 0);
        for (int word = 0; word < words; ++word)
            inverse_lengths[word] = encoding.scalars[word * kWordScalars + kInverseLength];
        blocks.clear();
    }

    const int16_t* row(int word) const { return rows.data() + static_cast<size_t>(word) * kVectorWidth; }

    const int32_t* transposed() const {
        if (blocks.empty()) {
            blocks.resize(rows.size() / 2);
            for (int word = 0; word < size; ++word) {
                int32_t* column = blocks.data() + word / kBlock * kBlock * kPairs + word % kBlock;
                for (int pair = 0; pair < kPairs; ++pair) column[pair * kBlock] = load<int32_t>(row(word) + 2 * pair);
            }
        }
        return blocks.data();
    }
};

LABDEP_INLINE float cosine(const TokenVectors& left, int a, const TokenVectors& right, int b) {
    const int16_t *first = left.row(a), *second = right.row(b);
    int32_t sum = 0;
    for (int at = 0; at < kVectorWidth; ++at) sum += first[at] * second[at];
    const float scaled = std::max(sum, 0) * (left.inverse_lengths[a] * Partner::kSame) * right.inverse_lengths[b];
    return static_cast<float>(static_cast<int32_t>(scaled + 0.5f)) / Partner::kSame;
}

// To each 32-bit lane, adds the two products of its 16-bit halves with those of `pair`.
inline void add_products(Vector<int32_t, 16>& sums, const Vector<int32_t, 16>& lanes, int32_t pair) {
#if defined(__x86_64__)
    sums += Vector<int32_t, 16>(_mm_madd_epi16(__m128i(lanes), _mm_set1_epi32(pair)));
#else
    sums += (lanes >> 16) * (pair >> 16) + (lanes << 16 >> 16) * static_cast<int16_t>(pair);
#endif
}

#if defined(__x86_64__)
LABDEP_TARGET_AVX2 inline void add_products(Vector<int32_t, 32>& sums, const Vector<int32_t, 32>& lanes, int32_t pair) {
    sums += Vector<int32_t, 32>(_mm256_madd_epi16(__m256i(lanes), _mm256_set1_epi32(pair)));
}

LABDEP_TARGET_AVX512 inline void add_products(Vector<int32_t, 64>& sums, const Vector<int32_t, 64>& lanes,
                                              int32_t pair) {
    sums = Vector<int32_t, 64>(_mm512_dpwssd_epi32(__m512i(sums), __m512i(lanes), _mm512_set1_epi32(pair)));
}
#endif

struct Alignment {
    std::vector<Partner> of_hypothesis, of_reference;  // padded

    template <Isa isa>
    LABDEP_INLINE void find(const TokenVectors& hypothesis, const TokenVectors& reference, Pacer& pacer) {
        using Ints = Vector<int32_t, vector_bytes(isa)>;
        using Floats = Vector<float, vector_bytes(isa)>;
        constexpr int kLanes = sizeof(Ints) / 4, kRows = 8;
        constexpr int kBlock = TokenVectors::kBlock, kLast = Partner::kMostWords - 1;
        of_hypothesis.resize(hypothesis.inverse_lengths.size());
        of_reference.assign(reference.inverse_lengths.size(), {0});
        const int32_t* blocks = reference.transposed();
        Ints lane_numbers;
        for (int lane = 0; lane < kLanes; ++lane) lane_numbers[lane] = lane;

        for (int first = 0; first < hypothesis.size; first += kRows) {
            pacer.tick(reference.size);
            Ints row_best[kRows] = {};
            for (int column = 0; column < reference.size; column += kLanes) {
                const int32_t* strip = blocks + column / kBlock * kBlock * TokenVectors::kPairs + column % kBlock;
                Ints sums[kRows] = {};
                for (int pair = 0; pair < TokenVectors::kPairs; ++pair) {
                    const auto lanes = load<Ints>(strip + pair * kBlock);
#pragma GCC unroll 8
                    for (int row = 0; row < kRows; ++row)
                        add_products(sums[row], lanes, load<int32_t>(hypothesis.row(first + row) + 2 * pair));
                }
                const auto inverse_lengths = load<Floats>(&reference.inverse_lengths[column]);
                auto column_best = load<Ints>(&of_reference[column]);
#pragma GCC unroll 8
                for (int row = 0; row < kRows; ++row) {
                    const Floats scaled = __builtin_convertvector(sums[row] & ~(sums[row] >> 31), Floats) *
                                          (hypothesis.inverse_lengths[first + row] * Partner::kSame) * inverse_lengths;
                    const Ints cosines = __builtin_convertvector(scaled + 0.5f, Ints) * Partner::kMostWords;
                    const Ints across = cosines + (kLast - column - lane_numbers);
                    const Ints down = cosines + (kLast - first - row);
                    row_best[row] = across > row_best[row] ? across : row_best[row];
                    column_best = down > column_best ? down : column_best;
                }
                store(&of_reference[column], column_best);
            }
            for (int row = 0; row < kRows; ++row) {
                int32_t keys[kLanes], best = 0;
                store(keys, row_best[row]);
#pragma GCC unroll 1
                for (const int32_t key : keys) best = std::max(best, key);
                of_hypothesis[first + row].key = best;
            }
        }
    }
};

}  // namespace labdep
