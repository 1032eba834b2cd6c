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

    std::vector<uint8_t> settled[2];  // per side and word: a rule has dealt with it, so later rules pass it over
    std::vector<int32_t> scratch[2];
    std::vector<Link> links;
};

// 0 at `low`, rising to 1 at `high`.
inline float ramp(float value, float low, float high) { return std::clamp((value - low) / (high - low), 0.0f, 1.0f); }

class Pair {
public:
    Pair(const Lexicon& lexicon, const encoder::Analysis& hypothesis, const encoder::Analysis& reference,
         const faults::Alignment& alignment, Findings& findings)
        : lexicon(lexicon), alignment(alignment), findings(findings), sides_{&hypothesis, &reference} {}

    const Lexicon& lexicon;
    const faults::Alignment& alignment;
    Findings& findings;

    const encoder::Analysis& operator[](int side) const { return *sides_[side]; }
    int size(int side) const { return sides_[side]->size(); }
    bool has(int side, int word) const { return static_cast<uint32_t>(word) < static_cast<uint32_t>(size(side)); }
    const encoder::Token& token(int side, int word) const { return sides_[side]->words.tokens[word]; }
    const Word& word(int side, int word) const { return sides_[side]->marks.words[word]; }
    Range phrase(int side, int first) const { return {first, first + word(side, first).length}; }
    int partner(int side, int word) const { return alignment.partners[side][word]; }
    uint64_t languages() const { return sides_[0]->marks.languages | sides_[1]->marks.languages; }

    // Past either end, or at a punctuation mark.
    bool at_edge(int side, int word) const { return !has(side, word) || token(side, word).kind == encoder::Kind::kSign; }
    bool is_content(int side, int at) const { return has(side, at) && word(side, at).is(Word::kContent); }
    uint64_t hash(int side, int word) const { return at_edge(side, word) ? 0 : token(side, word).hash; }

    // The same word stands on the other side, and neither has a better partner.
    bool kept(int side, int word) const {
        return alignment.mutual(side, word) && token(side, word).hash == token(1 - side, partner(side, word)).hash;
    }

    // It is kept, or has plainly been put in other words.
    bool anchored(int side, int word) const {
        return alignment.mutual(side, word) && (alignment.likeness[side][word] >= kAnchor || kept(side, word));
    }

    // About where a word's counterpart would stand.
    int across(int side, int word) const {
        const int other = partner(side, word);
        return other != faults::kNoPartner ? other : static_cast<int>(int64_t{word} * size(1 - side) / size(side));
    }

    // From 0 to 1: how far the words around `here`, on `side`, are those around `there`, on the other. Unless it is
    // `strict`, like words count, and so does what the encoder says of the two places themselves.
    float fit(int side, Range here, Range there, bool strict = false) const {
        if (side == kReference) std::swap(here, there);
        const float around = (flank(here.first - 1, there.first - 1, -1, strict) + flank(here.last, there.last, 1, strict)) / 2;
        if (strict) return around;
        const int partner = alignment.partners[kHypothesis][here.first];
        const bool partners = partner >= there.first && partner < there.last && alignment.mutual(kHypothesis, here.first);
        return std::min(1.0f, around + 0.15f * partners + 0.1f * same_head(kHypothesis, here.first, there.first));
    }

    // From kLeastTrust to 1, as the words for some way around the two places are aligned. The freer a translation is,
    // the likelier it is that something else in it makes up for a difference.
    float trust(int side, Range here, Range there) const {
        float aligned = 0, words = 0;
        for (const auto& [own, range] : {std::pair{side, here}, {1 - side, there}})
            for (int word = std::max(0, range.first - kAround); word < std::min(size(own), range.last + kAround); ++word) {
                if ((word >= range.first && word < range.last) || at_edge(own, word)) continue;
                aligned += kept(own, word) ? 1 : anchored(own, word) ? 0.7f : 0, ++words;
            }
        return kLeastTrust + (1 - kLeastTrust) * ramp((aligned + 2) / (words + 2), 0.55f, 0.85f);
    }

    bool same_head(int side, int here, int there) const {
        const int head = (*this)[side].traits[here].head;
        return head != here && anchored(side, head) && partner(side, head) == (*this)[1 - side].traits[there].head;
    }

    // The preposition, particle or article that gives these words their role, or 0. A preposition outranks an article.
    int role_of(int side, Range words) const {
        if (has(side, words.last) && word(side, words.last).role >= kFirstPostposition) return word(side, words.last).role;
        if (word(side, words.last - 1).role >= kFirstPostposition) return word(side, words.last - 1).role;
        int article = 0;
        for (int at = words.first - 1; at >= words.first - 3 && has(side, at) && !is_content(side, at); --at) {
            const int role = word(side, at).role;
            if (role >= kFirstPreposition) return role < kFirstPostposition ? role : article;
            if (role >= kFirstArticle) article = role;
            else if (role || word(side, at).is(Word::kInNumber)) break;
        }
        return article;
    }

    bool settled(int side, int word) const { return findings.settled[side][word]; }
    void settle(int side, Range words) { fill(findings.settled[side], words); }
    void excuse(int side, Range words) { fill(findings.excused[side], words); }

    void report(Category category, int side, Range here, Range there, float weight) {
        if (weight < kLeastWeight) return;
        settle(side, here), settle(1 - side, there);
        if (side == kReference) std::swap(here, there);
        findings.conflicts.push_back({category, {here, there}, weight});
    }

private:
    static constexpr float kAnchor = 0.6f;
    static constexpr int kAround = 8;
    static constexpr float kLeastTrust = 0.2f;
    static constexpr float kLeastWeight = 0.05f;

    static void fill(std::vector<uint8_t>& flags, Range words) { std::fill(flags.begin() + words.first, flags.begin() + words.last, 1); }

    float alike(int here, int there, int step, bool strict) const {
        const bool edges[] = {at_edge(kHypothesis, here), at_edge(kReference, there)};
        if (edges[0] || edges[1]) return edges[0] && edges[1];
        const encoder::Token &one = token(kHypothesis, here), &other = token(kReference, there);
        if (one.hash == other.hash) return 1;
        // Pieces of unspaced text are cut differently around a change, so their nearest letters speak for them.
        if (one.kind == encoder::Kind::kUnspaced &&
            sides_[0]->words.letters[step > 0 ? one.first : one.last - 1] == sides_[1]->words.letters[step > 0 ? other.first : other.last - 1])
            return 0.9f;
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

    const encoder::Analysis* sides_[2];
};

}  // namespace labdep::meaning
