// From the faults of words to errors that a reader can act on.
//
// Conflicts claim their words first. Then each run of costly words in the hypothesis is an error, which takes the
// words that the reference has in the same place. Costly words of the reference that are left over do the same.
// A run with nothing in its place is an addition or an omission only if its side has more to say thereabouts: most
// such runs are parts of a rewording.
#include <algorithm>
#include <numeric>

#include "faults/comparison.hpp"

namespace labdep::faults {

namespace {

using encoder::kCosts;

constexpr float kNeighbourShare = 0.15f;  // raters mark phrases, so a word's neighbours count towards marking it
constexpr float kLeastConflict = 0.1f, kLeastMajorConflict = 0.5f;
constexpr float kLeastCounterpart = 0.5f;  // the cosine at which a word stands for another
constexpr int kLongerCounterpart = 3;      // how many more words the other side may have in an error's place
constexpr int kSurroundings = 12;          // words on each hand, within which a rewording may have moved things
constexpr float kLeastSurplus = 0.6f;      // of a run's letters
constexpr float kMajorRun = 3;             // times the cost of a major word, at which a whole run is major
constexpr float kLeastForeignShare = 0.25f;
constexpr int kLongestKatakanaWord = 12, kLongestHanWord = 4;  // letters; a longer stretch is several words

bool is_katakana(char32_t letter) { return (U'ァ' <= letter && letter <= U'ヺ') || letter == U'ー'; }
bool is_han(char32_t letter) { return 0x3400 <= letter && letter <= 0x9fff; }

class ErrorFinder {
public:
    ErrorFinder(const Comparison& comparison, const Judge& judge, std::vector<Error>& errors)
        : comparison_(comparison), alignment_(comparison.alignment), judge_(judge), errors_(errors) {
        for (int side : {kHypothesis, kReference}) {
            std::vector<Word>& words = words_[side];
            words.resize(size(side) + 1);
            for (int word = 0; word < size(side); ++word) {
                const Faults& faults = comparison.faults[side][word];
                const int count = side == kHypothesis ? kCosts : kCosts - 1;
                Word& own = words[word];
                own.damage = std::inner_product(&faults[0], &faults[0] + count, judge.weights + side * kCosts, 0.0f);
                own.paired = alignment_.mutual(side, word) && alignment_.likeness[side][word] >= kLeastCounterpart;
                own.unchanged = comparison.findings.excused[side][word] ||
                                (own.paired && token(side, word).hash == token(1 - side, partner(side, word)).hash && faults[kCase] == 0);
                words[word + 1].loose_before = own.loose_before + (own.paired || own.unchanged ? 0 : letters(side, {word, word + 1}));
                total_ += own.damage * comparison.word_unit;
            }
        }
        for (const Conflict& conflict : comparison.findings.conflicts) total_ += loss_of(conflict);
    }

    void find() {
        const size_t before = errors_.size();
        for (const Conflict& conflict : comparison_.findings.conflicts)
            if (conflict.weight >= kLeastConflict)
                add(conflict.category, conflict.weight >= kLeastMajorConflict, whole_words(kHypothesis, conflict.words[0]),
                    whole_words(kReference, conflict.words[1]), loss_of(conflict));
        for_each_run(kHypothesis, [&](Range run, float worst) { add_wording(run, counterpart(kHypothesis, run), worst); });
        for_each_run(kReference, [&](Range run, float worst) { add_missing(run, worst); });
        std::stable_sort(errors_.begin() + before, errors_.end(), [](const Error& a, const Error& b) { return a.share > b.share; });
    }

private:
    struct Word {
        float damage = 0, mark = 0;
        int32_t loose_before = 0;  // the letters, up to here, of words that stand for none on the other side
        bool paired = false, unchanged = false, taken = false;
    };

    int size(int side) const { return comparison_.sides[side]->size(); }
    int partner(int side, int word) const { return alignment_.partners[side][word]; }
    const encoder::Token& token(int side, int word) const { return comparison_.sides[side]->words.tokens[word]; }
    bool is_sign(int side, int word) const { return token(side, word).kind == encoder::Kind::kSign; }
    bool is_unspaced(int side, int word) const { return token(side, word).kind == encoder::Kind::kUnspaced; }
    static int length(Range range) { return range.last - range.first; }

    int letters(int side, Range range) const {
        int count = 0;
        for (int word = range.first; word < range.last; ++word)
            if (!is_sign(side, word)) count += token(side, word).last - token(side, word).first;
        return count;
    }

    template <class Test>
    static bool all_of(Range range, Test test) {
        for (int word = range.first; word < range.last; ++word)
            if (!test(word)) return false;
        return true;
    }

    float loss_of(const Conflict& conflict) const {
        return judge_.weights[kFirstConflict + static_cast<int>(conflict.category)] * conflict.weight * comparison_.conflict_unit;
    }

    // Two aligned words are one fault, which is laid to the hypothesis.
    float blame(int side, int word) const {
        if (word < 0 || word >= size(side) || words_[side][word].taken) return 0;
        const float own = words_[side][word].damage;
        if (!alignment_.mutual(side, word)) return own;
        return side == kHypothesis ? own + words_[kReference][partner(side, word)].damage : 0;
    }

    // How strongly a word is marked, or 0.
    float mark(int side, int word) const {
        const float own = blame(side, word), least = side == kHypothesis ? judge_.least_error : judge_.least_omission;
        const float smoothed = (1 - 2 * kNeighbourShare) * own + kNeighbourShare * (blame(side, word - 1) + blame(side, word + 1));
        const bool recased = side == kHypothesis && own > 0 && comparison_.faults[side][word][kCase] > 0;
        return recased || (smoothed >= least && own >= least / 2) ? smoothed : 0;
    }

    // Whether a word is the same on both sides, and beside the same neighbour. It only shares in the faults around it.
    bool stands(int side, int word) const {
        if (!words_[side][word].unchanged) return false;
        const auto follows = [&](int step) {
            const int own = word + step, other = partner(side, word) + step;
            const bool own_ends = own < 0 || own == size(side), other_ends = other < 0 || other == size(1 - side);
            return own_ends || other_ends ? own_ends && other_ends : partner(side, own) == other;
        };
        return is_sign(side, word) || comparison_.findings.excused[side][word] || follows(-1) || follows(1);
    }

    template <class Visit>
    void for_each_run(int side, Visit visit) {
        std::vector<Word>& words = words_[side];
        for (int word = 0; word < size(side); ++word) words[word].mark = mark(side, word);
        const auto is_marked = [&](int word) { return words[word].mark > 0 && !words[word].taken; };
        // Without spaces, a word between two marked ones is often only a part of one of them.
        const auto is_bridge = [&](int word) {
            return word < size(side) && is_unspaced(side, word) && !words[word].taken && is_marked(word + 1);
        };
        for (int next = 0; next < size(side); ++next) {
            if (!is_marked(next)) continue;
            Range run{next, next};
            float worst = 0;
            for (; is_marked(next) || is_bridge(next); ++next) worst = std::max(worst, words[next].mark);
            run.last = next;
            while (!run.empty() && stands(side, run.first)) ++run.first;
            while (!run.empty() && stands(side, run.last - 1)) --run.last;
            if (length(run) > 1 || (!run.empty() && !words[run.first].unchanged)) visit(whole_words(side, run), worst);
        }
    }

    // The splitter's pieces of Japanese are often parts of words, which end where the script changes.
    Range whole_words(int side, Range range) const {
        if (range.empty()) return range;
        const encoder::Words& text = comparison_.sides[side]->words;
        const auto is_inside_word = [&](int word) {
            if (word == 0 || word == size(side) || token(side, word).after_space || !is_unspaced(side, word)) return false;
            const int edge = token(side, word).first, count = static_cast<int>(text.letters.size());
            const bool katakana = is_katakana(text.letters[edge]);
            const auto in_script = katakana ? is_katakana : is_han;
            const int longest = katakana ? kLongestKatakanaWord : kLongestHanWord;
            int first = edge, last = edge;
            while (first > 0 && edge - first <= longest && in_script(text.letters[first - 1])) --first;
            while (last < count && last - edge <= longest && in_script(text.letters[last])) ++last;
            return first < edge && edge < last && last - first <= longest;
        };
        while (is_inside_word(range.first) && !words_[side][range.first - 1].taken) --range.first;
        while (is_inside_word(range.last) && !words_[side][range.last].taken) ++range.last;
        return range;
    }

    // Where the other side goes on after the word before the run, or where it takes up the word after it; or -1.
    int place_after(int side, int word) const { return word < 0 ? 0 : words_[side][word].paired ? partner(side, word) + 1 : -1; }
    int place_before(int side, int word) const {
        return word == size(side) ? size(1 - side) : words_[side][word].paired ? partner(side, word) : -1;
    }

    // The words that the other side has between the run's neighbours, or else those most like its own.
    Range counterpart(int side, Range run) const {
        const int other = 1 - side, longest = length(run) + kLongerCounterpart;
        const auto is_free = [&](int word) {
            if (word < 0 || word >= size(other) || words_[other][word].taken) return false;
            const Word& own = words_[other][word];
            return own.paired ? run.first <= partner(other, word) && partner(other, word) < run.last : !own.unchanged;
        };
        const auto is_loose = [&](int word) { return is_free(word) && !is_sign(other, word); };
        const int start = place_after(side, run.first - 1), end = place_before(side, run.last);
        if (0 <= start && start < end && (end - start <= longest || length(run) == size(side)) && all_of({start, end}, is_free))
            return whole_words(other, {start, end});

        const auto evidence = [&](int word) { return alignment_.likeness[side][word] * letters(side, {word, word + 1}); };
        int best = -1;
        for (int word = run.first; word < run.last; ++word) {
            if (alignment_.likeness[side][word] < kLeastCounterpart || !is_free(partner(side, word))) continue;
            if ((length(run) == 1 || !is_sign(side, word)) && (best < 0 || evidence(word) > evidence(best))) best = word;
        }
        Range found;
        if (best >= 0) found = {partner(side, best), partner(side, best) + 1};
        else if (is_loose(start)) found = {start, start + 1};
        else if (is_loose(end - 1)) found = {end - 1, end};
        else return {};
        for (int word = run.first; word < run.last; ++word) {
            if (!words_[side][word].paired || is_sign(side, word) || !is_free(partner(side, word))) continue;
            const Range wider{std::min(found.first, partner(side, word)), std::max(found.last, partner(side, word) + 1)};
            if (length(wider) <= longest) found = wider;
        }
        const int most = length(run) + 1;
        while (length(found) < most && is_loose(found.last)) ++found.last;
        while (length(found) < most && is_loose(found.first - 1)) --found.first;
        return whole_words(other, found);
    }

    int loose_letters(int side, int first, int last) const {
        return words_[side][std::min(last, size(side))].loose_before - words_[side][std::max(first, 0)].loose_before;
    }

    // Whether, around the run, its side has so much more that the other lacks as to account for most of it.
    bool is_surplus(int side, Range run) const {
        int start = -1, end = -1;
        for (int step = 0; step < kSurroundings; ++step) {
            if (start < 0) start = place_after(side, run.first - 1 - step);
            if (end < 0) end = place_before(side, run.last + step);
        }
        const auto around = [&](int place) { return place < 0 ? 0 : loose_letters(1 - side, place - kSurroundings, place + kSurroundings); };
        const int surplus = loose_letters(side, run.first - kSurroundings, run.last + kSurroundings) - std::max(around(start), around(end));
        return surplus >= kLeastSurplus * letters(side, run);
    }

    // A sign or a word or two is no translation of a whole clause.
    bool stands_for(int side, Range run, Range other) const {
        return !other.empty() && (letters(side, run) == 0 || (letters(1 - side, other) > 0 && length(run) <= 3 * length(other) + 1));
    }

    std::u32string_view written(int side, Range range) const {
        if (range.empty()) return {};
        const uint32_t start = token(side, range.first).start;
        return {comparison_.sides[side]->words.text.data() + start, token(side, range.last - 1).end - start};
    }

    void add_wording(Range run, Range reference, float worst) {
        if (written(kHypothesis, run) == written(kReference, reference)) return;
        float foreign = 0, damage = 0;
        for (int word = run.first; word < run.last; ++word) {
            foreign += comparison_.faults[kHypothesis][word][kForeign] * judge_.weights[kForeign];
            damage += words_[kHypothesis][word].damage;
        }
        const bool major = worst >= judge_.least_major || damage >= kMajorRun * judge_.least_major;
        if (differs_in_form(run, reference)) add(Category::kForm, false, run, reference, 0);
        else if (foreign > kLeastForeignShare * damage) add(Category::kUntranslated, major, run, reference, 0);
        else if (!stands_for(kHypothesis, run, reference) && is_surplus(kHypothesis, run)) add(Category::kAddition, major, run, {}, 0);
        else add(Category::kMistranslation, major, run, reference, 0);
    }

    void add_missing(Range run, float worst) {
        const Range instead = counterpart(kReference, run);
        if (stands_for(kReference, run, instead)) return add_wording(instead, run, worst);
        if (letters(kReference, run) == 0) return add(Category::kForm, false, {}, run, 0);
        const auto says_little = [&](int word) {
            return !comparison_.sides[kReference]->marks.words[word].is(meaning::Word::kContent | meaning::Word::kInNumber);
        };
        if (all_of(run, says_little)) return;
        float loss = 0;
        for (int word = run.first; word < run.last; ++word) loss += words_[kReference][word].damage;
        if (is_surplus(kReference, run)) add(Category::kOmission, loss >= kMajorRun * judge_.least_major, {}, run, 0);
    }

    // Whether the two have the same letters, or words that are spelt alike one for one. Signs do not count.
    bool differs_in_form(Range run, Range reference) const {
        std::vector<std::u32string_view> spellings[2];
        std::u32string joined[2];
        for (int side : {kHypothesis, kReference}) {
            const Range range = side == kHypothesis ? run : reference;
            for (int word = range.first; word < range.last; ++word)
                if (!is_sign(side, word)) joined[side] += spellings[side].emplace_back(comparison_.sides[side]->words.folded(word));
        }
        return joined[0] == joined[1] ||
               std::equal(spellings[0].begin(), spellings[0].end(), spellings[1].begin(), spellings[1].end(), spelt_alike);
    }

    // Whether the two words' common start and end make up most of the longer one.
    static bool spelt_alike(std::u32string_view a, std::u32string_view b) {
        const size_t shorter = std::min(a.size(), b.size());
        size_t start = 0, end = 0;
        while (start < shorter && a[start] == b[start]) ++start;
        while (start + end < shorter && a[a.size() - 1 - end] == b[b.size() - 1 - end]) ++end;
        return 5 * (start + end) >= 3 * std::max(a.size(), b.size());
    }

    void add(Category category, bool major, Range hypothesis, Range reference, float loss) {
        Error error{category, major, 0, {{-1, -1}, {-1, -1}}};
        for (int side : {kHypothesis, kReference}) {
            const Range range = side == kHypothesis ? hypothesis : reference;
            if (range.empty()) continue;
            for (int word = range.first; word < range.last; ++word) {
                Word& own = words_[side][word];
                if (!own.taken) loss += own.damage * comparison_.word_unit;
                own.taken = true;
            }
            error.spans[side][0] = token(side, range.first).start, error.spans[side][1] = token(side, range.last - 1).end;
        }
        // What belongs to no word, such as the length, is thereby shared out among those that have faults.
        error.share = static_cast<float>(loss / total_);
        if (loss > 0) errors_.push_back(error);
    }

    const Comparison& comparison_;
    const Alignment& alignment_;
    const Judge& judge_;
    std::vector<Error>& errors_;
    std::vector<Word> words_[2];  // with one more at the end, which is never marked
    double total_ = 0;
};

}  // namespace

void find_errors(const Comparison& comparison, const Judge& judge, std::vector<Error>& errors) {
    ErrorFinder(comparison, judge, errors).find();
}

}  // namespace labdep::faults
