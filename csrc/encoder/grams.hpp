// Runs of letters, which find a word on the other side however it is inflected, compounded or split there.
#pragma once

#include <tuple>

#include "core/simd.hpp"
#include "encoder/analysis.hpp"
#include "encoder/vocabulary.hpp"

namespace labdep::encoder {

// A short run is three letters of an alphabet or one ideograph, and a long one twice that.
LABDEP_INLINE void find_grams(const Vocabulary& vocabulary, const Words& words, std::vector<uint32_t>& scratch, Grams& grams) {
    constexpr int kBefore = 3, kAfter = 2;
    const size_t size = words.letters.size();
    scratch.assign(2 * size + kBefore + kAfter, 0);
    uint32_t* __restrict letters = scratch.data() + kBefore;
    uint32_t* __restrict weights = letters + size + kAfter;
    for (size_t at = 0; at < size; ++at) letters[at] = words.letters[at], weights[at] = 1;
    for (size_t at = 0; at < size; ++at)
        if (letters[at] >= 0x1100) weights[at] = vocabulary.character(letters[at]).weight();

    grams.hashes.resize(2 * size);
    uint32_t* __restrict hashes = grams.hashes.data();
    for (size_t at = 0; at < size; ++at) {
        const uint32_t* around = letters + at;
        const uint32_t one = around[0] * 0x9E3779B1u, two = one + around[-1] * 0x85EBCA6Bu;
        const uint32_t three = two + around[1] * 0xC2B2AE35u;
        const uint32_t six = three + around[-2] * 0x27D4EB2Fu + around[2] * 0x165667B1u + around[-3] * 0xD3A2646Du;
        const uint32_t shorter = weights[at] == 3 ? one : weights[at] == 2 ? two : three;
        const uint32_t longer = (weights[at] == 3 ? two : weights[at] == 2 ? three : six) + 0x68E31DA4u;
        hashes[at] = (shorter ^ shorter >> 15) * 0x2C1B3C6Du;
        hashes[size + at] = (longer ^ longer >> 15) * 0x2C1B3C6Du;
    }
    // With 64 bits or more for each run, under one lookup in sixty finds a run that is not there.
    int bits = 10;
    while (bits < 28 && (size_t{1} << bits) < 128 * size) ++bits;
    grams.shift = 32 - bits;
    grams.bits.assign(size_t{1} << (bits - 5), 0);
    uint32_t* __restrict set = grams.bits.data();
    for (size_t at = 0; at < 2 * size; ++at) set[hashes[at] >> (37 - bits)] |= 1u << (hashes[at] >> (32 - bits) & 31);
}

// Counts the runs of one side that the other lacks. Scratch space for one thread.
class MissingGrams {
public:
    // One pass over all the letters, since a loop for each word would end at a wrong guess of the processor's.
    LABDEP_INLINE void find(const Grams& own, const Grams& other) {
        const size_t size = own.hashes.size() / 2;
        if (before_.size() <= size) before_.resize(size + 1);
        const uint32_t *shorter = own.hashes.data(), *longer = shorter + size, *set = other.bits.data();
        const int shift = other.shift;
        Counts found{}, *before = before_.data();
#pragma GCC unroll 2
        for (size_t at = 0; at < size; ++at) {
            const uint32_t a = shorter[at] >> shift, b = longer[at] >> shift;
            found.shorter += set[a >> 5] >> (a & 31) & 1, found.longer += set[b >> 5] >> (b & 31) & 1;
            before[at + 1].shorter = found.shorter, before[at + 1].longer = found.longer;
        }
    }

    // Of a word's short runs and of its long ones.
    LABDEP_INLINE std::pair<float, float> shares(const Token& token) const {
        const Counts &from = before_[token.first], &to = before_[token.last];
        const int32_t length = token.last - token.first;
        return {static_cast<float>(length - (to.shorter - from.shorter)) / length,
                static_cast<float>(length - (to.longer - from.longer)) / length};
    }

private:
    struct Counts {
        int32_t shorter, longer;
    };

    std::vector<Counts> before_;  // of the runs that were found, before each letter
};

// The shares of each word. `missing` is [word, 2].
inline void find_missing_grams(const Words& words, const Grams& own, const Grams& other, float* missing) {
    MissingGrams grams;
    grams.find(own, other);
    for (const Token& token : words.tokens) std::tie(missing[0], missing[1]) = grams.shares(token), missing += 2;
}

}  // namespace labdep::encoder
