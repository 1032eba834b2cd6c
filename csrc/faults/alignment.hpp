// Which word of the other side each word is most like.
#pragma once

#include <cstdint>
#include <vector>

namespace labdep::faults {

enum Side { kHypothesis, kReference };

constexpr int32_t kNoPartner = -1;

// A band of the matrix of cosines: row i holds `width` columns from starts[i].
struct Band {
    const float* cosines;
    const int32_t* starts;
    int width;

    float cosine(int hypothesis_word, int reference_word) const {
        const auto column = static_cast<uint32_t>(reference_word - starts[hypothesis_word]);
        return column < static_cast<uint32_t>(width) ? cosines[static_cast<size_t>(hypothesis_word) * width + column] : 0;
    }
};

struct Alignment {
    // Per side and word. Every word has a partner, however unlike, except far from the diagonal of a long pair.
    // Two words are aligned where each is the other's partner.
    std::vector<int32_t> partners[2];
    std::vector<float> likeness[2];  // the cosine with the partner, from 0 to 1

    std::vector<float> cosines;
    std::vector<int32_t> starts;
    int width = 0;

    Band band() const { return {cosines.data(), starts.data(), width}; }
    float cosine(int hypothesis_word, int reference_word) const { return band().cosine(hypothesis_word, reference_word); }

    bool mutual(int side, int word) const {
        const int32_t partner = partners[side][word];
        return partner != kNoPartner && partners[1 - side][partner] == word;
    }
};

}  // namespace labdep::faults
