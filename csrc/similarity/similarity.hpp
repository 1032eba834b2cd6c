// The columns named `group:name`, which go beyond the paper's counts of triples.
#pragma once

#include <algorithm>
#include <stdexcept>
#include <string>
#include <vector>

#include "match/lemmas.hpp"
#include "core/segment.hpp"
#include "similarity/expected.hpp"
#include "similarity/soft.hpp"
#include "similarity/trigrams.hpp"
#include "similarity/words.hpp"

namespace labdep {

// One per Comparer, shared by its threads.
class Similarity {
public:
    // What is worked out once for a segment, however many others it meets. Its memory is reused for later segments.
    struct Profile {
        TrigramProfile trigrams;
        WordProfile words;
        ExpectedProfile expected;
        SoftProfile soft;
    };

    using Scratch = Alignment;  // one per thread

    // Asks for a column at `position` in each row. Called with the GIL held.
    void add_column(const std::string& name, int position) {
        const auto value = static_cast<Value>(std::find(kValueNames, kValueNames + kValues, name) - kValueNames);
        if (value == kValues) throw std::invalid_argument("no feature is called '" + name + "'");
        columns_.push_back({value, position});
        (value >= kSoft ? soft_ : value >= kExpected ? expected_ : value >= kContent ? words_ : trigrams_) = true;
    }

    bool empty() const { return columns_.empty(); }

    void prepare(const Segment& segment, const Encoding* encoding, const SymbolTable& symbols, Profile& profile) const {
        if (trigrams_) profile.trigrams.build(segment);
        if (words_) profile.words.build(segment, symbols);
        if (expected_) profile.expected.build(segment);
        if (soft_) profile.soft.build(segment, encoding, symbols);
    }

    // Writes its columns into `row`. Either segment may be empty.
    void compare(const Profile& hypothesis, const Profile& reference, const LemmaMap& lemmas, Isa isa, Scratch& scratch,
                 Pacer& pacer, double* row) const {
        double values[kValues];
        if (trigrams_) compare_trigrams(hypothesis.trigrams, reference.trigrams, values);
        if (words_) compare_words(hypothesis.words, reference.words, lemmas, values);
        if (expected_) compare_expected(hypothesis.expected, reference.expected, lemmas, values);
        if (soft_) dispatch<CompareSoftly>(isa, hypothesis.soft, reference.soft, scratch, pacer, values);
        for (const auto& [value, position] : columns_) row[position] = values[value];
    }

private:
    std::vector<std::pair<Value, int>> columns_;
    bool trigrams_ = false, words_ = false, expected_ = false, soft_ = false;
};

}  // namespace labdep
