// The networks' products with half the multiplications, for CPUs that have AVX2 and no VNNI.
//
// There, one multiplication gives a pair of products in 16 bits, and a second only widens it. Here the pairs of a span
// of 16 or 32 bytes are added up before they are widened. The sum wraps round, but comes out exact if its true value
// fits, and by Cauchy and Schwarz it does where the inputs and the weights are short enough. Elsewhere the caller
// takes the long way, so no result depends on which was taken.
#pragma once

#include <vector>

#include "core/byte_products.hpp"

namespace labdep::byte_products {

constexpr int kShortSpan = 16;

// Of the values that meet in one 16-bit lane, a bound on the sum of squares: over kShortSpan bytes, and twice as many.
struct Energies {
    int64_t of_span[2] = {};

    void include(const Energies& other) {
        for (int doubled : {0, 1}) of_span[doubled] = std::max(of_span[doubled], other.of_span[doubled]);
    }
};

// `count` is a multiple of 32.
template <Isa isa>
LABDEP_INLINE Energies find_energies(const uint8_t* bytes, size_t count, int zero) {
    using Shorts = Vector<uint16_t, 32>;
    Shorts most[2] = {};
    for (size_t at = 0; at < count; at += 32) {
        Shorts quarters[2];
        Ops<isa>::quarter_energies(quarters, bytes + at, zero);
        most[0] = most[0] > quarters[0] ? most[0] : quarters[0], most[1] = most[1] > quarters[1] ? most[1] : quarters[1];
    }
    Energies energies;
    for (int doubled : {0, 1}) {
        const int64_t quarter = std::max({most[doubled][0], most[doubled][1], most[doubled][8], most[doubled][9]});
        energies.of_span[doubled] = quarter == UINT16_MAX ? 1 << 30 : 4 * quarter;
    }
    return energies;
}

// A copy of a matrix of weights in blocks of two vectors of eight columns, with what is worked out once from them.
class ShortWeights {
public:
    using Ints = Vector<int32_t, 32>;

    ShortWeights() = default;

    // `zero` stands for 0 in the inputs. If it is 0, they cannot be negative.
    ShortWeights(int depth, int zero) : spans_per_block_(depth / kShortSpan), zero_(zero) {}

    // A vector holds four steps of depth. The block's other one lies `to_second` bytes on, and its next `to_next`.
    void add_block(const int8_t* weights, int to_second, int to_next) {
        Energies& most = energies_.emplace_back();
        int32_t earlier[kPairs][2] = {};
        for (int index = 0; index < spans_per_block_; ++index) {
            Span& span = spans_.emplace_back();
            ColumnSums& left_out = left_out_.emplace_back(ColumnSums(left_out_.back()));
            for (auto& step : span.weights) {
                std::memcpy(step, weights, kPairs), std::memcpy(step + kPairs, weights + to_second, kPairs);
                weights += to_next;
            }
            for (int pair = 0; pair < kPairs; ++pair) {
                int32_t sum = 0, squares[2] = {};  // by sign, where weights of one sign can only undo the others
                for (const auto& step : span.weights)
                    for (int32_t weight : {step[2 * pair], step[2 * pair + 1]}) sum += weight, squares[!zero_ & (weight < 0)] += weight * weight;
                span.start[pair] = static_cast<uint16_t>(-zero_ * sum);
                left_out.values[pair / 2] += zero_ * sum;
                for (int sign : {0, 1}) {
                    most.include({{squares[sign], index % 2 * (squares[sign] + earlier[pair][sign])}});
                    earlier[pair][sign] = squares[sign];
                }
            }
        }
    }

    int zero() const { return zero_; }

    // The longest span that is safe for these inputs, or 0.
    int safe_span(const Energies& inputs, int block) const {
        for (int doubled : {1, 0})
            if (inputs.of_span[doubled] * energies_[block].of_span[doubled] < 1 << 30) return kShortSpan << doubled;
        return 0;
    }

    // What `add` leaves out between two depths: the products of zeros.
    LABDEP_INLINE Ints left_out(int block, int vector, int from, int to) const {
        using Bits = Vector<uint32_t, 32>;
        const auto before = [&](int depth) { return left_out_[index_of(block, depth)].values + 8 * vector; };
        return Ints(load<Bits>(before(to)) - load<Bits>(before(from)));
    }

    // Adds the products of `count` bytes of each row with a block's weights from depth `from` on.
    template <Isa isa, int length, int rows, class RowAt>
    LABDEP_INLINE void add(Ints (&totals)[rows][2], RowAt row_at, int block, int from, int count) const {
        using Shorts = Vector<uint16_t, 32>;
        constexpr int steps = kShortSpan / 4;
        const Span* spans = &spans_[index_of(block, from)];
#pragma GCC unroll 1
        for (ptrdiff_t at = 0; at < count; at += length, spans += length / kShortSpan) {
            asm("" : "+m"(totals));  // the registers are for the sums
            Ints sums[rows][2];
            LABDEP_EACH_OF_TILE(r, rows, v, 2) {
                const Shorts start = load<Shorts>(spans[0].start + 16 * v);
                sums[r][v] = Ints(length > kShortSpan ? start + load<Shorts>(spans[1].start + 16 * v) : start);
            }
#pragma GCC unroll 8
            for (int step = 0; step < length / 4; ++step) {
                const int8_t* weights = spans[step / steps].weights[step % steps];
                add_step<Ops<isa>, PairOps<isa>>(sums, {load<Ints>(weights), load<Ints>(weights + kPairs)}, row_at, at + 4 * step);
            }
            LABDEP_EACH_OF_TILE(r, rows, v, 2) Ops<isa>::add_widened(totals[r][v], Ints(sums[r][v]));
        }
    }

private:
    static constexpr int kPairs = 32;

    struct alignas(64) Span {
        uint16_t start[kPairs];  // takes away what zeros in the inputs add up to
        int8_t weights[kShortSpan / 4][2 * kPairs];
    };

    struct ColumnSums {
        uint32_t values[kPairs / 2];
    };

    int index_of(int block, int depth) const { return block * spans_per_block_ + depth / kShortSpan; }

    int spans_per_block_ = 0, zero_ = 0;
    std::vector<Energies> energies_;  // per block
    std::vector<Span> spans_;
    std::vector<ColumnSums> left_out_ = {ColumnSums{}};  // before each span, running on from block to block
};

}  // namespace labdep::byte_products
