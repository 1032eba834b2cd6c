// Reads numbers by value, in digits or words, with their signs and units. One grammar serves every language.
//
// A time of day is read as hours and hundredths, so that 15:30, 15.30 and 3:30 pm share a reading. A date is read as
// separate numbers, of which a month's name is one.
#pragma once

#include <cmath>

#include "encoder/analysis.hpp"
#include "meaning/terms.hpp"

namespace labdep::meaning {

// Adds numerals up and multiplies them by scales: two hundred and five thousand, 三千五百万, 2.5 million.
class Sum {
public:
    bool empty() const { return !size_; }
    double last_scale() const { return size_ ? parts_[size_ - 1].scale : 0; }
    double last_value() const { return parts_[size_ - 1].value; }

    double total() const {
        double total = 0;
        for (int i = 0; i < size_; ++i) total += parts_[i].value;
        return total;
    }

    // A numeral has to fit in the zeros that the one before it leaves.
    bool add(double value) {
        if (size_ == kParts || (size_ && (!value || value >= room()))) return false;
        parts_[size_++] = {value, 0};
        return true;
    }

    bool multiply(double scale) {
        int kept = size_;
        double count = 0;
        while (kept && (kept == size_ ? parts_[kept - 1].scale < scale : parts_[kept - 1].value < scale))
            count += parts_[--kept].value;
        const double value = (kept == size_ ? 1 : count) * scale;
        if (kept == kParts || (kept && value >= std::max(parts_[kept - 1].scale, 1.0))) return false;
        parts_[kept] = {value, scale}, size_ = kept + 1;
        return true;
    }

private:
    static constexpr int kParts = 12;

    double room() const {
        const auto [value, scale] = parts_[size_ - 1];
        if (scale) return scale;
        double room = 1;
        while (value && room < 1e15 && std::fmod(value, room * 10) == 0) room *= 10;
        return room;
    }

    struct {
        double value, scale;
    } parts_[kParts];
    int size_ = 0;
};

class NumberReader {
public:
    NumberReader(const Lexicon& lexicon, const std::vector<Term>& terms, encoder::Analysis& segment)
        : lexicon_(lexicon), terms_(terms), words_(segment.words), marks_(segment.marks), size_(static_cast<int>(terms.size())) {}

    void read() {
        for (int at = 0; at < size_;) {
            const Term& term = terms_[at];
            if (term.month) add_month(term);
            const bool precedes = term.parts & (kPrecedes | kHalfTo) && follows(at + 1) && terms_[at + 1].counts();
            if (!precedes && (term.counts() || (term.scale && !term.weak_scale))) {
                free_ = at = read_number(at);
                continue;
            }
            if (term.units[0] && !term.weak_unit && !precedes) add_bare_unit(term);
            ++at;
        }
    }

private:
    bool follows(int at) const { return at > 0 && at < size_ && terms_[at - 1].to == terms_[at].from; }
    bool follows_as(int at, int parts) const { return follows(at) && terms_[at].parts & parts; }
    bool precedes_as(int at, int parts) const { return at >= free_ && follows(at + 1) && terms_[at].parts & parts; }
    bool after_space(int at) const { return words_.tokens[terms_[at].words.first].after_space; }
    bool unspaced(int at) const { return words_.tokens[terms_[at].words.first].kind == encoder::Kind::kUnspaced; }
    std::u32string_view letters(int at) const { return {words_.letters.data() + terms_[at].from, terms_[at].to - terms_[at].from}; }
    bool digits_follow(int at, size_t count) const { return follows(at) && terms_[at].digits && letters(at).size() == count; }
    bool is_clock(const uint16_t* units) const {
        return lexicon_.unit(units[0]).dimension == kClock || lexicon_.unit(units[1]).dimension == kClock;
    }

    void add_month(const Term& term) {
        Number number{term.words};
        // "may" and "march" are months where they have a capital.
        number.weak = term.weak_month && !words_.tokens[term.words.first].capitals;
        number.month = number.spelled = true;
        number.allow(term.month);
        add(number);
    }

    void add_bare_unit(const Term& term) {
        Number number{term.words, {1}, {term.units[0], term.units[1]}, 1};
        number.weak = number.bare = number.spelled = true;
        add(number);
    }

    void add(const Number& number) {
        if (marks_.numbers.empty()) marks_.numbers.reserve(4);
        marks_.numbers.push_back(number);
        if (number.weak) return;
        for (int word = number.words.first; word < number.words.last; ++word) marks_.words[word].flags |= Word::kInNumber;
    }

    // Returns the term after the number.
    int read_number(int first) {
        Number number{terms_[first].words};
        number.spelled = !terms_[first].digits;
        int end = first;
        Digits head = terms_[first].counts() ? read_head(end, number) : Digits{{-1}, 1};
        if (!head.readings) return add_parts(first), first + 1;
        const int head_end = end;
        for (int i = 0; i < head.readings; ++i) end = read_sum(head.values[i], head_end, first, number);
        number.weak = end == first + 1 && (terms_[first].weak_numeral || !terms_[first].counts());
        // "las cinco y media" is a time.
        if (number.spelled && number.values[0] < 13 && std::fmod(number.values[0], 1) == 0.5) number.allow(number.values[0] - 0.2);
        end = read_minutes(end, number);
        share_scale(end, number);
        first = read_before(first, number);
        end = read_after(end, number);
        if (!number.units[0]) share_unit(end, number);
        else if (terms_[first].scale && !terms_[first].weak_scale) number.weak = false;  // 十元 is surely ten
        if (is_clock(number.units) || number.joined) allow_afternoon(number);
        number.words = {terms_[first].words.first, terms_[end - 1].words.last};
        add(number);
        return end;
    }

    void add_parts(int at) {
        const std::u32string_view text = letters(at);
        const char32_t separator = text.find(U',') != text.npos ? U',' : U'.';  // "51.5,56.5" is two numbers
        for (size_t start = 0, end; start < text.size(); start = end + 1) {
            end = std::min(text.find(separator, start), text.size());
            const Digits part = read_digits(text.substr(start, end - start));
            Number number{terms_[at].words};
            for (int i = 0; i < part.readings; ++i) number.allow(part.values[i]);
            if (number.readings) add(number);
        }
    }

    // What comes before any scale: 1 000 000, 1'000.5, or 二〇二四 digit by digit.
    Digits read_head(int& at, Number& number) const {
        const int first = at++;
        if (!terms_[first].digits) {
            int end = first;
            double value = 0;
            for (; is_single_digit(end) && unspaced(end) && (end == first || follows(end)); ++end) value = value * 10 + terms_[end].numeral;
            if (end - first < 3) return {{terms_[first].numeral}, 1};
            at = end;
            return {{value}, 1};
        }
        Digits head = read_digits(letters(first));
        if (head.plain && follows_as(at, kDot) && after_space(at) == (follows(at + 1) && after_space(at + 1)) && follows(at + 1) && terms_[at + 1].digits) {
            head.values[0] += read_digits(letters(at + 1)).values[0] / std::pow(10, letters(at + 1).size());
            at += 2, number.joined = true;
            return head;
        }
        if (!head.plain || letters(first).size() > 3 || letters(first)[0] == U'0') return head;
        for (bool more = true; more;) {
            // The splitter leaves a full-width comma apart.
            const int next = at + (follows_as(at, kApostrophe | kComma) && follows(at + 1) && !after_space(at) && !after_space(at + 1));
            if (!follows(next) || !terms_[next].digits) break;
            const std::u32string_view group = letters(next);
            const size_t point = std::min(group.find_first_of(U".,"), group.size());
            const Digits rest = read_digits(group);
            if (point != 3 || !rest.readings) break;
            head.values[0] = head.values[0] * 1000 + rest.values[rest.readings - 1];
            at = next + 1, more = rest.plain, number.joined = true;
        }
        return head;
    }

    bool is_single_digit(int at) const { return at < size_ && terms_[at].numeral >= 0 && terms_[at].numeral < 10; }

    // Adds the readings of `head`, or of nothing if it is negative, with the terms from `at` on.
    int read_sum(double head, int at, int first, Number& number) const {
        Sum sum, before_joiner;
        if (head >= 0) sum.add(head);
        int end = at, joiner_end = 0;
        for (double outer = 0; at == first || follows(at); end = ++at) {
            if (!terms_[at].scale && terms_[at].parts & kPoint && read_decimals(at, sum)) continue;
            // "twenty-one", "a hundred and one", "half a million"
            const Term& link = terms_[at];
            const bool joins = link.parts & kJoiner  ? sum.total() >= 20
                               : link.parts & kComma ? number.spelled && sum.last_scale() >= 1000 && !unspaced(first)
                                                     : link.parts & kDash && number.spelled;
            if (follows(at + 1) && (joins || (link.weak_numeral && sum.total() < 1 && terms_[at + 1].scale))) {
                before_joiner = sum, joiner_end = at++;
            }
            const Term& term = terms_[at];
            if (term.scale) {
                if (term.weak_scale) number.allow(sum.total());
                // "5 m" is metres, or millions of something else.
                if (term.weak_scale && term.units[0] && !(follows(at + 1) && terms_[at + 1].units[0]) && !precedes_as(first - 1, kPrecedes))
                    return number.allow(sum.total() * term.scale), end;
                if (sum.multiply(term.scale)) continue;
                // In "one hundred and two hundred" the second number started at the joiner.
                if (joiner_end) sum = before_joiner, end = joiner_end;
                break;
            }
            outer = sum.last_scale();
            const bool continues = term.digits ? outer && (unspaced(at - 1) || !after_space(at)) : number.spelled || outer;
            if (!term.counts() || !continues || (term.weak_numeral && !number.spelled)) break;
            if (!sum.add(term.digits ? read_digits(letters(at)).values[0] : term.numeral)) break;
            // 一万五 is fifteen thousand.
            if (outer >= 100 && unspaced(at) && is_single_digit(at) && !(follows(at + 1) && terms_[at + 1].scale))
                number.allow(sum.total() + term.numeral * (outer / 10 - 1));
            // In 一万一千米 the thousand is counted, and no part of "kilometres".
            if (outer > 1000 && follows(at + 1) && terms_[at + 1].units[0] && letters(at + 1)[0] == U'千')
                number.allow((sum.total() - term.numeral) / 1000 + term.numeral);
        }
        number.allow(sum.total());
        return std::max(end, first + 1);
    }

    // "point two five": leaves `at` on the last digit.
    bool read_decimals(int& at, Sum& sum) const {
        int end = at + 1;
        double value = 0, divisor = 1;
        for (; follows(end) && is_single_digit(end); ++end) value = value * 10 + terms_[end].numeral, divisor *= 10;
        if (end == at + 1 || (follows(end) && terms_[end].scale == 10)) return false;
        const double whole = sum.total();
        sum = {}, sum.add(whole + value / divisor);
        at = end - 1;
        return true;
    }

    // 15:30, 15h30, 15 Uhr 30, 3点半
    int read_minutes(int at, Number& number) const {
        const double hour = number.values[0];
        if (hour > 24 || hour != std::floor(hour) || !follows(at)) return at;
        const bool worded = is_clock(terms_[at].units);
        if (!worded && !(terms_[at].parts & kColon)) return at;
        int end = at + 2;
        Number minutes;
        if (digits_follow(at + 1, 2)) minutes.allow(read_digits(letters(at + 1)).values[0]);
        else if (!worded || !follows(at + 1) || !unspaced(at + 1)) return at;
        else if (terms_[at + 1].numeral == 0.5) minutes.allow(30);
        else if (terms_[at + 1].counts() || terms_[at + 1].scale) end = read_sum(-1, at + 1, at + 1, minutes);
        if (!minutes.readings || minutes.values[0] >= 60) return at;
        number.values[0] += minutes.values[0] / 100, number.joined = true, number.weak = false;
        if (worded && follows(end) && unspaced(end) && terms_[end].units[0]) return end + 1;
        return end;
    }

    // In "3 to 5 million" the 3 may be millions too.
    void share_scale(int at, Number& number) const {
        if (!follows_as(at, kDash | kUpTo | kJoiner)) return;
        at += 1 + follows_as(at + 1, kPrecedes);
        if (!follows(at) || !terms_[at].counts() || !follows(at + 1) || !terms_[at + 1].scale) return;
        for (int i = number.readings; i--;) number.allow(number.values[i] * terms_[at + 1].scale);
    }

    // In "2 to 3 inches" the 2 is inches too, and may have been converted.
    void share_unit(int at, Number& number) const {
        if (!follows_as(at, kDash | kUpTo) || !follows(at + 1) || !terms_[at + 1].counts() || !follows(at + 2)) return;
        const uint16_t* units = terms_[at + 2].units;
        if (const Dimension dimension = lexicon_.unit(units[0]).dimension; dimension >= kLength && dimension != kTime)
            std::copy_n(units, 2, number.units);
    }

    // Returns the number's new first term.
    int read_before(int first, Number& number) const {
        const auto take_sign = [&] {
            if (precedes_as(first - 1, kMinus | kDash) && read_sign(first - 1, number)) --first;
        };
        take_sign();
        if (precedes_as(first - 1, kHalfPast | kHalfTo) && number.values[0] <= 12 && !number.weak) {
            number.values[0] += terms_[--first].parts & kHalfPast ? 0.3 : -0.7;
            number.joined = true;
        }
        if (precedes_as(first - 1, kPrecedes)) {
            std::copy_n(terms_[--first].units, 2, number.units);
            number.weak = false;
            take_sign();
        }
        return first;
    }

    bool read_sign(int at, Number& number) const {
        const bool dash = terms_[at].parts & kDash;
        const int word = terms_[at].words.first;
        if (dash && number.spelled) return false;
        const bool after_number = word && marks_.words[word - 1].is(Word::kInNumber);
        if (dash && after_number && after_space(at) == after_space(at + 1)) return false;
        // Spaces come and go around a dash, as in "COVID -19" and in tokenised text, so it is a sure sign in one shape only.
        const bool parted = !word || after_space(at) || words_.tokens[word - 1].kind != encoder::Kind::kLetters;
        const bool doubtful = dash ? after_number || !parted || after_space(at + 1) : letters(at).size() == 1 && number.spelled;
        for (int i = number.readings; i--;) doubtful ? number.allow(-number.values[i]) : void(number.values[i] *= -1);
        return !doubtful;
    }

    // Returns the term after the number's ending and unit.
    int read_after(int end, Number& number) const {
        if (follows_as(end, kSuffix) && !after_space(end)) return end + 1;
        const int at = end + (follows_as(end, kDash | kLinker) && follows(end + 1));
        if (!follows(at) || !terms_[at].units[0]) return end;
        const Term& unit = terms_[at];
        if (unit.weak_unit && number.weak) return end;
        if (unit.parts & kPrecedes && follows(at + 1) && terms_[at + 1].digits && !after_space(at + 1)) return end;
        if (!number.units[0]) std::copy_n(unit.units, 2, number.units);
        else if (lexicon_.unit(number.units[0]).dimension != lexicon_.unit(unit.units[0]).dimension) return end;
        // "a year and a half"
        if (!follows(at + 1) || terms_[at + 1].numeral != 0.5 || terms_[at + 1].weak_numeral) return at + 1;
        number.values[0] += is_clock(number.units) ? 0.3 : 0.5, number.weak = false;
        return at + 2;
    }

    // Unless it says that it is morning, an hour may be of the afternoon.
    void allow_afternoon(Number& number) const {
        const Unit& unit = lexicon_.unit(number.units[0]);
        const bool morning = unit.dimension == kClock && !unit.general && !unit.zero;
        const double time = number.values[0];
        if (morning ? time >= 12 : time < 12) number.allow(morning ? time - 12 : time + 12);
    }

    const Lexicon& lexicon_;
    const std::vector<Term>& terms_;
    const encoder::Words& words_;
    Marks& marks_;
    const int size_;
    int free_ = 0;  // the first term that no number has taken
};

}  // namespace labdep::meaning
