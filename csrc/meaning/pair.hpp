// Two segments side by side, and how surely two places in them are the same slot.
#pragma once

#include <algorithm>

#include "encoder/analysis.hpp"
#include "faults/alignment.hpp"
#include "meaning/lexicon.hpp"

namespace labdep::meaning {

using faults::Category;
using faults::kHypothesis;
using faults::kReference;

struct Link {
    int32_t here, there;  // a word of the hypothesis, and of the reference
};

// One thread's results and scratch space, reused from pair to pair.
struct Findings {
    std::vector<faults::Conflict> conflicts;
    std::vector<uint8_t> excused[2];  // per side and word: 1 where an equal thing is only written differently

    std::vector<uint8_t> states[2];  // per side and word, of Pair::State
    std::vector<int32_t> scratch[2];
    std::vector<Link> links;
};

// 0 at `low`, going to 1 at `high`, which may be the smaller.
inline float ramp(float value, float low, float high) { return std::clamp((value - low) / (high - low), 0.0f, 1.0f); }

class Pair {
public:
    Pair(const Lexicon& lexicon, const encoder::Analysis& hypothesis, const encoder::Analysis& reference,
         const faults::Alignment& alignment, Findings& findings)
        : lexicon(lexicon), alignment(alignment), findings(findings), sides_{&hypothesis, &reference} {
        findings.conflicts.clear();
        for (int side : {kHypothesis, kReference}) {
            sizes_[side] = sides_[side]->size(), tokens_[side] = sides_[side]->words.tokens.data();
            words_[side] = sides_[side]->marks.words.data(), partners_[side] = alignment.partners[side].data();
            findings.excused[side].assign(size(side), 0), findings.states[side].assign(size(side), 0);
            states_[side] = findings.states[side].data();
        }
        for (int here = 0; here < size(kHypothesis); ++here) {
            const int there = partner(kHypothesis, here);
            if (there == faults::kNoPartner) continue;
            const bool mutual = partner(kReference, there) == here, same = token(kHypothesis, here).hash == token(kReference, there).hash;
            const bool close = alignment.likeness[kHypothesis][here] >= kAnchor;;
            const uint8_t state = mutual * (same * kKept | (same | close | same_ideograph(here, there)) * kAnchored);
            states_[kHypothesis][here] = state, states_[kReference][there] |= state;
        }
    }

    const Lexicon& lexicon;
    const faults::Alignment& alignment;
    Findings& findings;

    const encoder::Analysis& operator[](int side) const { return *sides_[side]; }
    int size(int side) const { return sizes_[side]; }
    bool has(int side, int word) const { return static_cast<uint32_t>(word) < static_cast<uint32_t>(size(side)); }
    const encoder::Token& token(int side, int word) const { return tokens_[side][word]; }
    const Word& word(int side, int word) const { return words_[side][word]; }
    Range phrase(int side, int first) const { return {first, first + word(side, first).length}; }
    int partner(int side, int word) const { return partners_[side][word]; }
    uint64_t languages() const { return sides_[0]->marks.languages | sides_[1]->marks.languages; }

    std::u32string_view letters(int side, int first) const {
        const uint32_t from = token(side, first).first, to = token(side, phrase(side, first).last - 1).last;
        return {sides_[side]->words.letters.data() + from, to - from};
    }

    // Past either end, or at a punctuation mark.
    bool at_edge(int side, int word) const { return !has(side, word) || words_[side][word].is(Word::kSign); }
    bool is_unspaced(int side, int word) const { return token(side, word).kind == encoder::Kind::kUnspaced; }
    bool is_content(int side, int at) const { return has(side, at) && word(side, at).is(Word::kContent); }
    uint64_t hash(int side, int word) const { return at_edge(side, word) ? 0 : token(side, word).hash; }

    // The same word stands on the other side, and neither has a better partner.
    bool kept(int side, int word) const { return states_[side][word] & kKept; }

    // It is kept, or has plainly been put in other words.
    bool anchored(int side, int word) const { return states_[side][word] & kAnchored; }

    // About where a word's counterpart would stand.
    int across(int side, int word) const {
        const int other = partner(side, word);
        return other != faults::kNoPartner ? other : static_cast<int>(int64_t{word} * size(1 - side) / size(side));
    }

    // From 0 to 1: how far the words around `here`, on `side`, are those around `there`, on the other. Unless it is
    // `strict`, like words count, and so does what the encoder says of the two places themselves.
    float fit(int side, Range here, Range there, bool strict = false) const {
        if (side == kReference) std::swap(here, there);
        float left = flank(here.first - 1, there.first - 1, -1, strict), right = flank(here.last, there.last, 1, strict);
        if (is_unspaced(kHypothesis, here.first))
            left = std::max(left, letter_flank(here, there, -1)), right = std::max(right, letter_flank(here, there, 1));
        const float around = (left + right) / 2;
        if (strict) return around;
        const int partner = alignment.partners[kHypothesis][here.first];
        const bool partners = partner >= there.first && partner < there.last && alignment.mutual(kHypothesis, here.first);
        return std::min(1.0f, around + 0.15f * partners + 0.1f * same_head(kHypothesis, here.first, there.first));
    }

    // A conflict's weight, lessened unless the words for some way around are aligned: the freer a translation is, the
    // likelier it is that something else in it makes up for a difference. What is left of a doubtful one is dropped,
    // since on real output raters side with it no more often than against it.
    float trusted(float weight, int side, Range here, Range there) const {
        if (weight <= kDoubtful) return 0;
        const float close = std::max(ramp(aligned_around(side, here, there), 0.48f, 0.85f), aloneness(side, here, there));
        return ramp(weight * close, kDoubtful, 0.9f);
    }

    // 1 where at most a word differs outside these places, and 0 from five.
    float aloneness(int side, Range here, Range there) const {
        return ramp(side == kHypothesis ? unlike_besides(here, there) : unlike_besides(there, here), 5, 1);
    }

    // The share of the words for some way around the two places that have a counterpart.
    float aligned_around(int side, Range here, Range there) const {
        float aligned = 0, words = 0;
        for (const auto& [own, range] : {std::pair{side, here}, {1 - side, there}})
            for (int word = std::max(0, range.first - kAround); word < std::min(size(own), range.last + kAround); ++word) {
                if ((word >= range.first && word < range.last) || at_edge(own, word)) continue;
                aligned += kept(own, word) ? 1 : anchored(own, word) ? 0.7f : 0, ++words;
            }
        return (aligned + 2) / (words + 2);
    }

    // How many words of the two segments differ, outside these. One that is only put another way counts for a half.
    float unlike_besides(Range here, Range there) const {
        if (unlike_[0] < 0)
            for (int side : {kHypothesis, kReference}) unlike_[side] = unlike_in(side, {0, size(side)});
        return unlike_[kHypothesis] - unlike_in(kHypothesis, here) + unlike_[kReference] - unlike_in(kReference, there);
    }

    bool same_head(int side, int here, int there) const {
        const int head = (*this)[side].traits[here].head;
        return head != here && anchored(side, head) && partner(side, head) == (*this)[1 - side].traits[there].head;
    }

    int role_of(int side, Range words) const { return sides_[side]->marks.role_of(words); }

    // A rule has dealt with the word, so later rules pass it over.
    bool settled(int side, int word) const { return states_[side][word] & kSettled; }

    void settle(int side, Range words) {
        for (int word = words.first; word < words.last; ++word) states_[side][word] |= kSettled;
    }

    void excuse(int side, Range words) { std::fill_n(findings.excused[side].begin() + words.first, words.last - words.first, 1); }

    void report(Category category, int side, Range here, Range there, float weight) {
        if (weight < kLeastWeight) return;
        settle(side, here), settle(1 - side, there);
        if (side == kReference) std::swap(here, there);
        findings.conflicts.push_back({category, {here, there}, weight});
    }

private:
    enum State : uint8_t { kKept = 1, kAnchored = 2, kSettled = 4 };

    static constexpr float kAnchor = 0.6f;
    static constexpr int kAround = 8;
    static constexpr float kDoubtful = 0.25f;
    static constexpr float kLeastWeight = 0.05f;

    float unlike_in(int side, Range words) const {
        int halves = 0;
        for (int word = words.first; word < words.last; ++word) {
            const bool lost = !kept(side, word), sign = words_[side][word].is(Word::kSign);
            const bool loose = !anchored(side, word), content = words_[side][word].is(Word::kContent);
            halves += (lost & !sign) << (loose & content);  // with no branch, since each is a toss-up
        }
        return halves / 2.0f;
    }

    bool same_ideograph(int here, int there) const {
        const char32_t letter = sides_[kHypothesis]->words.letters[token(kHypothesis, here).first];
        return letter >= 0x3400 && letter == sides_[kReference]->words.letters[token(kReference, there).first];
    }

    float alike(int here, int there, int step, bool strict) const {
        const bool edges[] = {at_edge(kHypothesis, here), at_edge(kReference, there)};
        if (edges[0] || edges[1]) return edges[0] && edges[1];
        if (token(kHypothesis, here).hash == token(kReference, there).hash) return 1;
        return strict ? 0 : 0.9f * ramp(alignment.cosine(here, there), 0.5f, 0.85f);
    }

    // The two words on one side of a slot. A common word says less than another, and one word may have been put in.
    float flank(int here, int there, int step, bool strict) const {
        const float near = alike(here, there, step, strict), far = alike(here + step, there + step, step, strict);
        const float share = is_content(kHypothesis, here) ? 0.8f : 0.55f;
        const float straight = share * near + std::max(1 - share, 0.45f * (1 - near)) * far;
        if (strict || straight >= 0.6f) return straight;
        const auto skewed = [&](int one, int other) { return at_edge(kHypothesis, one) ? 0 : alike(one, other, step, false); };
        return std::max(straight, 0.6f * std::max(skewed(here + step, there), skewed(here, there + step)));
    }

    // Unspaced text is cut anew around a change, so its letters are compared, from a letter or two inside either piece.
    float letter_flank(Range here, Range there, int step) const {
        const auto letter = [&](int side, Range words, int offset) -> char32_t {
            const std::u32string& letters = sides_[side]->words.letters;
            const size_t at = step > 0 ? token(side, words.last - 1).last + offset : token(side, words.first).first - 1 - offset;
            return at < letters.size() ? letters[at] : 0;
        };
        int longest = 0;
        for (const auto& [one, other] : {std::pair{0, 0}, {-1, 0}, {0, -1}, {1, 0}, {0, 1}, {-2, 0}, {0, -2}}) {
            int same = 0;
            while (same < 3 && letter(kHypothesis, here, one + same) == letter(kReference, there, other + same)) ++same;
            longest = std::max(longest, same);
        }
        return longest == 3 ? 0.9f : longest == 2 ? 0.6f : 0;
    }

    // Kept at hand, since a write to a byte would make the compiler read each vector's address again.
    const encoder::Analysis* sides_[2];
    const encoder::Token* tokens_[2];
    const Word* words_[2];
    const int32_t* partners_[2];
    uint8_t* states_[2];
    int sizes_[2];
    mutable float unlike_[2] = {-1, -1};  // counted when first asked for
};

}  // namespace labdep::meaning
