// From a parser's dense scores to its K best parses: softmax, pruning, and the decoder.
//
// A sentence has one margin, and a word keeps the heads and labels that are within it of its best. The margin is
// as wide as it can be while the whole sentence keeps a set number of alternatives: narrow where the parser is in
// doubt, wide where it is sure. So labels are scored for only about two heads a word. If the best tree costs more
// than the margin, a pruned arc might have made a better one, and the sentence is tried again with more.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "kbest/kbest.hpp"
#include "core/simd.hpp"

namespace labdep {

constexpr int kMaxLabels = 1024;
constexpr int kNoRootLabel = -1;

struct Link {
    int32_t dependent;  // word index within the sentence
    int32_t head;       // word index within the sentence, or kRoot
};

class LabelScorer {
public:
    // Writes the logits of links[i]'s labels from scores + i * stride. The stride is a multiple of 16, and the rest of
    // a row may be overwritten. Where there is a root label, the rows of links to the root are ignored.
    virtual void score(const Link* links, int count, float* scores, int stride) = 0;

protected:
    ~LabelScorer() = default;
};

// Reusable scratch space for one thread. Construct it while holding the GIL, since it reads LABDEP_SIMD.
class PruningDecoder {
public:
    // `root_label` indexes the one relation that roots, and only roots, take; or it is kNoRootLabel.
    // With `heads_first` each link's best label is free, so the best parse has the best unlabelled tree.
    PruningDecoder(std::vector<Symbol> relations, int root_label, bool heads_first = false);

    void start(int k);

    // Row w starts at head_scores + w * stride, with the logit of the root and then of each word as w's head.
    // Any floats will do: a word's own column is ignored, and NaN counts as minus infinity.
    void add_sentence(const float* head_scores, size_t stride, int words, LabelScorer& scorer);

    const Forest& finish() { return decoder_.finish(); }

private:
    // Rows of logits, and what the softmax makes of them.
    struct Table {
        struct Row {
            int32_t excluded;  // a column, or a number past them all
            int32_t best;      // a column
            int32_t best_score;
        };
        int columns = 0, stride = 0;
        std::vector<float> logits;
        std::vector<int32_t> losses;  // against the row's best, in kUnitsPerNat
        std::vector<Row> rows;

        void reshape(int row_count, int column_count);
        const int32_t* row_losses(int row) const { return &losses[static_cast<size_t>(row) * stride]; }
    };
    struct Softmax;
    struct WidestMargin;

    void score_links(int first, LabelScorer& scorer);
    std::vector<int32_t> best_unlabelled_tree(int words);
    int32_t choose_links(int words, int32_t margin, int most, const int32_t* required_heads);
    void choose_candidates(int words, int32_t margin, int most);

    const std::vector<Symbol> relations_;
    const int root_label_;
    const bool heads_first_;
    const Isa isa_;
    int alternatives_ = 0;

    Table heads_;              // a row for each word
    Table labels_;             // a row for each link
    std::vector<Link> links_;  // each word's best, and then the others by dependent
    std::vector<uint64_t> keys_;
    std::vector<Candidate> candidates_;
    int32_t offsets_[kMaxSentenceWords + 1];
    Decoder decoder_, unlabelled_decoder_;
};

}  // namespace labdep
