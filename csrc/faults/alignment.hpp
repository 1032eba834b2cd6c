// Which word of the other side each word is most like.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "encoder/analysis.hpp"

namespace labdep::faults {

enum Side { kHypothesis, kReference };

constexpr int32_t kNoPartner = -1;

// One cosine, to the last bit as the aligner works out many.
__attribute__((noinline)) inline float cosine_of(const encoder::Vectors& left, size_t row, const encoder::Vectors& right, size_t column) {
    const uint8_t *one = &left.rows[row * encoder::kVectorWidth], *other = &right.rows[column * encoder::kVectorWidth];
    int16_t product = 0;
    for (int k = 0; k < encoder::kVectorWidth; ++k) product += static_cast<int8_t>(one[k] ^ 128) * static_cast<int8_t>(other[k] ^ 128);
    return std::clamp(product * (right.scales[column] * left.scales[row]), 0.0f, 1.0f);
}

struct Alignment {
    // Per side and word. Every word has a partner, however unlike, except far from the diagonal of a long pair.
    // Two words are aligned where each is the other's partner.
    std::vector<int32_t> partners[2];
    std::vector<float> likeness[2];  // the cosine with the partner, from 0 to 1

    // The cosines of an ordinary pair are all kept. A long one's would take a kilobyte for each word, and few are asked
    // for, so those are worked out again: row i has `width` columns from starts[i], and 0 elsewhere.
    bool whole = true;
    std::vector<float> cosines;  // [row, width]
    std::vector<int32_t> starts;
    int width = 0;
    const encoder::Vectors* vectors[2] = {};

    float kept_cosine(int row, int column) const { return cosines[row * width + column]; }

    float cosine(int row, int column) const {
        if (whole) return kept_cosine(row, column);
        const bool within = static_cast<uint32_t>(column - starts[row]) < static_cast<uint32_t>(width);
        return within ? cosine_of(*vectors[kHypothesis], row, *vectors[kReference], column) : 0;
    }

    bool mutual(int side, int word) const {
        const int32_t partner = partners[side][word];
        return partner != kNoPartner && partners[1 - side][partner] == word;
    }
};

}  // namespace labdep::faults
