// What the decoder's two searches share: the sentence that they read and the list of trees that they write.
#pragma once

#include <cstdint>
#include <vector>

#include "kbest/kbest.hpp"

namespace labdep::kbest {

struct Sentence {
    const Candidate* candidates;
    const int32_t* offsets;  // from 0
    int words;
    int64_t max_cost = INT64_MAX;        // if the best tree costs more, none is listed
    int64_t max_extra_cost = INT64_MAX;  // trees that cost more than this above the best need not be listed

    int candidate_count() const { return offsets[words]; }

    // What is lost by giving `word` this candidate and not its best.
    int64_t cost(int word, int candidate) const {
        return int64_t{candidates[offsets[word]].score} - candidates[candidate].score;
    }
};

// Good trees give nearly every word its best candidate, so each is stored as its few other choices.
class TreeList {
public:
    struct Choices {
        const uint16_t *first, *last;
        const uint16_t* begin() const { return first; }
        const uint16_t* end() const { return last; }
    };

    size_t size() const { return entries_.size(); }
    int64_t cost(size_t tree) const { return entries_[tree].cost; }

    // Candidate indices within the tree's sentence, in no particular order.
    Choices choices(size_t tree) const {
        return {choices_.data() + (tree ? entries_[tree - 1].end : 0), choices_.data() + entries_[tree].end};
    }

    void add_choice(const uint16_t candidate) { choices_.push_back(candidate); }
    void end_tree(int64_t cost) { entries_.push_back({cost, choices_.size()}); }

    void clear() {
        entries_.clear();
        choices_.clear();
    }

private:
    static_assert(kMaxSentenceWords * kMaxCandidatesPerWord <= UINT16_MAX);

    struct Entry {
        int64_t cost;
        size_t end;
    };
    std::vector<Entry> entries_;
    std::vector<uint16_t> choices_;
};

}  // namespace labdep::kbest
