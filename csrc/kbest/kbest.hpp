// The K best labelled, single-rooted, possibly non-projective parses of a segment.
//
// The result is exact for the candidates given. Parses with equal scores come in an order that depends only on
// the candidates' positions and scores, so a shorter list is always the start of a longer one.
#pragma once

#include <cstdint>
#include <memory>

#include "core/forest.hpp"
#include "core/segment.hpp"

namespace labdep {

constexpr int kMaxSentenceWords = 128;
constexpr int kMaxCandidatesPerWord = 255;

struct Candidate {
    int32_t head;  // word index within the sentence, or kRoot
    Symbol relation;
    int32_t score;  // log-probability in kUnitsPerNat
};

// Reusable scratch space for one thread. Arguments outside the limits above throw std::invalid_argument.
class Decoder {
public:
    Decoder();
    ~Decoder();

    // Begins a segment of which `k` parses are wanted.
    void start(int k);

    // Word w's candidates are [offsets[w], offsets[w + 1]): best first, with heads in the sentence, and no two with
    // the same head and relation. That is trusted.
    // Returns false, and adds nothing, if they hold no single-rooted tree, or if the best one scores more than
    // `max_cost` below the words' best candidates together.
    bool add_sentence(const Candidate* candidates, const int32_t* offsets, int words, int64_t max_cost = INT64_MAX);

    // The best combinations of the sentences' trees, valid until the next call. Without words that is one empty parse.
    const Forest& finish();

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace labdep
