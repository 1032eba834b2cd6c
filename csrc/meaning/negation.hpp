// Finds a negation that was gained, lost or moved to another head.
//
// Good translations often differ by a negation: "not many" and "few", "does not have" and "lacks". So one that the other
// side does not answer counts in full only where the words around it close up there, with nothing in its place.
#pragma once

#include "meaning/pair.hpp"
#include "meaning/spelling.hpp"

namespace labdep::meaning {

class Negations {
public:
    explicit Negations(Pair& pair) : pair_(pair), affixes_(pair.lexicon, pair.languages()) {}

    void find() {
        for (int side : {kHypothesis, kReference}) each(side, [&](Range words) { find_plain_twin(side, words); });
        // Those in the same slot pair off first, so that of several the right one is left over.
        for (int side : {kHypothesis, kReference}) each(side, [&](Range words) { answer(side, words, true); });
        for (int side : {kHypothesis, kReference}) each(side, [&](Range words) { answer(side, words, false); });
        for (int side : {kHypothesis, kReference}) each(side, [&](Range words) { accuse(side, words); });
    }

private:
    static constexpr int kFlank = 6;   // how far off an anchor may be
    static constexpr int kReach = 14;  // and an answer

    // Where a negation's surroundings lie on the other side.
    struct Gap {
        Range there;      // between the partners of the nearest anchored words
        int loose = 0;    // words of content in the gap, on either side, that have no counterpart
        bool closed;      // both anchors were found, and their partners are in order and close
    };

    bool is_negation(int side, int word) const { return pair_.has(side, word) && pair_.word(side, word).is(Word::kNegation); }

    Range whole(int side, int word) const {
        Range words{word, word + 1};
        while (words.first > word - kFlank && is_negation(side, words.first - 1)) --words.first;
        while (words.last < word + kFlank && is_negation(side, words.last)) ++words.last;
        return words;
    }

    template <class Visit>
    void each(int side, Visit visit) {
        const Range all = pair_[side].marks.negations;
        for (int word = all.first; word < all.last; ++word) {
            if (!is_negation(side, word)) continue;
            const Range words = whole(side, word);
            if (!pair_.settled(side, words.first) && !pair_.settled(side, words.last - 1)) visit(words);
            word = words.last;
        }
    }

    bool is_anchor(int side, int word) const {
        const Word& marks = pair_.word(side, word);
        const bool telling = marks.is(Word::kContent | Word::kInNumber) && !marks.is(Word::kNegation);
        return telling ? pair_.anchored(side, word) : marks.person && pair_.kept(side, word);
    }

    int count_loose(int side, Range words) const {
        int loose = 0;
        for (int word = words.first; word < words.last; ++word)
            loose += pair_.is_content(side, word) && !is_negation(side, word) && !pair_.anchored(side, word) &&
                     !is_kana(pair_[side].words.folded(word)[0]);
        return loose;
    }

    Gap gap(int side, Range words) const {
        int left = words.first - 1, right = words.last;
        while (left >= 0 && left > words.first - kFlank && !is_anchor(side, left)) --left;
        while (right < pair_.size(side) && right < words.last + kFlank && !is_anchor(side, right)) ++right;
        const bool found[] = {left < 0 || is_anchor(side, left), right == pair_.size(side) || is_anchor(side, right)};
        const int middle = pair_.across(side, words.first), size = pair_.size(1 - side);
        int from = left < 0 ? -1 : found[0] ? pair_.partner(side, left) : middle;
        int to = right == pair_.size(side) ? size : found[1] ? pair_.partner(side, right) : middle;
        Gap gap;
        gap.closed = found[0] && found[1] && from < to && to - from <= right - left + 3;
        if (!gap.closed) {
            // What is negated mostly follows the negation.
            const int centre = found[1] && to < size ? to : from;
            from = centre - 4, to = centre + 3;
        }
        gap.there = {std::clamp(from + 1, 0, size), std::clamp(to, 0, size)};
        gap.loose = count_loose(side, {left + 1, right}) + count_loose(1 - side, gap.there);
        return gap;
    }

    Range widened(int side, Range words, int by) const { return {std::max(0, words.first - by), std::min(pair_.size(side), words.last + by)}; }

    // Czech negates a verb by a prefix, so the same verb without it is the surest sign.
    void find_plain_twin(int side, Range words) {
        if (pair_.kept(side, words.first)) return;
        const Letters stem = affixes_.negated_stem(pair_[side].words.folded(words.first));
        if (stem.empty()) return;
        const Range reach = widened(1 - side, gap(side, words).there, 2);
        for (int there = reach.first; there < reach.last; ++there) {
            if (pair_[1 - side].words.folded(there) != stem || pair_.kept(1 - side, there)) continue;
            if (is_negation(1 - side, there - 1) || is_negation(1 - side, there - 2)) return;
            const Range twin{there, there + 1};
            return pair_.report(Category::kNegation, side, words, twin, pair_.trusted(1, side, words, twin));
        }
    }

    void answer(int side, Range words, bool in_slot) {
        if (pair_[1 - side].marks.negations.empty()) return;
        const Gap here = gap(side, words);
        const Range reach = widened(1 - side, here.there, in_slot ? 0 : kReach);
        int nearest = -1;
        for (int there = reach.first; there < reach.last; ++there) {
            if (!is_negation(1 - side, there) || pair_.settled(1 - side, there)) continue;
            if (nearest < 0 || std::abs(there - here.there.first) < std::abs(nearest - here.there.first)) nearest = there;
        }
        if (nearest < 0) return;
        const Range others = whole(1 - side, nearest);
        if (!in_slot && moved(side, words, here, others)) return pair_.report(Category::kNegation, side, words, others, pair_.trusted(0.8f, side, words, here.there));
        pair_.settle(side, words), pair_.settle(1 - side, others);
        excuse_contraction(side, words, others), excuse_contraction(1 - side, others, words);
    }

    // "didn't" is "did not", and "cannot" is "can't".
    void excuse_contraction(int side, Range words, Range others) {
        if (!is_contraction(side, words) || others.last - others.first != 1) return;
        const char32_t initial = pair_[side].words.folded(words.first)[0];
        for (int first : {others.first, others.first - 1})
            if (first >= 0 && pair_[1 - side].words.folded(first)[0] == initial)
                return pair_.excuse(side, words), pair_.excuse(1 - side, {first, others.last});
    }

    // Both negations leave a clean gap, and they belong to different words some way apart.
    bool moved(int side, Range words, const Gap& here, Range others) const {
        if (!worded_alike(side, words, others)) return false;
        const Gap there = gap(1 - side, others);
        if (!here.closed || !there.closed || here.loose || there.loose) return false;
        if (pair_.same_head(side, words.last - 1, others.last - 1)) return false;
        const Range between = others.first < here.there.first ? Range{others.last, here.there.first} : Range{here.there.last, others.first};
        int anchors = 0;
        bool other_clause = false;  // within one, a negation moves freely in many languages
        for (int word = between.first; word < between.last; ++word) {
            const bool parts = parts_clauses(1 - side, word) || pair_.word(1 - side, word).role == kCoordinator;
            anchors += parts || is_anchor(1 - side, word);
            other_clause |= parts || pair_[1 - side].traits[word].relation == encoder::Relation::kRoot;
        }
        return anchors >= 2 && other_clause && in_order(1 - side, between);
    }

    // "nicht" and "kein" say one thing from different places.
    bool worded_alike(int side, Range words, Range others) const {
        if (is_contraction(side, words) || is_contraction(1 - side, others)) return true;
        const Letters one = pair_[side].words.folded(words.first), other = pair_[1 - side].words.folded(others.first);
        return one == other || (std::min(one.size(), other.size()) > 4 && one.substr(0, 2) == other.substr(0, 2));
    }

    bool is_contraction(int side, Range words) const { return words.last - words.first == 3 && pair_.at_edge(side, words.first + 1); }

    bool in_order(int side, Range words) const {
        for (int word = words.first, last = -1; word < words.last; ++word) {
            if (!is_anchor(side, word)) continue;
            if (pair_.partner(side, word) < last) return false;
            last = pair_.partner(side, word);
        }
        return true;
    }

    void accuse(int side, Range words) {
        // The other side has the same word, but is not taken for a language in which it negates.
        const int last = words.last - 1;
        if (pair_.kept(side, last) && !is_negation(1 - side, pair_.partner(side, last)) && words.first == last) return;
        if (in_concord(side, words)) return;
        const Gap here = gap(side, words);
        static constexpr float kByLoose[] = {1, 0.7f, 0.4f, 0.2f, 0.1f};
        float weight = kByLoose[std::min(here.loose, 4)] * (here.closed ? 1 : 0.4f);
        // "Isn't it?" asks what "Is it?" does.
        if (asks(side, words.last)) weight *= 0.6f;
        const auto answered_within = [&](int distance) {
            const Range reach = widened(1 - side, here.there, distance);
            for (int there = reach.first; there < reach.last; ++there)
                if (may_negate(side, words, there)) return true;
            return false;
        };
        if (answered_within(3)) return;
        pair_.settle(side, words);
        if (!pair_.trusted(weight, side, words, here.there)) return;
        if (answered_within(kReach)) weight /= 2;
        pair_.report(Category::kNegation, side, words, {}, pair_.trusted(weight, side, words, here.there));
    }

    bool asks(int side, int word) const {
        for (const int end = std::min(pair_.size(side), word + 2 * kReach); word < end; ++word)
            if (const char32_t sign = pair_[side].words.folded(word)[0]; sign == U'?' || sign == U'.') return sign == U'?';
        return false;
    }

    // One negation in two words, as in "ne ... pas" and "никогда ... не", of which the other has been dealt with.
    bool in_concord(int side, Range words) const {
        for (int step : {-1, 1}) {
            int word = step < 0 ? words.first - 1 : words.last;
            for (int left = 4; left-- && pair_.has(side, word) && !parts_clauses(side, word); word += step)
                if (is_negation(side, word) && pair_.settled(side, word)) return pair_.lexicon.has_concord(pair_[side].marks.languages);
        }
        return false;
    }

    bool parts_clauses(int side, int word) const {
        return pair_.at_edge(side, word) && Letters(U"'-").find(pair_[side].words.folded(word)[0]) == Letters::npos;
    }

    // Whether a word of the other side may say what the negation says: "lacks", "unknown", or an opposite.
    bool may_negate(int side, Range words, int there) const {
        const Word& other = pair_.word(1 - side, there);
        if (pair_.kept(1 - side, there)) return false;
        if (other.is(Word::kWeakNegation) || (other.is(Word::kNegation) && !pair_.settled(1 - side, there))) return true;
        if (!other.is(Word::kContent)) return false;
        const Range around = widened(side, words, 4);
        for (int here = around.first; here < around.last; ++here) {
            if (pair_.lexicon.opposed(pair_.word(side, here).sense, other.sense) && !pair_.kept(side, here)) return true;
            // Many words only look negated, such as "increase" beside "increased".
            if (pair_[side].words.folded(here).substr(0, 4) == pair_[1 - side].words.folded(there).substr(0, 4)) return false;
        }
        return !affixes_.negated_stem(pair_[1 - side].words.folded(there)).empty();
    }

    Pair& pair_;
    const Affixes affixes_;
};

}  // namespace labdep::meaning
