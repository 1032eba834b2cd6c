// The network's products with half the multiplications, for CPUs that have AVX2 and no VNNI.
//
// There, one multiplication gives a pair of products in 16 bits, and a second only widens it. Here the pairs of a span
// of 16 or 32 bytes are added up before they are widened. The sum wraps round, but comes out exact if its true value
// fits, and by Cauchy and Schwarz it does where the inputs and the weights are short enough. Elsewhere the caller
// takes the long way, so no result depends on which was taken.
#pragma once

#include <vector>

#include "encoder/products.hpp"

namespace labdep::encoder {

constexpr int kShortSpan = 16;

// Of the values that meet in one 16-bit lane, a bound on the sum of squares: over kShortSpan bytes, and twice as many.
struct Energies {
    int64_t of_span[2] = {};
};

// What is worked out once from a right side.
class ShortWeights {
public:
    ShortWeights() = default;

    // `zero` stands for 0 on the left.
    ShortWeights(const int8_t* weights, int depth, int columns, int zero) : spans_(depth / kShortSpan), zero_(zero) {
        energies_.resize(columns / kColumns), totals_.resize(columns), running_.resize(energies_.size() * (spans_ + 1) * kPairs);
        for (size_t block = 0; block < energies_.size(); ++block) {
            uint16_t* running = &running_[block * (spans_ + 1) * kPairs];
            int64_t(&most)[2] = energies_[block].of_span;
            int32_t earlier[kPairs] = {};
            for (int span = 0; span < spans_; ++span, running += kPairs, weights += kShortSpan * kColumns)
                for (int pair = 0; pair < kPairs; ++pair) {
                    int32_t sum = 0, squares = 0;
                    for (int at = 2 * pair; at < kShortSpan * kColumns; at += kGroupBytes)
                        for (int32_t weight : {weights[at], weights[at + 1]}) sum += weight, squares += weight * weight;
                    running[kPairs + pair] = static_cast<uint16_t>(running[pair] + zero * sum);
                    totals_[block * kColumns + pair / 2] += zero * sum;
                    most[0] = std::max<int64_t>(most[0], squares);
                    if (span % 2) most[1] = std::max<int64_t>(most[1], squares + earlier[pair]);
                    earlier[pair] = squares;
                }
        }
    }

    int zero() const { return zero_; }

    // The longest span that is safe for these inputs and the block of `column`, or 0.
    int safe_span(const Energies& inputs, int column) const {
        for (int doubled : {1, 0})
            if (inputs.of_span[doubled] * energies_[column / kColumns].of_span[doubled] < 1 << 30) return kShortSpan << doubled;
        return 0;
    }

private:
    template <Isa isa>
    friend struct ShortSums;

    static constexpr int kPairs = 2 * kColumns;

    int spans_ = 0, zero_ = 0;
    std::vector<Energies> energies_;  // per block
    std::vector<uint16_t> running_;   // [block, span + 1, pair]: what zeros on the left add up to before each span
    std::vector<int32_t> totals_;     // per column: and over the whole depth
};

// `count` is a multiple of 32.
template <Isa isa>
LABDEP_INLINE Energies find_energies(const uint8_t* bytes, int count, int zero) {
    using Shorts = Vector<uint16_t, 32>;
    Shorts most[2] = {};
    for (int at = 0; at < count; at += 32) {
        Shorts quarters[2];
        byte_products::Ops<isa>::quarter_energies(quarters, bytes + at, zero);
        most[0] = most[0] > quarters[0] ? most[0] : quarters[0], most[1] = most[1] > quarters[1] ? most[1] : quarters[1];
    }
    Energies energies;
    for (int doubled : {0, 1}) {
        const int64_t quarter = std::max({most[doubled][0], most[doubled][1], most[doubled][8], most[doubled][9]});
        energies.of_span[doubled] = quarter == UINT16_MAX ? 1 << 30 : 4 * quarter;
    }
    return energies;
}

// Works out a tile as PlainSums does.
template <Isa isa>
struct ShortSums {
    static constexpr int kRows = 5;

    const ShortWeights& weights;
    int span;

    template <int rows, int vectors, class Finish>
    LABDEP_INLINE void tile(const Rows& left, int row, const int8_t* right, int column, const Finish& finish) const {
        using Shorts = Vector<uint16_t, 32>;
        constexpr int pairs = ShortWeights::kPairs;
        const int8_t* group = right + column * left.depth * left.taps;
        const uint16_t* running = &weights.running_[column / kColumns * (weights.spans_ + 1) * pairs];
        Ints<isa> totals[rows][vectors];
        LABDEP_EACH_OF_TILE(r, v) totals[r][v] = load<Ints<isa>>(&weights.totals_[column + v * kLanes<isa>]);
        for (int tap = 0; tap < left.taps; ++tap) {
            const uint8_t* bytes = left.bytes + row * left.row_stride + tap * left.tap_stride;
            for (const uint8_t* end = bytes + left.depth; bytes < end; bytes += span, group += span * kColumns) {
                asm("" : "+m"(totals));  // the registers are for the sums
                const uint16_t* before = std::exchange(running, running + span / kShortSpan * pairs);
                Ints<isa> sums[rows][vectors];
                LABDEP_EACH_OF_TILE(r, v) sums[r][v] = Ints<isa>(load<Shorts>(before + 16 * v) - load<Shorts>(running + 16 * v));
                add_stretch<isa, byte_products::PairOps<isa>>(sums, bytes, left.row_stride, span, group, 0);
                LABDEP_EACH_OF_TILE(r, v) byte_products::Ops<isa>::add_widened(totals[r][v], Ints<isa>(sums[r][v]));
            }
        }
        LABDEP_EACH_OF_TILE(r, v) finish(row + r, column + v * kLanes<isa>, totals[r][v]);
    }
};

}  // namespace labdep::encoder
