// Matches the numbers of two segments by value. Those that are left over conflict where they share a slot.
#pragma once

#include <cmath>

#include "meaning/pair.hpp"

namespace labdep::meaning {

inline bool near(double one, double other, double tolerance = 1e-12) {
    return std::abs(one - other) <= tolerance * std::max(std::abs(one), std::abs(other));
}

inline bool same_amount(double one, const Unit& one_unit, double other, const Unit& other_unit) {
    if (!one_unit.dimension || !other_unit.dimension) {
        if (near(one, other)) return true;
        if (one_unit.dimension == kShare) return near(one * one_unit.size, other, 1e-6);
        if (other_unit.dimension == kShare) return near(other * other_unit.size, one, 1e-6);
        const double year = std::max(one, other);  // the 1990s and the '90s
        return year >= 1910 && year < 2100 && std::fmod(year, 100) == std::min(one, other) && std::min(one, other) >= 10;
    }
    if (one_unit.dimension != other_unit.dimension) return false;
    if (&one_unit == &other_unit || one_unit.general || other_unit.general) return near(one, other);
    if (!one_unit.size || !other_unit.size) return false;
    const double converted = (one * one_unit.size + one_unit.zero - other_unit.zero) / other_unit.size;
    return near(converted, other, one_unit.system == other_unit.system ? 1e-6 : 0.06);
}

inline bool agree(const Lexicon& lexicon, const Number& one, const Number& other) {
    if ((one.bare && !other.units[0]) || (other.bare && !one.units[0])) return false;
    for (int u = 0; u <= !!one.units[1]; ++u)
        for (int v = 0; v <= !!other.units[1]; ++v)
            for (int i = 0; i < one.readings; ++i)
                for (int j = 0; j < other.readings; ++j)
                    if (same_amount(one.values[i], lexicon.unit(one.units[u]), other.values[j], lexicon.unit(other.units[v])))
                        return true;
    return false;
}

class NumberConflicts {
public:
    explicit NumberConflicts(Pair& pair) : pair_(pair), matches_(pair.findings.scratch) {}

    void find() {
        if (numbers(kHypothesis).empty() || numbers(kReference).empty()) return;
        for (int side : {kHypothesis, kReference}) matches_[side].assign(numbers(side).size(), kUnmatched);
        // Numbers in their own slots pair off first, so that of two equal ones the right one is left over.
        match(kHypothesis, kInSlot, true), match(kReference, kInSlot, true), match(kHypothesis, 0, false);
        find_swaps();
        // An article elsewhere in the segment does not make up for a 1 that has been replaced.
        for (int side : {kHypothesis, kReference}) accuse(side, kInSlot);
        for (int side : {kHypothesis, kReference}) match(side, 0, true);
        for (int side : {kHypothesis, kReference}) accuse(side, 0);
        for (int i = 0; i < count(kHypothesis); ++i)
            if (const int j = matches_[kHypothesis][i]; j >= 0 && wholly_matched(kHypothesis, i) && wholly_matched(kReference, j))
                excuse(numbers(kHypothesis)[i], numbers(kReference)[j]);
    }

private:
    static constexpr int32_t kUnmatched = -1, kAccused = -2;
    static constexpr float kInSlot = 0.6f;
    static constexpr int kMostParts = 4;
    static constexpr int kReach = 48;  // numbers, each way

    const std::vector<Number>& numbers(int side) const { return pair_[side].marks.numbers; }
    int count(int side) const { return static_cast<int>(numbers(side).size()); }

    // The other side's unmatched number that scores highest, and at least `least`.
    template <class Score>
    std::pair<int, float> best(int side, const Number& number, float least, Score score) const {
        const std::vector<Number>& others = numbers(1 - side);
        int middle = 0;
        if (count(1 - side) > kReach) {
            const int place = pair_.across(side, number.words.first);
            const auto before = [&](const Number& other) { return other.words.first < place; };
            middle = static_cast<int>(std::partition_point(others.begin(), others.end(), before) - others.begin());
        }
        int chosen = kUnmatched;
        for (int j = std::max(0, middle - kReach); j < std::min(count(1 - side), middle + kReach) && least < 1; ++j) {
            if (matches_[1 - side][j] != kUnmatched) continue;
            const float value = score(others[j]);
            if (value > least || (value == least && chosen < 0)) least = value, chosen = j;
        }
        return {chosen, least};
    }

    void match(int side, float least_fit, bool with_weak) {
        for (int i = 0; i < count(side); ++i) {
            const Number& number = numbers(side)[i];
            if (matches_[side][i] != kUnmatched || (number.weak && !number.units[0])) continue;
            const int j = best(side, number, least_fit, [&](const Number& other) {
                const bool doubtful = other.weak && !other.units[0];
                if ((doubtful && !with_weak) || !agree(pair_.lexicon, number, other)) return -1.0f;
                return pair_.fit(side, number.words, other.words) * (doubtful ? 0.9f : 1);
            }).first;
            if (j >= 0) matches_[side][i] = j, matches_[1 - side][j] = i;
        }
    }

    void accuse(int side, float least_fit) {
        for (int i = 0; i < count(side); ++i) {
            const Number& number = numbers(side)[i];
            if (matches_[side][i] != kUnmatched || (number.weak && !number.units[0])) continue;
            const auto [j, fit] = best(side, number, least_fit, [&](const Number& other) {
                return comparable(number, other) ? pair_.fit(side, number.words, other.words) : -1;
            });
            if (j < 0) continue;
            const Number& other = numbers(1 - side)[j];
            const bool unrelated = ends_name(side, number) != ends_name(1 - side, other);
            const float weight = unrelated || written_alike(side, number, other) ? 0 : sureness(number, other, fit);
            // The parts of a date share one word, which is accused once.
            if (!weight || pair_.settled(side, number.words.first) || pair_.settled(1 - side, other.words.first)) continue;
            matches_[side][i] = matches_[1 - side][j] = kAccused;
            pair_.report(number.month && other.month ? Category::kName : Category::kNumber, side, number.words, other.words, weight);
        }
    }

    Dimension dimension(const Number& number) const { return pair_.lexicon.unit(number.units[0]).dimension; }

    bool comparable(const Number& one, const Number& other) const {
        if (one.month != other.month) return false;
        if (one.bare != other.bare) return false;
        return !(one.weak && other.weak) || (dimension(one) && dimension(one) == dimension(other));
    }

    // As in COVID-19 and H1N1, where it counts nothing.
    bool ends_name(int side, const Number& number) const {
        const int first = number.words.first, name = first - 1 - (first && pair_[side].words.folded(first - 1) == U"-");
        return name >= 0 && pair_.token(side, name).capitals & 2 && !number.units[0] && !number.spelled &&
               (name < first - 1 || !pair_.token(side, first).after_space);
    }

    // "In 2019,27 states" is "In 2019, 27 states".
    bool is_unspaced_list(int side, const Number& list, const Number& item) const {
        const std::u32string_view joined = pair_[side].words.folded(list.words.first), letters = pair_[1 - side].words.letters;
        const encoder::Token& token = pair_.token(1 - side, item.words.first);
        if (joined.size() <= token.last - token.first || joined.find(U',') == joined.npos) return false;
        return letters.substr(token.first, joined.size()) == joined ||
               (token.last >= joined.size() && letters.substr(token.last - joined.size(), joined.size()) == joined);
    }

    // One side has only joined or parted the same digits, as in 21:19 and 21-19, or the words are the same and only
    // one side's language reads them so.
    bool written_alike(int side, const Number& one, const Number& other) const {
        if (is_unspaced_list(side, one, other) || is_unspaced_list(1 - side, other, one)) return true;
        const int length = std::max(one.words.last - one.words.first, other.words.last - other.words.first);
        for (int i = 0; i < length; ++i) {
            const int here = one.words.first + i, there = other.words.first + i;
            if (!pair_.has(side, here) || !pair_.has(1 - side, there)) return false;
            const bool between_digits = i && i + 1 < length && pair_.at_edge(side, here) && pair_.at_edge(1 - side, there);
            const bool parting = (one.joined || other.joined) && between_digits;
            if (!parting && pair_.token(side, here).hash != pair_.token(1 - side, there).hash) return false;
        }
        return one.joined || other.joined || one.words.last - one.words.first == other.words.last - other.words.first;
    }

    float sureness(const Number& one, const Number& other, float fit) const {
        if (one.weak || other.weak) return 0.8f * ramp(fit, 0.6f, 0.95f);
        const bool same_value = near(one.values[0], other.values[0]);
        const bool other_unit = one.units[0] && other.units[0] && one.units[0] != other.units[0];
        // A sum in another currency may have been converted.
        if (other_unit && !same_value) return 0.5f * ramp(fit, 0.4f, 0.9f);
        if (other_unit && dimension(one) == dimension(other)) return 0.5f + 0.5f * ramp(fit, 0.1f, 0.5f);
        if (one.spelled || other.spelled || other_unit) return ramp(fit, 0.25f, 0.7f);
        return 0.2f + 0.8f * ramp(fit, 0.15f, 0.6f);
    }

    void find_swaps() {
        for (int i = 0; i < count(kHypothesis); ++i)
            for (int k = i + 1; k < std::min(i + 3, count(kHypothesis)); ++k) {
                int32_t &j = matches_[kHypothesis][i], &l = matches_[kHypothesis][k];
                if (j < 0 || l < 0) continue;
                const Number &a = numbers(kHypothesis)[i], &b = numbers(kHypothesis)[k];
                if (a.weak || b.weak || a.month != b.month || agree(pair_.lexicon, a, b)) continue;
                const Range a_there = numbers(kReference)[j].words, b_there = numbers(kReference)[l].words;
                if (!swapped(a.words, b.words, a_there, b_there)) continue;
                const Category category = a.month ? Category::kName : Category::kNumber;
                pair_.report(category, kHypothesis, a.words, b_there, 0.5f);
                pair_.report(category, kHypothesis, b.words, a_there, 0.5f);
                j = l = kAccused;
            }
    }

    // Whether `a` and `b`, which the reference has at `a_there` and `b_there`, have each taken the other's role.
    bool swapped(Range a, Range b, Range a_there, Range b_there) const {
        enum Tie { kOwn = -1, kNeither, kCrossed };
        const auto tie = [&](auto of) {
            const uint64_t one = of(kHypothesis, a), other = of(kHypothesis, b);
            if (one == other) return kNeither;
            if (one == of(kReference, a_there) && other == of(kReference, b_there)) return one && other ? kOwn : kNeither;
            return one && other && one == of(kReference, b_there) && other == of(kReference, a_there) ? kCrossed : kNeither;
        };
        const auto content = [&](int side, int word) {
            return pair_.is_content(side, word) && !pair_.word(side, word).is(Word::kInNumber) ? pair_.hash(side, word) : 0;
        };
        // What is counted decides, then the preposition, then what stands before.
        if (const Tie counted = tie([&](int side, Range words) { return content(side, words.last); })) return counted == kCrossed;
        if (const Tie role = tie([&](int side, Range words) { return static_cast<uint64_t>(pair_.role_of(side, words)); })) return role == kCrossed;
        if (const Tie label = tie([&](int side, Range words) { return content(side, words.first - 1); })) return label == kCrossed;
        if (a_there.first < b_there.first || only_listed(a.last, b.first)) return false;
        return pair_.fit(kHypothesis, a, b_there, true) + pair_.fit(kHypothesis, b, a_there, true) >= 1.75f;
    }

    bool only_listed(int first, int last) const {
        for (int word = first; word < last; ++word)
            if (!pair_.at_edge(kHypothesis, word) && pair_.word(kHypothesis, word).role != kCoordinator) return false;
        return true;
    }

    // The parts of a date share one word, and so do those of an endless list. One that agrees does not excuse the rest.
    bool wholly_matched(int side, int i) const {
        const int word = numbers(side)[i].words.first;
        if (pair_.token(side, word).kind != encoder::Kind::kDigits) return true;
        for (int j = std::max(0, i - kMostParts); j < std::min(count(side), i + kMostParts + 1); ++j)
            if (numbers(side)[j].words.first == word && (matches_[side][j] < 0 || std::abs(j - i) == kMostParts)) return false;
        return true;
    }

    void excuse(const Number& one, const Number& other) {
        if (one.weak && other.weak) return;
        Range words[] = {one.words, other.words};
        // A unit that only one side has is no matter of writing, unless it is "o'clock" or the like.
        if (!one.units[0] != !other.units[0] && !one.month && !other.month) {
            const int side = one.units[0] ? kHypothesis : kReference;
            const Dimension kind = dimension(side == kHypothesis ? one : other);
            Range& with_unit = words[side];
            const bool leads = pair_.token(side, with_unit.first).kind == encoder::Kind::kSign;
            if (kind != kClock && with_unit.last - with_unit.first > 1) leads ? ++with_unit.first : --with_unit.last;
        }
        for (int side : {kHypothesis, kReference}) pair_.excuse(side, words[side]), pair_.settle(side, words[side]);
    }

    Pair& pair_;
    std::vector<int32_t> (&matches_)[2];  // per side and number
};

}  // namespace labdep::meaning
