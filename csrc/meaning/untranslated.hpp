// Finds words that were left in another language than the reference's.
//
// The encoder's vectors are alike across languages, so such words match well in sense. Names, abbreviations and Latin
// terms are rightly left as they are, and a word that is spelt much like one of the reference's is no error either.
#pragma once

#include <cmath>

#include "encoder/products.hpp"
#include "meaning/pair.hpp"
#include "meaning/spelling.hpp"

namespace labdep::meaning {

class Untranslated {
public:
    explicit Untranslated(Pair& pair)
        : pair_(pair), expected_(pair[kReference].language), coherence_(std::sqrt(dot(expected_, expected_))),
          is_short_(pair.size(kReference) <= kShort) {}

    void find() {
        if (coherence_ < kLeastCoherence) return;
        for (int word = 0; word < pair_.size(kHypothesis); ++word) {
            float evidence = foreignness(word);
            if (!evidence) continue;
            Range run{word, word + 1};
            while (++word < std::min(pair_.size(kHypothesis), run.last + kLongestBreak + 1))
                if (const float more = foreignness(word)) evidence += more, run.last = word + 1;
            word = run.last;
            report(run, evidence);
        }
    }

private:
    // Where the reference's own words disagree, it is mixed, or in a language that the encoder never met.
    static constexpr float kLeastCoherence = 0.75f;
    static constexpr int kLongestBreak = 2;
    static constexpr int kShort = 14;  // words, up to which the lexicon is asked about every new one

    static float dot(const float* one, const float* other) { return encoder::dot<Isa::kBaseline, encoder::kLanguageWidth>(one, other); }

    // From 0 to 1.
    float foreignness(int word) const {
        const encoder::Token& token = pair_.token(kHypothesis, word);
        if (pair_.kept(kHypothesis, word) || !token.is_written_in_letters()) return 0;
        const encoder::Traits& traits = pair_[kHypothesis].traits[word];
        const float nearness = dot(traits.language, expected_) / coherence_;
        const int partner = pair_.partner(kHypothesis, word);
        if ((nearness >= kNative && !is_short_) || pair_.settled(kHypothesis, word) || partner == faults::kNoPartner) return 0;
        if (token.capitals > 1 || (token.capitals && !token.opens_sentence)) return 0;
        const Letters own = pair_[kHypothesis].words.folded(word), other = pair_[kReference].words.folded(partner);
        if (other.substr(0, own.size()) == own) return 0;  // it may be an abbreviation
        const bool same_script = script_of(own[0]) == script_of(other[0]);
        const uint64_t homes = pair_.lexicon.homes(token.hash);
        if (same_script && homes & pair_[kReference].marks.languages) return 0;
        const float size = token.kind == encoder::Kind::kUnspaced ? 1 : ramp(own.size(), 1, 3);
        if (is_stray(homes, pair_.lexicon.homes(pair_.token(kReference, partner).hash))) return size;
        if (same_script && one_name(own, other)) return 0;
        const float unnamed = token.capitals && pair_.size(kHypothesis) > 2 ? ramp(traits.name, 0, -2) : 1;
        const float foreign = ramp(std::max(nearness, dot(traits.language, pair_[kReference].traits[partner].language)), kNative, kForeign);
        // The encoder alone is too unsure of one word in the same script.
        return (same_script ? 0.5f : 1) * size * unnamed * foreign;
    }

    // A short reference's language is in doubt, so more is asked where its own word is not listed.
    bool is_stray(uint64_t homes, uint64_t partner_homes) const {
        if (!(homes & pair_.lexicon.usual_languages()) || homes & partner_homes || !~homes) return false;
        const bool one_home = !(homes & (homes - 1));
        return partner_homes || one_home || !(homes & pair_[kReference].languages);
    }

    // One word may be a loan, so it has to stand where the reference has a word of its own.
    void report(Range run, float evidence) {
        Range there{pair_.size(kReference), 0};
        for (int word = run.first; word < run.last; ++word)
            if (const int partner = pair_.partner(kHypothesis, word); pair_.alignment.mutual(kHypothesis, word) || run.last - run.first == 1)
                there = {std::min(there.first, partner), std::max(there.last, partner + 1)};
        if (there.first >= there.last || there.last - there.first > 2 * (run.last - run.first) + 1) there = {};
        const float lone = there.empty() ? 0 : ramp(evidence, 0.5f, 1) * pair_.aloneness(kHypothesis, run, there);
        pair_.report(Category::kUntranslated, kHypothesis, run, there, std::max(lone, ramp(evidence, 1, 3)));
    }

    static constexpr float kNative = 0.55f, kForeign = 0.3f;  // cosines with the reference's language

    Pair& pair_;
    const float* expected_;
    const float coherence_;
    const bool is_short_;
};

}  // namespace labdep::meaning
