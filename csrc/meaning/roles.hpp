// Finds two participants that have taken each other's roles: who did what to whom, or from where to where.
//
// The labelled dependencies say so directly, but they come from a small parser. So they count only where the surface
// agrees: the two have changed places around words that stayed, or have exchanged prepositions or particles. A passive
// or a fronted object changes places too, but changes the verb, or takes its marks of case along.
#pragma once

#include "meaning/pair.hpp"
#include "meaning/spelling.hpp"

namespace labdep::meaning {

class Roles {
public:
    explicit Roles(Pair& pair) : pair_(pair), links_(pair.findings.links), ranks_(pair.findings.scratch[kReference]) {}

    void find() {
        links_.clear();
        bool in_order = true;
        for (int here = 0; here < pair_.size(kHypothesis); ++here) {
            const int there = takes_part(kHypothesis, here) ? counterpart(here) : -1;
            if (there < 0) continue;
            in_order &= links_.empty() || links_.back().there < there;
            links_.push_back({here, there});
        }
        if (!in_order) find_changed_places();
        const bool voiced = pair_[kHypothesis].marks.passive || pair_[kReference].marks.passive;
        for (int i = 0; i + 1 < count(); ++i) {
            if (voiced && relation(kHypothesis, links_[i].here) <= Relation::kPatient) find_changed_voice(i);
            if (!role_changed(links_[i])) continue;
            for (int j = i + 1; j < std::min(i + 5, count()); ++j)
                if (!pair_.settled(kHypothesis, links_[i].here) && !pair_.settled(kHypothesis, links_[j].here))
                    report(block(i, i + 1), block(j, j + 1), changed_labels(links_[i], links_[j]));
        }
    }

private:
    using Relation = encoder::Relation;

    static constexpr int kLongest = 8;  // of a participant, and of what stands between two

    // Words that stay together, and their links.
    struct Block {
        Range here, there, links;
    };

    // What stands between two participants.
    struct Between {
        int content = 0, passives = 0;
        bool lists = false, negated = false, copula = false;
    };

    int count() const { return static_cast<int>(links_.size()); }
    Relation relation(int side, int word) const { return pair_[side].traits[word].relation; }
    static bool is_core(Relation relation) { return relation <= Relation::kRecipient; }
    static int length(Range words) { return words.last - words.first; }

    bool takes_part(int side, int word) const {
        const Word& marks = pair_.word(side, word);
        return (marks.is(Word::kContent) | (marks.person != 0)) & !marks.is(Word::kInNumber);
    }

    // The vector of a name or a pronoun says little but its role, so one that changes case is known by its letters or person.
    int counterpart(int here) const {
        const int partner = pair_.partner(kHypothesis, here);
        if (pair_.kept(kHypothesis, here)) return partner;
        const Word& word = pair_.word(kHypothesis, here);
        const bool named = word.is(Word::kName) && pair_.token(kHypothesis, here).capitals;
        if (word.person || named || (pair_.size(kHypothesis) <= kLongest && !pair_.anchored(kHypothesis, here))) {
            const Letters start = pair_[kHypothesis].words.folded(here).substr(0, 3);
            for (int there = std::max(0, partner - kLongest); there < std::min(pair_.size(kReference), partner + kLongest); ++there) {
                if (pair_.kept(kReference, there)) continue;
                if (word.person ? word.person == pair_.word(kReference, there).person
                                : (!named || pair_.token(kReference, there).capitals) && pair_[kReference].words.folded(there).substr(0, 3) == start)
                    return there;
            }
        }
        return pair_.anchored(kHypothesis, here) ? partner : -1;
    }

    Block block(int first, int last) const {
        const Link &from = links_[first], &to = links_[last - 1];
        return {{from.here, to.here + 1}, {from.there, to.there + 1}, {first, last}};
    }

    void report(const Block& x, const Block& y, float weight) {
        if (!weight) return;
        const auto hull = [](Range a, Range b) { return Range{std::min(a.first, b.first), std::max(a.last, b.last)}; };
        const Range here = hull(x.here, y.here), there = hull(x.there, y.there);
        pair_.report(Category::kRoles, kHypothesis, here, there, pair_.trusted(weight, kHypothesis, here, there));
    }

    // Looks for blocks X P Y that the reference has as Y P X, where the pivot P may be empty.
    void find_changed_places() {
        ranks_.assign(pair_.size(kReference), 0);
        for (const Link& link : links_) ranks_[link.there] = 1;
        for (int word = 1; word < pair_.size(kReference); ++word) ranks_[word] += ranks_[word - 1];
        const auto rank = [&](int i) { return ranks_[links_[i].there]; };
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
            if (!pair_.settled(kHypothesis, x.here.first)) report(x, y, changed_places(x, y));
            if (has_pivot) second = third;
        }
    }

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

    float changed_places(const Block& x, const Block& y) {
        const Range pivots[] = {{x.here.last, y.here.first}, {y.there.last, x.there.first}};
        if (std::max({length(x.here), length(y.here), length(pivots[0]), length(pivots[1])}) > kLongest) return 0;
        if (converse(pivots[0], pivots[1]) || std::abs(length(pivots[0]) - length(pivots[1])) > 1) return 0;
        const Between here = between(kHypothesis, pivots[0]), there = between(kReference, pivots[1]);
        if (here.passives != there.passives || here.content != there.content || here.copula != there.copula) return 0;
        const bool contrasts = here.negated && there.negated && !here.content;  // "the red one, not the blue"
        if (!contrasts && (here.lists || there.lists || (here.copula && !here.content))) return 0;
        const int roles[] = {pair_.role_of(kHypothesis, x.here), pair_.role_of(kHypothesis, y.here),
                             pair_.role_of(kReference, y.there), pair_.role_of(kReference, x.there)};  // slot by slot
        if (roles[0] != roles[1] && roles[0] == roles[3] && roles[1] == roles[2]) return 0;
        const auto adposition = [](int role) { return role >= kFirstPreposition ? role : 0; };
        if (adposition(roles[0]) != adposition(roles[2]) || adposition(roles[1]) != adposition(roles[3])) return 0;
        const bool marked = adposition(roles[0]) != adposition(roles[1]);
        if (!marked && pair_.lexicon.inflect_for_case(pair_.languages()) && same_forms(x) && same_forms(y)) return 0;
        if (!marked && (keeps_case(x) || keeps_case(y))) return 0;
        const float alone = pair_.aloneness(kHypothesis, {x.here.first, y.here.last}, {y.there.first, x.there.last});
        float fit = std::min(pair_.fit(kHypothesis, x.here, y.there), pair_.fit(kHypothesis, y.here, x.there));
        // The parser often misreads a bare clause, such as "Dogs chase cats", but then there is little else that it can be.
        const bool bare_clause = alone == 1 && here.content && x.here.first <= 1 && y.there.first <= 1;
        if (bare_clause) fit = std::max(fit, 0.85f);
        if (contrasts || (marked && adposition(roles[0]) && adposition(roles[1]))) return ramp(fit, 0.3f, 0.6f);
        const bool named = is_named(x) && is_named(y);
        // With no verb between them, they may be one name or noun phrase that has been turned round.
        const bool around_auxiliary = named && !marked && length(pivots[0]), by_articles = roles[0] && roles[1] && roles[0] != roles[1];
        if (!here.content && !around_auxiliary && !marked && !((by_articles || named) && flipped(x, y))) return 0;
        if (!may_be_participant(x, bare_clause) || !may_be_participant(y, bare_clause)) return 0;
        if (here.content && !bare_clause && !has_predicate(pivots[0], pivots[1])) return 0;
        return (named && (here.content || !marked)) || flipped(x, y) ? ramp(fit, 0.45f, 0.7f) : 0.8f * ramp(fit, 0.65f, 0.9f);
    }

    // "A is above B" is "B is below A", so those opposites are no conflict either.
    bool converse(Range here, Range there) {
        for (int one = here.first; one < here.last; ++one)
            for (int other = there.first; other < there.last; ++other) {
                if (!pair_.lexicon.opposed(pair_.word(kHypothesis, one).sense, pair_.word(kReference, other).sense)) continue;
                pair_.settle(kHypothesis, here), pair_.settle(kReference, there);
                return true;
            }
        return false;
    }

    template <class Test>
    bool any_link(const Block& block, Test test) const {
        return std::any_of(links_.begin() + block.links.first, links_.begin() + block.links.last, test);
    }

    bool same_forms(const Block& block) const {
        return !any_link(block, [&](Link link) { return pair_.hash(kHypothesis, link.here) != pair_.hash(kReference, link.there); });
    }

    // "Ich sage das" is "Das sage ich": most pronouns show their role by their form.
    bool keeps_case(const Block& block) const {
        const int word = block.here.first, person = pair_.word(kHypothesis, word).person;
        return length(block.here) == 1 && person && !(person & kCaselessPersons) && !pair_.is_unspaced(kHypothesis, word) && same_forms(block);
    }

    bool is_named(const Block& block) const {
        const auto named = [&](int side, int word) { return pair_.word(side, word).person || pair_.word(side, word).is(Word::kName); };
        return length(block.here) <= 3 && any_link(block, [&](Link link) { return named(kHypothesis, link.here) || named(kReference, link.there); });
    }

    // An adverb or an adjective may move freely.
    bool may_be_participant(const Block& block, bool on_either_side) const {
        return any_link(block, [&](Link link) {
            const auto modifies = [](Relation relation) { return relation == Relation::kAdverb || relation == Relation::kAdjective; };
            return modifies(relation(kHypothesis, link.here)) + modifies(relation(kReference, link.there)) <= on_either_side;
        });
    }

    // The words of one long name or compound are often turned round.
    bool has_predicate(Range here, Range there) const {
        for (const auto& [side, words] : {std::pair{kHypothesis, here}, {kReference, there}})
            for (int word = words.first; word < words.last; ++word) {
                const Relation own = relation(side, word);
                if (pair_.is_content(side, word) && !pair_.token(side, word).capitals && own != Relation::kAdjective && own != Relation::kNominal)
                    return true;
            }
        return false;
    }

    // One is the agent and the other the patient, or has some other role, and in the reference it is the other way round.
    bool flipped(Link a, Link b) const {
        const Relation one = relation(kHypothesis, a.here), other = relation(kHypothesis, b.here);
        return one != other && std::max(one, other) <= Relation::kOblique && one == relation(kReference, b.there) && other == relation(kReference, a.there);
    }

    bool flipped(const Block& x, const Block& y) const {
        return any_link(x, [&](Link a) { return any_link(y, [&](Link b) { return flipped(a, b); }); });
    }

    // One side has an agent and then a patient, and the other has the two in the same order around a passive.
    void find_changed_voice(int i) {
        for (int j = i + 1; j < std::min(i + 3, count()) && !pair_.settled(kHypothesis, links_[i].here); ++j) {
            const Range spans[] = {{links_[i].here, links_[j].here}, {links_[i].there, links_[j].there}};
            if (length(spans[1]) <= 0 || std::max(length(spans[0]), length(spans[1])) > kLongest) continue;
            const Between found[] = {between(kHypothesis, spans[0]), between(kReference, spans[1])};
            if (!found[0].passives == !found[1].passives || found[0].lists || found[1].lists) continue;
            const int passive = found[kReference].passives > 0, active = 1 - passive;
            const int agent = spans[active].first, patient = spans[active].last, other = spans[passive].last;
            if (relation(active, agent) != Relation::kAgent || relation(active, patient) != Relation::kPatient) continue;
            const bool marked = found[passive].copula || pair_.is_unspaced(passive, other) || role(passive, other) >= kFirstPreposition;
            if (marked && !found[active].copula && role(active, patient) < kFirstPreposition) report(block(i, i + 1), block(j, j + 1), 0.8f);
        }
    }

    int role(int side, int word) const { return pair_.word(side, word).given_role; }

    bool role_changed(Link link) const {
        const Relation one = relation(kHypothesis, link.here), other = relation(kReference, link.there);
        if ((one != other) & is_core(one) & is_core(other)) return true;
        const int own = role(kHypothesis, link.here);
        if (!own | (own == role(kReference, link.there))) return false;
        bool moved = false;
        for (int offset : {-2, -1, 1}) moved |= pair_.hash(kHypothesis, link.here + offset) != pair_.hash(kReference, link.there + offset);
        return moved;
    }

    // Wherever they stand, two words have exchanged their prepositions or particles, or their relations to one head.
    float changed_labels(Link a, Link b) const {
        const int roles[] = {role(kHypothesis, a.here), role(kHypothesis, b.here), role(kReference, a.there), role(kReference, b.there)};
        if (roles[0] && roles[1] && roles[0] != roles[1] && roles[0] == roles[3] && roles[1] == roles[2])
            return flipped(a, b) || (b.here - a.here <= 4 && std::abs(b.there - a.there) == b.here - a.here) ? 1 : 0;
        if (!flipped(a, b) || !is_core(std::max(relation(kHypothesis, a.here), relation(kHypothesis, b.here)))) return 0;
        if (pair_[kHypothesis].traits[a.here].head != pair_[kHypothesis].traits[b.here].head) return 0;
        if (!pair_.same_head(kHypothesis, a.here, a.there) || !pair_.same_head(kHypothesis, b.here, b.there)) return 0;
        if ((roles[0] || roles[1]) && roles[0] == roles[2] && roles[1] == roles[3]) return 0;
        const bool reordered = b.there < a.there;
        const Range there = reordered ? Range{b.there, a.there} : Range{a.there, b.there};
        if (length(there) > 2 * kLongest) return 0;
        const bool revoiced = !between(kHypothesis, {a.here, b.here}).passives != !between(kReference, there).passives;
        // Where endings show the roles, order does not. Elsewhere changing the voice or the order swaps them, but not both.
        if (!pair_.lexicon.inflect_for_case(pair_.languages())) return reordered != revoiced ? 0.8f : 0;
        const auto reinflected = [&](Link link) { return pair_.hash(kHypothesis, link.here) != pair_.hash(kReference, link.there); };
        return reinflected(a) && reinflected(b) ? 0.6f : 0;
    }

    Pair& pair_;
    std::vector<Link>& links_;     // between the words that can take part, in the hypothesis's order
    std::vector<int32_t>& ranks_;  // per word of the reference, how many links end at or before it
};

}  // namespace labdep::meaning
