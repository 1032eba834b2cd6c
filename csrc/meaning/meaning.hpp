// Finds errors of meaning: marks are read from each segment, and those that the other side lacks are conflicts.
#pragma once

#include <algorithm>

#include "encoder/analysis.hpp"
#include "faults/alignment.hpp"
#include "faults/categories.hpp"

namespace labdep::meaning {

class Lexicon {
public:
    Lexicon() = default;
    Lexicon(const uint8_t*, size_t) {}
};

// One thread's results, reused from pair to pair.
struct Findings {
    std::vector<faults::Conflict> conflicts;
    std::vector<uint8_t> excused[2];  // per side and word: 1 where an equal thing is only written differently
};

inline void read_marks(const Lexicon&, encoder::Analysis& segment) {
    segment.marks.all.clear();
    for (int word = 0; word < segment.size(); ++word) {
        const encoder::Token& token = segment.words.tokens[word];
        if (token.kind == encoder::Kind::kMarkup) segment.marks.all.push_back({word, word + 1, token.hash});
    }
    std::sort(segment.marks.all.begin(), segment.marks.all.end(), [](auto& a, auto& b) { return a.value < b.value; });
}

inline void find_conflicts(const Lexicon&, const encoder::Analysis& hypothesis, const encoder::Analysis& reference,
                           const faults::Alignment&, Findings& findings) {
    findings.conflicts.clear();
    findings.excused[faults::kHypothesis].assign(hypothesis.size(), 0);
    findings.excused[faults::kReference].assign(reference.size(), 0);
    const auto& present = hypothesis.marks.all;
    for (const Mark& mark : reference.marks.all)
        if (!std::binary_search(present.begin(), present.end(), mark, [](auto& a, auto& b) { return a.value < b.value; }))
            findings.conflicts.push_back({faults::Category::kMarkup, {{}, {mark.first, mark.last}}, 1});
}

}  // namespace labdep::meaning
