// Finds a word that stands in the slot of its opposite, of another name or of another pronoun.
#pragma once

#include "meaning/pair.hpp"
#include "meaning/spelling.hpp"

namespace labdep::meaning {

constexpr float kLeastNameOdds = -1.5f;

class Substitutions {
public:
    explicit Substitutions(Pair& pair) : pair_(pair), affixes_(pair.lexicon, pair.languages()) {}

    void find() {
        for (int here = 0; here < pair_.size(kHypothesis); ++here) {
            const Word& word = pair_.word(kHypothesis, here);
            const bool marked = word.sense || word.named || word.person;
            if (!(marked || word.is(Word::kContent)) || pair_.settled(kHypothesis, here)) continue;
            if (pair_.kept(kHypothesis, here) && (!marked || in_place(here))) continue;
            examine(here);
        }
    }

private:
    static constexpr int kReach = 24;  // how far off a word's own counterpart is looked for

    // How two words differ, and the fits between which that goes from doubtful to sure.
    struct Difference {
        Category category;
        float weight = 0, low = 0, high = 1;
    };

    bool in_place(int here) const {
        const int there = pair_.partner(kHypothesis, here);
        return pair_.word(kHypothesis, here).sense == pair_.word(kReference, there).sense &&
               pair_.hash(kHypothesis, here - 1) == pair_.hash(kReference, there - 1) &&
               pair_.hash(kHypothesis, here + 1) == pair_.hash(kReference, there + 1);
    }

    // The slot is looked for at the word's partner, and beside the partners of its neighbours.
    void examine(int here) {
        const Range words = pair_.phrase(kHypothesis, here);
        const int after = here ? pair_.partner(kHypothesis, here - 1) + 1 : 0;
        const int before = (pair_.has(kHypothesis, words.last) ? pair_.partner(kHypothesis, words.last) : pair_.size(kReference)) - 1;
        const int places[] = {pair_.partner(kHypothesis, here), after, before, after + 1, before - 1};
        int chosen = -1;
        Difference worst{};
        const Word& word = pair_.word(kHypothesis, here);
        // A word that is known by its letters alone has an opposite only in one that is spelt much like it.
        const bool plain = !(word.sense | word.named | word.person) && !word.is(Word::kName);
        for (const int *place = places, *end = plain ? places + 3 : std::end(places); place != end; ++place) {
            const int there = *place;
            if (!pair_.has(kReference, there) || std::find(places, place, there) != place || pair_.settled(kReference, there)) continue;
            if (word.named && word.named == pair_.word(kReference, there).named && !pair_.kept(kHypothesis, here)) return excuse(here, there);
            Difference difference = differ(here, there);
            if (!difference.weight) continue;
            difference.weight *= sureness(difference, here, there);
            if (difference.weight > worst.weight) worst = difference, chosen = there;
        }
        if (chosen < 0 || (worst.category == Category::kOpposite && negation_makes_up(here, chosen))) return;
        const Range others = pair_.phrase(kReference, chosen);
        // A name has many renderings, and a pronoun follows the gender and number of a noun that was freely chosen.
        const float care = worst.category == Category::kOpposite ? 1 : std::max(0.3f, ramp(pair_.unlike_besides(words, others), 12, 1));
        pair_.report(worst.category, kHypothesis, words, others, care * pair_.trusted(worst.weight, kHypothesis, words, others));
    }

    // "USA" is "United States", but another ending on the same word is a difference of form.
    void excuse(int here, int there) {
        const Letters one = pair_.letters(kHypothesis, here), other = pair_.letters(kReference, there);
        if (one[0] == other[0] && one.size() + 2 >= other.size() && other.size() + 2 >= one.size()) return;
        pair_.excuse(kHypothesis, pair_.phrase(kHypothesis, here)), pair_.excuse(kReference, pair_.phrase(kReference, there));
    }

    Difference differ(int here, int there) const {
        const Word &one = pair_.word(kHypothesis, here), &other = pair_.word(kReference, there);
        const int flags = one.flags | other.flags;
        const bool same = pair_.token(kHypothesis, here).hash == pair_.token(kReference, there).hash;
        if (same && one.length == 1 && other.length == 1) return {};
        if (one.person && other.person) {
            if (one.person & other.person) return {};
            return {Category::kPerson, flags & Word::kWeakPerson ? 0.4f : 1, 0.5f, 0.95f};
        }
        if (one.named && other.named) {
            // A capital or a language can stand for its country.
            const bool rivals = one.named != other.named && one.named >> kNamedKindShift == other.named >> kNamedKindShift;
            return rivals ? Difference{Category::kName, 1, 0.25f, 0.7f} : Difference{};
        }
        const int kinship = pair_.lexicon.kinship(one.sense, other.sense);
        if (kinship < 0) {
            const bool weak = flags & Word::kWeakSense;
            return weak ? Difference{Category::kOpposite, 0.9f, 0.7f, 1} : Difference{Category::kOpposite, 1, 0.35f, 0.8f};
        }
        if (same || kinship > 0 || !(one.flags & other.flags & Word::kContent)) return {};
        if (one.flags & other.flags & Word::kName) {
            if (one_name(pair_.letters(kHypothesis, here), pair_.letters(kReference, there))) return {};
            const float odds = ramp((name_odds(kHypothesis, here) + name_odds(kReference, there)) / 2, -0.75f, 1.25f);
            return {Category::kName, odds * fixedness(kHypothesis, here) * fixedness(kReference, there), 0.45f, 0.9f};
        }
        const bool opposed = affixes_.oppose(pair_[kHypothesis].words.folded(here), pair_[kReference].words.folded(there));
        return opposed && !only_parted(kHypothesis, here, there) && !only_parted(kReference, there, here) ? Difference{Category::kOpposite, 1, 0.3f, 0.75f} : Difference{};
    }

    // "anti-hormone" is "antihormone".
    bool only_parted(int side, int here, int there) const {
        const int before = here - 1 - pair_.at_edge(side, here - 1);
        if (before < 0) return false;
        const Letters prefix = pair_[side].words.folded(before), whole = pair_[1 - side].words.folded(there);
        return whole.substr(0, prefix.size()) == prefix && whole.substr(prefix.size()) == pair_[side].words.folded(here);
    }

    float name_odds(int side, int first) const {
        float odds = pair_.word(side, first).named ? 2 : kLeastNameOdds;
        for (int word = first; word < pair_.phrase(side, first).last; ++word) odds = std::max(odds, pair_[side].traits[word].name);
        return std::min(odds, 3.0f);
    }

    // Translators abbreviate as they like, and the words of a long name are mostly plain ones, which have synonyms.
    float fixedness(int side, int word) const {
        if (pair_.word(side, word).named) return 1;
        // A verb that opens a sentence has a capital too.
        if (pair_.token(side, word).opens_sentence && pair_[side].traits[word].relation == encoder::Relation::kRoot && pair_.size(side) > 3) return 0;
        const auto capitalised = [&](int at) { return pair_.has(side, at) && pair_.token(side, at).capitals == 1 && !pair_.token(side, at).opens_sentence; };
        const bool before = capitalised(word - 1), after = capitalised(word + 1);
        const bool long_name = (before && (after || capitalised(word - 2))) || (after && capitalised(word + 2));
        const bool acronym = pair_.token(side, word).capitals & 2;
        const bool in_compound = word && pair_[side].words.folded(word - 1) == U"-" && !pair_.token(side, word).after_space;
        return acronym ? 0.2f : in_compound || long_name ? 0.5f : 1;
    }

    // Where either word has a counterpart of its own, the two may only have changed places, as in a list.
    float sureness(const Difference& difference, int here, int there) const {
        const Range words = pair_.phrase(kHypothesis, here), others = pair_.phrase(kReference, there);
        float fit = pair_.fit(kHypothesis, words, others);
        // Where hardly another word differs, two that were both replaced can only stand for each other.
        if (!pair_.kept(kHypothesis, here) && !pair_.kept(kReference, there))
            fit = std::max(fit, pair_.aloneness(kHypothesis, words, others));
        if (fit <= difference.low) return 0;
        if (!has_counterpart(kHypothesis, here, there) && !has_counterpart(kReference, there, here))
            return ramp(fit, difference.low, difference.high);
        return ramp(pair_.fit(kHypothesis, words, others, true), 0.9f, 1);
    }

    bool says_the_same(int side, int here, int there) const {
        if (pair_.token(side, here).hash == pair_.token(1 - side, there).hash) return true;
        const Word &one = pair_.word(side, here), &other = pair_.word(1 - side, there);
        if (one.person || one.named) return one.person & other.person || (one.named && one.named == other.named);
        if (one.flags & other.flags & Word::kName)
            return one_name(pair_.letters(side, here), pair_.letters(1 - side, there));
        return pair_.lexicon.alike(one.sense, other.sense);
    }

    // Near `slot`, the other side says the same with a word that no other word of this side accounts for.
    bool has_counterpart(int side, int here, int slot) const {
        for (int there = std::max(0, slot - kReach); there < std::min(pair_.size(1 - side), slot + kReach); ++there) {
            if (there == slot || !says_the_same(side, here, there)) continue;
            const int rival = pair_.partner(1 - side, there);
            if (rival == here || !pair_.alignment.mutual(1 - side, there) || !says_the_same(side, rival, there)) return true;
        }
        return false;
    }

    // "not easy" is "hard": just one of two opposites is negated, so neither they nor the negation are at fault.
    bool negation_makes_up(int here, int there) {
        const Range words[] = {pair_.phrase(kHypothesis, here), pair_.phrase(kReference, there)};
        const int negations[] = {negation_near(kHypothesis, words[0], words[1]), negation_near(kReference, words[1], words[0])};
        if ((negations[0] < 0) == (negations[1] < 0)) return false;
        const int side = negations[0] < 0;
        pair_.settle(side, {negations[side], negations[side] + 1});
        return true;
    }

    // The "nobody" of "nobody did not come", which is how some languages say that nobody came.
    bool spreads_negation(int side, int word) const {
        if (!pair_.word(side, word).is(Word::kNegation | Word::kWeakNegation) || pair_.is_unspaced(side, word)) return false;
        return pair_.lexicon.has_concord(pair_[side].marks.languages) && !(word && pair_.word(side, word - 1).is(Word::kNegation));
    }

    // One that the other side does not have by its own word. A weak one, as in "little known", has to be next to it.
    int negation_near(int side, Range words, Range others) const {
        if (spreads_negation(side, words.first)) return -1;
        const int hyphen[] = {pair_.at_edge(side, words.first - 1), pair_.at_edge(side, words.last)};
        for (int at : {words.first - 1, words.last, words.first - 2, words.last + 1, words.first - 3, words.first - 4}) {
            if (!pair_.has(side, at)) continue;
            const bool next = at >= words.first - 1 - hyphen[0] && at <= words.last + hyphen[1];
            if (!pair_.word(side, at).is(Word::kNegation | (next ? Word::kWeakNegation : 0))) continue;
            if (!pair_.kept(side, at) || std::abs(pair_.partner(side, at) - others.first) > (next ? 2 : 5)) return at;
        }
        return -1;
    }

    Pair& pair_;
    const Affixes affixes_;
};

}  // namespace labdep::meaning
