// Each word's likeliest head, from the network's outputs. `head_scores` in training/network.py is the same in floats.
#pragma once

#include "encoder/network.hpp"

namespace labdep::encoder {

// A score and a column in one integer, so that a plain maximum finds the best column, and the first among equals.
constexpr int kColumnBits = 10;
constexpr int32_t kColumnMask = (1 << kColumnBits) - 1;

template <Isa isa>
LABDEP_INLINE Ints<isa> lane_numbers() {
    static constexpr int32_t kNumbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return load<Ints<isa>>(kNumbers);
}

// `scores` must be within 2^20 of 0.
template <Isa isa>
LABDEP_INLINE Ints<isa> ranked(const Floats<isa>& scores, const Ints<isa>& columns) {
    return __builtin_convertvector(scores, Ints<isa>) * (1 << kColumnBits) + (kColumnMask - columns);
}

inline int column_of(int32_t rank) { return kColumnMask - (rank & kColumnMask); }

template <class V>
LABDEP_INLINE V larger(const V& a, const V& b) {
    return a > b ? a : b;
}

template <int bytes>
LABDEP_INLINE int32_t largest_lane(const Vector<int32_t, bytes>& lanes) {
    if constexpr (bytes == 16) {
        return std::max(std::max(lanes[0], lanes[1]), std::max(lanes[2], lanes[3]));
    } else {
        using Half = Vector<int32_t, bytes / 2>;
        const char* halves = reinterpret_cast<const char*>(&lanes);
        return largest_lane<bytes / 2>(larger(load<Half>(halves), load<Half>(halves + bytes / 2)));
    }
}

constexpr float kFar = -4000;  // the score of a head that cannot be

// Curves over a head's offset, padded for whole vectors, and one more that rules out the heads that are too far.
struct DistanceCurves {
    static constexpr int kPaddedReach = kHeadReach + 3 * kColumns;

    float values[kDistanceCurves + 1][2 * kPaddedReach + 1] = {};

    // `curves` is [kDistanceCurves, 2 × kHeadReach + 1].
    void set(const float* curves) {
        constexpr int size = 2 * kHeadReach + 1, start = kPaddedReach - kHeadReach;
        for (int curve = 0; curve < kDistanceCurves; ++curve) std::copy_n(curves + curve * size, size, values[curve] + start);
        std::fill(std::begin(values[kDistanceCurves]), std::end(values[kDistanceCurves]), kFar);
        std::fill_n(values[kDistanceCurves] + start, size, 0.0f);
    }
};

// Scratch space for one thread.
class HeadChooser {
public:
    // Heads count from the first of `outputs`.
    template <Isa isa>
    LABDEP_INLINE const int32_t* choose(const DistanceCurves& curves, const Outputs* outputs, int size) {
        using V = Floats<isa>;
        const int columns = whole_blocks(size);
        queries_.resize((size + kSpareRows) * kHeadWidth), keys_.resize(columns * kHeadWidth);
        offsets_.assign(columns, kFar), heads_.resize(size), products_.resize(kTile * columns);
        for (int word = 0; word < size; ++word) {
            uint8_t key[kHeadWidth];
            round_to_bytes<isa, kHeadWidth>(outputs[word].query, kStepsPerUnit, kSignedZero, -127, 127, &queries_[word * kHeadWidth]);
            round_to_bytes<isa, kHeadWidth>(outputs[word].key, kStepsPerUnit / 2, kSignedZero, -63, 63, key);
            pack_column<kHeadWidth>(key, word, keys_.data());
            int32_t sum = 0;
            for (uint8_t byte : key) sum += byte - kSignedZero;
            offsets_[word] = -kSignedZero * sum * kProductScale;
        }

        for (int first = 0; first < size; first += kTile) {
            const int last = std::min(size, first + kTile);
            const int from = std::max(0, first - kHeadReach) / kColumns * kColumns;
            const int width = whole_blocks(std::min(size, last + kHeadReach)) - from;
            const Rows queries{&queries_[first * kHeadWidth], kHeadWidth, kHeadWidth};
            multiply<isa>(queries, 0, last - first, &keys_[from * kHeadWidth], width, Keep<isa>{products_.data(), width});
            for (int word = first; word < last; ++word) {
                Ints<isa> best = Ints<isa>{} + INT32_MIN;
                for (int column = 0; column < width; column += kLanes<isa>) {
                    const int offset = from + column - word + DistanceCurves::kPaddedReach;
                    V scores = load<V>(&products_[(word - first) * width + column]) + load<V>(&offsets_[from + column]);
                    for (int curve = 0; curve < kDistanceCurves; ++curve)
                        scores += filled<isa>(outputs[word].distance[curve]) * load<V>(&curves.values[curve][offset]);
                    scores = larger(scores + load<V>(&curves.values[kDistanceCurves][offset]), V{} + kFar);
                    scores = scores < V{} - kFar ? scores : V{} - kFar;
                    best = larger(best, ranked<isa>(scores * 256.0f, lane_numbers<isa>() + filled<isa>(column)));
                }
                heads_[word] = std::min(size - 1, from + column_of(largest_lane<vector_bytes(isa)>(best)));
            }
        }
        return heads_.data();
    }

private:
    static constexpr int kTile = 12;
    static constexpr float kProductScale = 2 / (kStepsPerUnit * kStepsPerUnit);

    template <Isa isa>
    struct Keep {
        float* products;
        int width;

        LABDEP_INLINE void operator()(int row, int column, const Ints<isa>& sums) const {
            store(products + row * width + column, __builtin_convertvector(sums, Floats<isa>) * kProductScale);
        }
    };

    std::vector<uint8_t> queries_;
    std::vector<int8_t> keys_;
    std::vector<float> offsets_, products_;
    std::vector<int32_t> heads_;
};

}  // namespace labdep::encoder
