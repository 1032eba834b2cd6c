#include "encoder/grams.hpp"
#include "faults/aligner.hpp"
#include "faults/comparison.hpp"

namespace labdep::faults {

namespace {

using encoder::Analysis;
using encoder::kCosts;
using encoder::kLanguageWidth;
using encoder::Token;

constexpr float kExcusedShare = 0.05f;  // of its faults, for an equal thing that is written another way
constexpr float kLeastMass = 0.05f;
constexpr float kLengthSlack = 12;      // letters added to both sides, since ratios of short texts say little
constexpr float kSentenceWords = 30;    // in a longer reference one conflict counts for less, as one word does

struct Scratch {
    Aligner aligner;
    Comparison comparison;
};

bool same_text(const encoder::Words& a, const encoder::Words& b) {
    if (a.size() != b.size() || a.letters != b.letters) return false;
    for (int word = 0; word < a.size(); ++word) {
        const Token &x = a.tokens[word], &y = b.tokens[word];
        if (x.last != y.last || x.capitals != y.capitals) return false;
        if (x.kind == encoder::Kind::kMarkup && a.written(word) != b.written(word)) return false;
    }
    return true;
}

// From 0 to 1. It asks less where the reference's own words disagree, as in a language that the encoder never met.
LABDEP_INLINE float foreignness(const float* language, const float* partner, const float* reference, float coherence) {
    const float expected = 0.7f * coherence * coherence;
    const float found = encoder::dot<kLanguageWidth>(language, reference);
    if (found >= expected) return 0;
    const float nearest = std::max(found, coherence * encoder::dot<kLanguageWidth>(language, partner));
    return std::clamp(2 * (expected - nearest), 0.0f, 1.0f);
}

// Fills in one side's faults and adds them up. Returns its number of letters, less those that are excused.
template <int side>
LABDEP_INLINE float find_faults(Comparison& comparison, Faults& sums) {
    const Analysis &own = *comparison.sides[side], &other = *comparison.sides[1 - side];
    const Alignment& alignment = comparison.alignment;
    const int size = own.size(), other_size = other.size();
    const auto cosine = [&](int a, int b) { return side == kHypothesis ? alignment.cosine(a, b) : alignment.cosine(b, a); };
    const float coherence = std::sqrt(encoder::dot<kLanguageWidth>(other.language, other.language));
    comparison.missing[side].resize(2 * size), comparison.faults[side].resize(size);
    encoder::find_missing_grams(own.words, own.grams, other.grams, comparison.missing[side].data());
    const float* missing = comparison.missing[side].data();
    uint32_t letters = 0;
    for (int word = 0; word < size; ++word, missing += 2) {
        const Token& token = own.words.tokens[word];
        const encoder::Traits& traits = own.traits[word];
        const int partner = alignment.partners[side][word];
        const float unlike = 1 - alignment.likeness[side][word];
        Faults differences = {unlike, unlike * unlike, 1, missing[0], missing[1], 1, 1, 1, 1, unlike * missing[0], 0, 0};
        if (partner != kNoPartner) {
            const Token& twin = other.words.tokens[partner];
            const encoder::Traits& twin_traits = other.traits[partner];
            const bool same = token.hash == twin.hash, ends = word + 1 == size, twin_ends = partner + 1 == other_size;
            const float before = word && partner ? cosine(word - 1, partner - 1) : word == partner;
            const float after = ends || twin_ends ? ends == twin_ends : cosine(word + 1, partner + 1);
            // A word that moves to or from the start of a sentence rightly changes its first letter.
            const uint32_t recased = (token.capitals ^ twin.capitals) >> (token.opens_sentence != twin.opens_sentence);
            differences[kWord] = !same;
            differences[kShared] = alignment.partners[1 - side][partner] != word;
            differences[kOrder] = 1 - (before + after) / 2;
            differences[kArc] = 1 - cosine(traits.head, twin_traits.head);
            differences[kRelation] = traits.relation != twin_traits.relation;
            differences[kCase] = same & (recased != 0);
            if (side == kHypothesis && !same && token.is_written_in_letters())
                differences[kForeign] = foreignness(traits.language, twin_traits.language, other.language, coherence);
        }
        const bool excused = comparison.findings.excused[side][word];
        const float share = excused ? kExcusedShare : 1;
        Faults& faults = comparison.faults[side][word];
        for (int k = 0; k < kCosts; ++k) sums[k] += faults[k] = differences[k] * traits.costs[side][k] * share;
        letters += excused ? 0 : token.last - token.first;
    }
    return static_cast<float>(letters);
}

struct Compare {
    template <Isa isa>
    static LABDEP_INLINE void run(const encoder::Encoder& encoder, Scratch& scratch, double* features) {
        Comparison& comparison = scratch.comparison;
        const Analysis &hypothesis = *comparison.sides[kHypothesis], &reference = *comparison.sides[kReference];
        scratch.aligner.align<isa>(hypothesis, reference, comparison.alignment);
        meaning::find_conflicts(encoder.lexicon, hypothesis, reference, comparison.alignment, comparison.findings);
        comparison.word_unit = 1 / std::max(reference.mass, kLeastMass);
        comparison.conflict_unit = kSentenceWords / std::max(kSentenceWords, static_cast<float>(reference.size()));

        Faults sums[2] = {};
        const float written = find_faults<kHypothesis>(comparison, sums[kHypothesis]);
        const float ratio = (written + kLengthSlack) / (find_faults<kReference>(comparison, sums[kReference]) + kLengthSlack);
        for (int k = 0; k < kGist; ++k) features[k] -= sums[k / kCosts][k % kCosts] * comparison.word_unit;
        features[kGist] -= std::max(0.0f, 1 - encoder::dot<encoder::kVectorWidth>(hypothesis.gist, reference.gist));
        features[kShort] -= std::max(0.0f, 1 - ratio);
        features[kLong] -= std::max(0.0f, ratio - 1);
        for (const Conflict& conflict : comparison.findings.conflicts)
            features[kFirstConflict + static_cast<int>(conflict.category)] -= conflict.weight * comparison.conflict_unit;
    }
};

// Null where the texts are the same.
const Comparison* run(const encoder::Encoder& encoder, const Analysis& hypothesis, const Analysis& reference, double* features) {
    thread_local Scratch scratch;
    std::fill_n(features, kFeatures, 0.0);
    if (same_text(hypothesis.words, reference.words)) return nullptr;
    scratch.comparison.sides[kHypothesis] = &hypothesis, scratch.comparison.sides[kReference] = &reference;
    dispatch<Compare>(encoder.isa, encoder, scratch, features);
    return &scratch.comparison;
}

}  // namespace

Analysis* reusable_pair() {
    thread_local Analysis pair[2];
    return pair;
}

void compare(const encoder::Encoder& encoder, const Analysis& hypothesis, const Analysis& reference, double* features) {
    run(encoder, hypothesis, reference, features);
}

void compare(const encoder::Encoder& encoder, const Analysis& hypothesis, const Analysis& reference, double* features,
             const Judge& judge, std::vector<Error>& errors) {
    if (const Comparison* comparison = run(encoder, hypothesis, reference, features)) find_errors(*comparison, judge, errors);
}

}  // namespace labdep::faults
