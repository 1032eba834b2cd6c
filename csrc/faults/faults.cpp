#include "core/scratch.hpp"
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
constexpr float kTooFewToTellLanguage = 2, kEnoughToTellLanguage = 7;  // words
constexpr float kLengthSlack = 12;      // letters added to both sides, since ratios of short texts say little
constexpr float kSentenceWords = 30;

struct Scratch {
    Aligner aligner;
    encoder::MissingGrams missing[2];  // per side
    Comparison comparison;
};

// In a paragraph one conflict counts for less, as one word does. In a short segment it counts for more, since a harmless
// rewording of a few words leaves hardly one of them as it was, and most of all in a label of a word or two.
float conflict_unit(float words) { return std::max((kSentenceWords + 9) / (words + 9), 12 / std::max(words, 1.0f)); }

bool same_text(const encoder::Words& a, const encoder::Words& b) {
    if (a.size() != b.size() || a.letters != b.letters) return false;
    for (int word = 0; word < a.size(); ++word) {
        const Token &x = a.tokens[word], &y = b.tokens[word];
        if (x.last != y.last || x.capitals != y.capitals) return false;
        if (x.kind == encoder::Kind::kMarkup && a.written(word) != b.written(word)) return false;
    }
    return true;
}

// Fills in one side's faults and adds them up. Returns its number of letters, less those that are excused.
//
// Whether two words are the same is a toss-up, so nothing branches on it.
template <Isa isa, int side, bool whole>
LABDEP_INLINE float find_faults(Comparison& comparison, const encoder::MissingGrams& missing, Faults& sums) {
    using Four = Vector<float, 16>;
    using Flags = Vector<int32_t, 16>;
    const Analysis &own = *comparison.sides[side], &other = *comparison.sides[1 - side];
    const Alignment& alignment = comparison.alignment;
    const int size = own.size(), other_size = other.size();
    // It asks less where the reference's own words disagree, as in a language that the encoder never met.
    const float coherence = std::sqrt(encoder::dot<isa, kLanguageWidth>(other.language, other.language));
    const float expected = 0.7f * coherence * coherence;
    const float sureness = meaning::ramp(other.words_in_letters, kTooFewToTellLanguage, kEnoughToTellLanguage);
    comparison.faults[side].resize(size);

    const Token *tokens = own.words.tokens.data(), *twins = other.words.tokens.data();
    const encoder::Traits *own_traits = own.traits.data(), *other_traits = other.traits.data();
    const int32_t *partners = alignment.partners[side].data(), *partners_back = alignment.partners[1 - side].data();
    const float* likeness = alignment.likeness[side].data();
    const uint8_t* excused = comparison.findings.excused[side].data();
    Faults* faults = comparison.faults[side].data();
    const auto cosine = [&alignment](int row, int column) {
        if constexpr (side == kReference) std::swap(row, column);
        return whole ? alignment.kept_cosine(row, column) : alignment.cosine(row, column);
    };
    Four totals[3] = {};
    uint32_t letters = 0;
    for (int word = 0; word < size; ++word) {
        const Token& token = tokens[word];
        const encoder::Traits& traits = own_traits[word];
        const int partner = partners[word];
        const float unlike = 1 - likeness[word];
        const auto [short_runs, long_runs] = missing.shares(token);
        float order = 1, arc = 1, foreign = 0;
        Four yes = {1, 1, 1, 0};  // in word, shared, relation and case
        if (partner != kNoPartner) {
            const Token& twin = twins[partner];
            const encoder::Traits& twin_traits = other_traits[partner];
            const bool same = token.hash == twin.hash, ends = word + 1 == size, twin_ends = partner + 1 == other_size;
            const float before = word && partner ? cosine(word - 1, partner - 1) : word == partner;
            const float after = ends || twin_ends ? ends == twin_ends : cosine(word + 1, partner + 1);
            // A word that moves to or from the start of a sentence rightly changes its first letter.
            const uint32_t recased = (token.capitals ^ twin.capitals) >> (token.opens_sentence != twin.opens_sentence);
            const Flags flags = {!same, partners_back[partner] != word, traits.relation != twin_traits.relation, same & (recased != 0)};
            yes = __builtin_convertvector(flags, Four);
            order = 1 - (before + after) / 2, arc = 1 - cosine(traits.head, twin_traits.head);
            if constexpr (side == kHypothesis) {
                const float found = encoder::dot<isa, kLanguageWidth>(traits.language, other.language);
                if ((found < expected) & !same & token.is_written_in_letters()) {
                    const float as_twin = coherence * encoder::dot<isa, kLanguageWidth>(traits.language, twin_traits.language);
                    foreign = std::clamp(2 * (expected - std::max(found, as_twin)), 0.0f, 1.0f) * (sureness * sureness);
                }
            }
        }
        const Four differences[] = {  // in the order of Respect
            {unlike, unlike * unlike, yes[0], short_runs}, {long_runs, yes[1], order, arc}, {yes[2], unlike * short_runs, yes[3], foreign}};
        const float share = excused[word] ? kExcusedShare : 1;
#pragma GCC unroll 3
        for (int part = 0; part < 3; ++part) {
            const Four four = differences[part] * load<Four>(traits.costs[side] + 4 * part) * share;
            store(faults[word].data() + 4 * part, four), totals[part] += four;
        }
        letters += excused[word] ? 0 : token.last - token.first;
    }
    for (int part = 0; part < 3; ++part) store(sums.data() + 4 * part, Four(totals[part]));
    return static_cast<float>(letters);
}

// With `whole` no call is left in the loop over words, which would cost it its registers.
template <bool whole>
struct Compare {
    template <Isa isa>
    static LABDEP_INLINE void run(const encoder::Encoder& encoder, Scratch& scratch, bool turned, double* features) {
        Comparison& comparison = scratch.comparison;
        const Analysis &hypothesis = *comparison.sides[kHypothesis], &reference = *comparison.sides[kReference];
        scratch.aligner.align<isa>(hypothesis, reference, turned, comparison.alignment);
        if (turned) std::swap(scratch.missing[kHypothesis], scratch.missing[kReference]);
        else scratch.missing[kHypothesis].find(hypothesis.grams, reference.grams), scratch.missing[kReference].find(reference.grams, hypothesis.grams);
        meaning::find_conflicts(encoder.lexicon, hypothesis, reference, comparison.alignment, comparison.findings);
        comparison.word_unit = 1 / std::max(reference.mass, kLeastMass);
        comparison.conflict_unit = conflict_unit(static_cast<float>(reference.size()));

        Faults sums[2] = {};
        const float written = find_faults<isa, kHypothesis, whole>(comparison, scratch.missing[kHypothesis], sums[kHypothesis]);
        const float wanted = find_faults<isa, kReference, whole>(comparison, scratch.missing[kReference], sums[kReference]);
        const float ratio = (written + kLengthSlack) / (wanted + kLengthSlack);
        for (int k = 0; k < kCosts; ++k) features[k] -= sums[kHypothesis][k] * comparison.word_unit;
        for (int k = kCosts; k < kGist; ++k) features[k] -= sums[kReference][k - kCosts] * comparison.word_unit;
        features[kGist] -= std::max(0.0f, 1 - encoder::dot<isa, encoder::kVectorWidth>(hypothesis.gist, reference.gist));
        features[kShort] -= std::max(0.0f, 1 - ratio);
        features[kLong] -= std::max(0.0f, ratio - 1);
        for (const Conflict& conflict : comparison.findings.conflicts)
            features[kFirstConflict + static_cast<int>(conflict.category)] -= conflict.weight * comparison.conflict_unit;
    }
};

// With `turned`, the last run compared the same two the other way round.
void run(const encoder::Encoder& encoder, Scratch& scratch, bool turned, double* features) {
    const auto& sides = scratch.comparison.sides;
    if (Aligner::fit_whole(*sides[kHypothesis], *sides[kReference])) dispatch<Compare<true>>(encoder.isa, encoder, scratch, turned, features);
    else dispatch<Compare<false>>(encoder.isa, encoder, scratch, false, features);
}

}  // namespace

void compare(const encoder::Encoder& encoder, const Analysis& hypothesis, const Analysis& reference, double* features,
             const Judge* judge, std::vector<Error>* errors) {
    std::fill_n(features, kFeatures, 0.0);
    if (same_text(hypothesis.words, reference.words)) return;
    const Borrowed<Scratch> scratch(std::max(hypothesis.words.text.size(), reference.words.text.size()));
    scratch->comparison.sides[kHypothesis] = &hypothesis, scratch->comparison.sides[kReference] = &reference;
    run(encoder, *scratch, false, features);
    if (errors) find_errors(scratch->comparison, *judge, *errors);
}

void compare_both_ways(const encoder::Encoder& encoder, const Analysis& one, const Analysis& other, double* forth, double* back) {
    std::fill_n(forth, kFeatures, 0.0), std::fill_n(back, kFeatures, 0.0);
    if (same_text(one.words, other.words)) return;
    const Borrowed<Scratch> scratch(std::max(one.words.text.size(), other.words.text.size()));
    scratch->comparison.sides[kHypothesis] = &one, scratch->comparison.sides[kReference] = &other;
    run(encoder, *scratch, false, forth);
    std::swap(scratch->comparison.sides[kHypothesis], scratch->comparison.sides[kReference]);
    run(encoder, *scratch, true, back);
}

}  // namespace labdep::faults
