// Lemmas matched one to one and counted by kind of word; negation; and the parser's confidence.
#pragma once

#include <array>
#include <cmath>

#include "match/lemmas.hpp"
#include "similarity/values.hpp"

namespace labdep {

struct WordProfile {
    enum Kind { kContentWord, kFunctionWord, kNumber, kName, kKinds };  // in the order of their values
    using Counts = std::array<int32_t, kKinds>;
    struct Lemma {
        Counts by_kind;
        int32_t count;
    };

    std::vector<Lemma> lemmas;
    Counts totals;
    int words, negations;
    double logprob_per_word;  // 0 where a file gave none

    void build(const Segment& segment, const SymbolTable& symbols) {
        lemmas.assign(segment.lemmas.size(), {});
        totals = {};
        words = negations = 0;
        for (const Word& word : segment.words) {
            if (word.tag == kPunct) continue;
            const Kind kind = word.tag <= kAdv    ? kContentWord
                              : word.tag == kPropn ? kName
                              : word.tag == kNum   ? kNumber
                                                   : kFunctionWord;
            ++words, ++totals[kind], ++lemmas[word.lemma].count, ++lemmas[word.lemma].by_kind[kind];
            for (const Feature& feature : symbols.features(word.feats)) {
                const std::string_view entry = symbols.name(feature.entry);
                negations += entry == "Polarity=Neg" || entry == "PronType=Neg";
            }
        }
        logprob_per_word = segment.forest.logprobs[0] / std::max(1, segment.size());
    }
};

// A word counts under its own tag and may match a word with another, so a tagger's slip costs nothing.
inline void compare_words(const WordProfile& hypothesis, const WordProfile& reference, const LemmaMap& map,
                          double* values) {
    WordProfile::Counts wrong = hypothesis.totals, missed = reference.totals;
    for (size_t lemma = 0; lemma < hypothesis.lemmas.size(); ++lemma) {
        if (map.renamed[lemma] == kNoLemma) continue;
        const auto &own = hypothesis.lemmas[lemma], &other = reference.lemmas[map.renamed[lemma]];
        for (int kind = 0; kind < WordProfile::kKinds; ++kind) {
            wrong[kind] -= std::min(own.by_kind[kind], other.count);
            missed[kind] -= std::min(other.by_kind[kind], own.count);
        }
    }
    for (int kind = 0; kind < WordProfile::kKinds; ++kind) {
        values[kContent + 2 * kind] = despite(wrong[kind], reference.words);
        values[kContent + 2 * kind + 1] = despite(missed[kind], reference.words);
    }
    values[kNegation] = 1.0 / (1 + std::abs(hypothesis.negations - reference.negations));
    const double doubt = reference.logprob_per_word - hypothesis.logprob_per_word;
    values[kConfidence] = doubt > 0 && reference.logprob_per_word != 0 ? 1 / (1 + doubt) : 1.0;
}

}  // namespace labdep
