// Character trigrams and length, of the words joined without spaces so that tokenisation does not matter.
// Other orders beside the third added nothing on validation data.
#pragma once

#include "text/characters.hpp"
#include "match/key_table.hpp"
#include "core/segment.hpp"
#include "similarity/values.hpp"

namespace labdep {

struct TrigramProfile {
    KeyTable<int32_t> counts;  // one trigram ends at each character; the first two reach back into nothing
    int length = 0;

    void build(const Segment& segment) {
        constexpr int kBits = 21;
        const std::string_view text = segment.forms.text;
        counts.reset(text.size());
        length = 0;
        uint64_t window = 0;
        for (size_t at = 0; at < text.size(); ++length) {
            window = (window << kBits | next_character(text, at)) & ((uint64_t{1} << 3 * kBits) - 1);
            ++counts[window];
        }
    }
};

inline void compare_trigrams(const TrigramProfile& hypothesis, const TrigramProfile& reference, double* values) {
    int matches = 0;
    if (reference.length)
        for (const auto& [key, count] : hypothesis.counts.entries) {
            // No branch: whether a trigram is there is hard to predict.
            const int32_t entry = reference.counts.find(key), missing = entry >> 31;
            matches += std::min(count, reference.counts.entries[entry & ~missing].value & ~missing);
        }
    values[kChars] = share(matches, hypothesis.length, reference.length);
    values[kChars + 1] = share(matches, reference.length, hypothesis.length);
    values[kShort] = hypothesis.length < reference.length ? 1.0 * hypothesis.length / reference.length : 1.0;
    values[kLong] = hypothesis.length > reference.length ? 1.0 * reference.length / hypothesis.length : 1.0;
}

}  // namespace labdep
