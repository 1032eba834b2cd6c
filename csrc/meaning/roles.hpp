// Finds two participants that have taken each other's roles: who did what to whom, or from where to where.
//
// The labelled dependencies say so directly, but they come from a small parser. So they count in full where the surface
// agrees: the two have changed places around words that stayed, or have exchanged prepositions or particles. A passive
// or a fronted object changes places too, but changes the verb, or takes its marks of case along.
#pragma once

#include "meaning/pair.hpp"

namespace labdep::meaning {

class Roles {
public:
    explicit Roles(Pair& pair) : pair_(pair), anchors_(pair.findings.scratch[kHypothesis]), ranks_(pair.findings.scratch[kReference]) {}

    void find() {
        anchors_.clear();
        bool in_order = true;
        for (int word = 0; word < pair_.size(kHypothesis); ++word) {
            if (!takes_part(kHypothesis, word) || !pair_.anchored(kHypothesis, word)) continue;
            in_order &= anchors_.empty() || there(anchors_.back()) < there(word);
            anchors_.push_back(word);
        }
        if (!in_order) find_changed_places();
        for (int i = 0; i < count(); ++i) {
            const Block x = block(i, i + 1);
            if (!role_changed(x)) continue;
            for (int j = i + 1; j < std::min(i + 5, count()); ++j) {
                const Block y = block(j, j + 1);
                if (!pair_.settled(kHypothesis, x.here.first) && !pair_.settled(kHypothesis, y.here.first))
                    report(x, y, changed_labels(x, y));
            }
        }
    }

private:
    using Relation = encoder::Relation;

    // Words that stay together.
    struct Block {
        Range here, there;
    };

    int count() const { return static_cast<int>(anchors_.size()); }
    int there(int word) const { return pair_.partner(kHypothesis, word); }
    Relation relation(int side, int word) const { return pair_[side].traits[word].relation; }
    static bool is_core(Relation relation) { return relation <= Relation::kRecipient; }

    bool takes_part(int side, int word) const {
        const Word& marks = pair_.word(side, word);
        return (marks.is(Word::kContent) || marks.person) && !marks.is(Word::kInNumber);
    }

    Block block(int first, int last) const {
        return {{anchors_[first], anchors_[last - 1] + 1}, {there(anchors_[first]), there(anchors_[last - 1]) + 1}};
    }

    void report(const Block& x, const Block& y, float weight) {
        if (!weight) return;
        const auto hull = [](Range a, Range b) { return Range{std::min(a.first, b.first), std::max(a.last, b.last)}; };
        const Range here = hull(x.here, y.here), there = hull(x.there, y.there);
        if (weight >= 0.5f) return pair_.report(Category::kRoles, kHypothesis, here, there, weight);
        pair_.findings.conflicts.push_back({Category::kRoles, {here, there}, weight});
    }

    // Looks for blocks X P Y that the reference has as Y P X, where the pivot P may be empty.
    void find_changed_places() {
        ranks_.assign(pair_.size(kReference), 0);
        for (int word : anchors_) ranks_[there(word)] = 1;
        for (int word = 1; word < pair_.size(kReference); ++word) ranks_[word] += ranks_[word - 1];
        const auto rank = [&](int i) { return ranks_[there(anchors_[i])]; };
        const auto block_end = [&](int i) {
            while (++i < count() && rank(i) == rank(i - 1) + 1) {}
            return i;
        };
        for (int first = 0, second; first < count() && (second = block_end(first)) < count(); first = second) {
            const int third = block_end(second);
            if (rank(third - 1) + 1 != rank(first)) continue;
            const int fourth = third < count() ? block_end(third) : third;
            const bool has_pivot = fourth > third && rank(fourth - 1) + 1 == rank(second);
            const Block x = block(first, second), y = has_pivot ? block(third, fourth) : block(second, third);
            if (!pair_.settled(kHypothesis, x.here.first)) report(x, y, changed_places(x, y, has_pivot));
            if (has_pivot) second = third;
        }
    }

    // What stands between two participants.
    struct Between {
        int content = 0, passives = 0;
        bool lists = false, negated = false, copula = false;
    };

    Between between(int side, Range words) const {
        Between found;
        for (int at = words.first; at < words.last; ++at) {
            const Word& word = pair_.word(side, at);
            const char32_t letter = pair_[side].words.folded(at)[0];
            found.content += word.is(Word::kContent), found.passives += word.role == kPassive;
            found.lists |= word.role == kCoordinator || (pair_.at_edge(side, at) && letter != U'\'');
            found.negated |= word.is(Word::kNegation), found.copula |= word.role == kCopula;
        }
        return found;
    }

    float changed_places(const Block& x, const Block& y, bool has_pivot) {
        const Range pivots[] = {{x.here.last, y.here.first}, {y.there.last, x.there.first}};
        if (std::max({x.here.last - x.here.first, y.here.last - y.here.first, pivots[0].last - pivots[0].first}) > 8) return 0;
        const Between here = between(kHypothesis, pivots[0]), there = between(kReference, pivots[1]);
        if (converse(pivots[0], pivots[1])) return 0;
        if (here.passives != there.passives || here.content != there.content || here.copula != there.copula) return 0;
        if ((here.lists || there.lists) && !(here.negated && there.negated && !here.content)) return 0;
        if (here.copula && !here.content) return 0;
        const int roles[] = {pair_.role_of(kHypothesis, x.here), pair_.role_of(kHypothesis, y.here),
                             pair_.role_of(kReference, y.there), pair_.role_of(kReference, x.there)};  // slot by slot
        if (roles[0] != roles[1] && roles[0] == roles[3] && roles[1] == roles[2]) return 0;
        const auto adposition = [](int role) { return role >= kFirstPreposition ? role : 0; };
        if (adposition(roles[0]) != adposition(roles[2]) || adposition(roles[1]) != adposition(roles[3])) return 0;
        const bool marked = adposition(roles[0]) != adposition(roles[1]);
        if (!marked && pair_.lexicon.inflect_for_case(pair_.languages()) && same_forms(x) && same_forms(y)) return 0;
        if (marked && adposition(roles[0]) && adposition(roles[1])) return 1;
        if (here.negated && !here.content) return 1;
        const bool nominal = is_participant(x) && is_participant(y);
        if (!has_pivot && !here.content) return nominal && (marked || roles[0] != roles[1]) ? 0.7f : 0;
        return nominal ? 1 : 0;
    }

    // "A is above B" is "B is below A", so those opposites are no conflict either.
    bool converse(Range here, Range there) {
        for (int one = here.first; one < here.last; ++one)
            for (int other = there.first; other < std::min(there.last, there.first + 8); ++other) {
                if (!pair_.lexicon.opposed(pair_.word(kHypothesis, one).sense, pair_.word(kReference, other).sense)) continue;
                pair_.settle(kHypothesis, here), pair_.settle(kReference, there);
                return true;
            }
        return false;
    }

    bool same_forms(const Block& block) const {
        for (int word = block.here.first; word < block.here.last; ++word)
            if (takes_part(kHypothesis, word) && !pair_.kept(kHypothesis, word)) return false;
        return true;
    }

    // A name, a pronoun, or a subject or object on both sides: not an adverb that has moved to the front.
    bool is_participant(const Block& block) const {
        for (int word = block.here.first; word < block.here.last; ++word) {
            const Word& marks = pair_.word(kHypothesis, word);
            if (!takes_part(kHypothesis, word) || !pair_.anchored(kHypothesis, word)) continue;
            if (marks.person || marks.is(Word::kName)) return true;
            const Relation one = relation(kHypothesis, word), other = relation(kReference, there(word));
            if ((is_core(one) || is_core(other)) && std::max(one, other) <= Relation::kNominal) return true;
        }
        return false;
    }

    bool role_changed(const Block& x) const {
        const Relation one = relation(kHypothesis, x.here.first), other = relation(kReference, x.there.first);
        return (one != other && is_core(one) && is_core(other)) || pair_.role_of(kHypothesis, x.here) != pair_.role_of(kReference, x.there);
    }

    // Wherever they stand, two words have exchanged their prepositions or particles, or their relations to one head.
    float changed_labels(const Block& x, const Block& y) const {
        const int a = x.here.first, b = y.here.first, a_there = x.there.first, b_there = y.there.first;
        const int roles[] = {pair_.role_of(kHypothesis, x.here), pair_.role_of(kHypothesis, y.here),
                             pair_.role_of(kReference, x.there), pair_.role_of(kReference, y.there)};
        const bool flipped = relation(kHypothesis, a) != relation(kHypothesis, b) && is_core(relation(kHypothesis, a)) &&
                             is_core(relation(kHypothesis, b)) && relation(kHypothesis, a) == relation(kReference, b_there) &&
                             relation(kHypothesis, b) == relation(kReference, a_there);
        if (roles[0] && roles[1] && roles[0] != roles[1] && roles[0] == roles[3] && roles[1] == roles[2])
            return flipped || (b - a <= 4 && std::abs(b_there - a_there) == b - a) ? 1 : 0;
        const int head = pair_[kHypothesis].traits[a].head;
        if (!flipped || head != pair_[kHypothesis].traits[b].head) return 0;
        if (!pair_.same_head(kHypothesis, a, a_there) || !pair_.same_head(kHypothesis, b, b_there)) return 0;
        if ((roles[0] || roles[1]) && roles[0] == roles[2] && roles[1] == roles[3]) return 0;
        if (pair_.lexicon.inflect_for_case(pair_.languages()) && same_forms(x) && same_forms(y)) return 0;
        // Changing either the voice or the order swaps the roles, and changing both does not.
        const bool reordered = b_there < a_there;
        const Range there = reordered ? Range{b_there, a_there} : Range{a_there, b_there};
        if (there.last - there.first > 16) return 0;
        const bool revoiced = !between(kHypothesis, {a, b}).passives != !between(kReference, there).passives;
        return reordered != revoiced ? 0.8f : 0;
    }

    Pair& pair_;
    std::vector<int32_t>& anchors_;  // the hypothesis's aligned words that can take part
    std::vector<int32_t>& ranks_;    // per word of the reference, how many of their partners it has seen
};

}  // namespace labdep::meaning
