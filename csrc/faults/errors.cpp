// From the faults of words to errors that a reader can act on.
//
// Conflicts claim their words first. Then each run of costly words in the hypothesis is an error, which takes the
// words that the reference has in the same place. Costly words of the reference that are left over were omitted.
#include <algorithm>
#include <numeric>

#include "faults/comparison.hpp"

namespace labdep::faults {

namespace {

using encoder::kCosts;

constexpr float kNeighbourShare = 0.2f;  // raters mark phrases, so a word's neighbours count towards marking it
constexpr float kLeastConflict = 0.1f, kLeastMajorConflict = 0.5f;
constexpr float kLeastCounterpart = 0.4f;  // the cosine at which a word stands for another
constexpr int kLongerCounterpart = 3;      // how many more words the reference may have in an error's place
constexpr float kLeastForeignShare = 0.25f;

class ErrorFinder {
public:
    ErrorFinder(const Comparison& comparison, const Judge& judge, std::vector<Error>& errors)
        : comparison_(comparison), alignment_(comparison.alignment), judge_(judge), errors_(errors) {
        for (int side : {kHypothesis, kReference}) {
            for (const Faults& faults : comparison.faults[side]) {
                const int count = side == kHypothesis ? kCosts : kCosts - 1;
                damage_[side].push_back(std::inner_product(&faults[0], &faults[0] + count, judge.weights + side * kCosts, 0.0f));
            }
            taken_[side].assign(size(side), false);
            total_ += std::accumulate(damage_[side].begin(), damage_[side].end(), 0.0) * comparison.word_unit;
        }
        for (const Conflict& conflict : comparison.findings.conflicts) total_ += loss_of(conflict);
    }

    void find() {
        const size_t before = errors_.size();
        for (const Conflict& conflict : comparison_.findings.conflicts)
            if (conflict.weight >= kLeastConflict)
                add(conflict.category, conflict.weight >= kLeastMajorConflict, conflict.words[0], conflict.words[1], loss_of(conflict));
        for_each_run(kHypothesis, [&](Range run, float worst) { add_wording(run, counterpart(run), worst); });
        for_each_run(kReference, [&](Range run, float worst) { add_missing(run, worst); });
        std::stable_sort(errors_.begin() + before, errors_.end(), [](const Error& a, const Error& b) { return a.share > b.share; });
    }

private:
    int size(int side) const { return comparison_.sides[side]->size(); }
    const encoder::Token& token(int side, int word) const { return comparison_.sides[side]->words.tokens[word]; }
    bool is_sign(int side, int word) const { return token(side, word).kind == encoder::Kind::kSign; }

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
        if (word < 0 || word >= size(side) || taken_[side][word]) return 0;
        if (!alignment_.mutual(side, word)) return damage_[side][word];
        return side == kHypothesis ? damage_[side][word] + damage_[kReference][alignment_.partners[side][word]] : 0;
    }

    // How strongly a word is marked, or 0. A word that stands unchanged among its own neighbours never is.
    float mark(int side, int word) const {
        const float own = blame(side, word), least = side == kHypothesis ? judge_.least_error : judge_.least_omission;
        const float smoothed = (1 - 2 * kNeighbourShare) * own + kNeighbourShare * (blame(side, word - 1) + blame(side, word + 1));
        const bool recased = side == kHypothesis && own > 0 && comparison_.faults[side][word][kCase] > 0;
        return recased || (smoothed >= least && own >= least / 2) ? smoothed : 0;
    }

    template <class Visit>
    void for_each_run(int side, Visit visit) {
        marks_[side].resize(size(side));
        for (int word = 0; word < size(side); ++word) marks_[side][word] = mark(side, word);
        for (int first = 0, last; first < size(side); first = last + 1) {
            float worst = 0;
            for (last = first; last < size(side) && marks_[side][last] > 0; ++last) worst = std::max(worst, marks_[side][last]);
            if (last > first) visit(Range{first, last}, worst);
        }
    }

    // Whether a word is sound and has a place on the other side.
    bool is_anchor(int side, int word) const { return marks_[side][word] == 0 && alignment_.mutual(side, word); }

    // The words that the other side has between the run's neighbours, if nothing else accounts for them.
    Range gap_opposite(int side, Range run) const {
        const std::vector<int32_t>& partners = alignment_.partners[side];
        const int other = 1 - side;
        const bool opens = run.first == 0, ends = run.last == size(side);
        if (!(opens || is_anchor(side, run.first - 1)) || !(ends || is_anchor(side, run.last))) return {};
        const Range gap{opens ? 0 : partners[run.first - 1] + 1, ends ? size(other) : partners[run.last]};
        const auto is_free = [&](int word) {
            const int32_t partner = alignment_.partners[other][word];
            return !taken_[other][word] && (!alignment_.mutual(other, word) || (run.first <= partner && partner < run.last));
        };
        const bool fits = gap.last - gap.first <= run.last - run.first + kLongerCounterpart || (opens && ends);
        return gap.first < gap.last && fits && all_of(gap, is_free) ? gap : Range{};
    }

    // The words that the reference has between the run's neighbours, or else the run's own partners.
    Range counterpart(Range run) const {
        if (const Range gap = gap_opposite(kHypothesis, run); !gap.empty()) return gap;
        const std::vector<int32_t>& partners = alignment_.partners[kHypothesis];
        const int longest = run.last - run.first + kLongerCounterpart;
        Range found;
        for (int word = run.first; word < run.last; ++word) {
            if (!alignment_.mutual(kHypothesis, word) || alignment_.likeness[kHypothesis][word] < kLeastCounterpart) continue;
            const int32_t partner = partners[word];
            const Range wider = found.empty() ? Range{partner, partner + 1}
                                              : Range{std::min(found.first, partner), std::max(found.last, partner + 1)};
            if (wider.last - wider.first <= longest) found = wider;
        }
        return found;
    }

    void add_wording(Range run, Range reference, float worst) {
        float foreign = 0, damage = 0;
        for (int word = run.first; word < run.last; ++word) {
            foreign += comparison_.faults[kHypothesis][word][kForeign] * judge_.weights[kForeign];
            damage += damage_[kHypothesis][word];
        }
        const auto differs_in_form = [&](int word) {
            if (is_sign(kHypothesis, word)) return true;
            return alignment_.mutual(kHypothesis, word) && spelt_alike(word, alignment_.partners[kHypothesis][word]);
        };
        const Category category = all_of(run, differs_in_form)            ? Category::kForm
                                  : foreign > kLeastForeignShare * damage ? Category::kUntranslated
                                  : reference.empty()                     ? Category::kAddition
                                                                          : Category::kMistranslation;
        add(category, category != Category::kForm && worst >= judge_.least_major, run, reference, 0);
    }

    void add_missing(Range run, float worst) {
        if (const Range instead = gap_opposite(kReference, run); !instead.empty()) return add_wording(instead, run, worst);
        const float loss = std::accumulate(&damage_[kReference][run.first], damage_[kReference].data() + run.last, 0.0f);
        const bool signs = all_of(run, [&](int word) { return is_sign(kReference, word); });
        add(signs ? Category::kForm : Category::kOmission, !signs && loss >= 3 * judge_.least_major, {}, run, 0);
    }

    // Whether the two words' common start and end make up most of the longer one.
    bool spelt_alike(int word, int partner) const {
        const auto a = comparison_.sides[kHypothesis]->words.folded(word), b = comparison_.sides[kReference]->words.folded(partner);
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
                if (!taken_[side][word]) loss += damage_[side][word] * comparison_.word_unit;
                taken_[side][word] = true;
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
    std::vector<float> damage_[2], marks_[2];
    std::vector<uint8_t> taken_[2];
    double total_ = 0;
};

}  // namespace

void find_errors(const Comparison& comparison, const Judge& judge, std::vector<Error>& errors) {
    ErrorFinder(comparison, judge, errors).find();
}

}  // namespace labdep::faults
