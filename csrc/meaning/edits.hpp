// Finds content that was dropped or put in, where all else is as in the reference.
//
// Any rewording drops and adds words, and the learned features price that. An edit is a conflict only if it
// stands alone, so that nothing near it can make up for it.
#pragma once

#include "meaning/pair.hpp"
#include "meaning/spelling.hpp"

namespace labdep::meaning {

class Edits {
public:
    explicit Edits(Pair& pair) : pair_(pair) {}

    void find() {
        find_preface();
        std::vector<Link>& firm = pair_.findings.links;
        firm.assign(1, {-1, -1});
        for (int here = 0; here < pair_.size(kHypothesis); ++here) {
            if (!is_firm(here)) continue;
            const int there = pair_.partner(kHypothesis, here);
            if (there < firm.back().there) return;  // a change of order is a rewording
            firm.push_back({here, there});
        }
        firm.push_back({pair_.size(kHypothesis), pair_.size(kReference)});
        for (size_t i = 1; i < firm.size(); ++i) {
            const Range here{firm[i - 1].here + 1, firm[i].here}, there{firm[i - 1].there + 1, firm[i].there};
            if (!here.empty() || !there.empty()) examine(here, there);
        }
    }

private:
    static constexpr int kLongestPreface = 10;  // words
    static constexpr float kPrefaceWeight = 0.7f;

    // What one side has between two firm words.
    struct Filling {
        float content = 0;  // words that the other side has nothing like, each counted as far as that is so
        int words = 0;
        bool core = false;   // one of them is a subject, an object or an item of a list
        bool moved = false;  // some of it stands elsewhere on the other side
    };

    // "Sure!" or "Here is the translation:", before a translation however free, where the reference has no such sign.
    void find_preface() {
        const auto first_sign = [&](int side, int within) {
            for (int word = 0; word < std::min(within, pair_.size(side)); ++word)
                if (pair_.at_edge(side, word) && Letters(U":!").find(pair_[side].words.folded(word)[0]) != Letters::npos) return word;
            return -1;
        };
        const int sign = first_sign(kHypothesis, kLongestPreface);
        if (sign < 1 || 2 * (pair_.size(kHypothesis) - sign - 1) < pair_.size(kReference)) return;
        if (first_sign(kReference, 2 * kLongestPreface) >= 0) return;
        for (int word = 0; word < sign; ++word)
            if (pair_.settled(kHypothesis, word) || (is_telling(kHypothesis, word) && pair_.anchored(kHypothesis, word))) return;
        // The reference may open with the same remark in other words, and a comma.
        for (int word = 1; word <= sign + 1 && word + 1 < pair_.size(kReference); ++word)
            if (pair_.at_edge(kReference, word) && !pair_.anchored(kReference, word - 1) && !pair_.kept(kReference, word)) return;
        pair_.report(Category::kAddition, kHypothesis, {0, sign + 1}, {}, kPrefaceWeight);
    }

    bool is_telling(int side, int word) const { return pair_.word(side, word).is(Word::kContent | Word::kInNumber); }

    // A sign or a common word finds a partner by chance, so it needs a neighbour that goes with it.
    bool is_firm(int here) const {
        if (!pair_.anchored(kHypothesis, here)) return false;
        if (is_telling(kHypothesis, here)) return true;
        const int there = pair_.partner(kHypothesis, here);
        const auto follows = [&](int step) {
            if (!pair_.has(kHypothesis, here + step)) return !pair_.has(kReference, there + step);
            return pair_.anchored(kHypothesis, here + step) && pair_.partner(kHypothesis, here + step) == there + step;
        };
        return follows(-1) || follows(1);
    }

    Filling filling(int side, Range words) const {
        Filling found;
        for (int word = words.first; word < words.last; ++word) {
            found.words += !pair_.at_edge(side, word);
            if (!is_telling(side, word)) continue;
            found.moved |= pair_.anchored(side, word);
            if (pair_.settled(side, word)) continue;
            const encoder::Relation relation = pair_[side].traits[word].relation;
            found.core |= relation <= encoder::Relation::kRecipient || relation == encoder::Relation::kConjunct;
            const Letters letters = pair_[side].words.folded(word);
            const bool unspaced = pair_.token(side, word).kind == encoder::Kind::kUnspaced;
            const float size = !unspaced ? ramp(letters.size(), 1, 4) : is_kana(letters[0]) ? 0.25f : ramp(letters.size(), 0, 2);
            found.content += size * ramp(pair_.alignment.likeness[side][word], 0.8f, 0.55f);
        }
        return found;
    }

    // The more words an edit has, the more may differ around it.
    void examine(Range here, Range there) {
        const float besides = pair_.unlike_besides(here, there);
        if (besides > static_cast<float>(std::max(here.last - here.first, there.last - there.first))) return;
        const Range ranges[] = {here, there};
        const Filling fillings[] = {filling(kHypothesis, here), filling(kReference, there)};
        if (fillings[0].moved || fillings[1].moved) return;
        const int side = fillings[kReference].content > fillings[kHypothesis].content;
        const Filling &more = fillings[side], &less = fillings[1 - side];
        // A word may be put as two or three.
        const float surplus = more.content - 1.5f * less.content - 0.75f * less.words;
        if (surplus <= 0) return;
        // Good translations often differ by one modifier, but seldom lack a participant.
        const float weight = ramp(surplus * (side == kReference && more.core ? 1.7f : 1), 0.8f, 3.2f);
        Range words = ranges[side];
        while (pair_.at_edge(side, words.first) && !is_telling(side, words.first)) ++words.first;  // the end of the clause before
        pair_.report(side == kHypothesis ? Category::kAddition : Category::kOmission, side, words, {}, weight * ramp(besides, 1 + surplus, 0));
    }

    Pair& pair_;
};

}  // namespace labdep::meaning
