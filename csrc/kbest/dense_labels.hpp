// Label scores for a parser that has computed them for every link.
#pragma once

#include <algorithm>

#include "kbest/pruning.hpp"

namespace labdep {

// `label_scores` is [words][words + 1][labels] and `head_scores` is [words][words + 1], with the root as head 0.
inline void add_dense_sentence(PruningDecoder& decoder, const float* head_scores, const float* label_scores,
                               size_t words, size_t labels) {
    struct Lookup final : LabelScorer {
        const float* all;
        size_t heads, labels;

        void score(const Link* links, int count, float* scores, int stride) override {
            for (const Link* link = links; link < links + count; ++link, scores += stride) {
                std::copy_n(all + (link->dependent * heads + link->head + 1) * labels, labels, scores);
            }
        }
    } lookup;
    lookup.all = label_scores;
    lookup.heads = words + 1;
    lookup.labels = labels;
    decoder.add_sentence(head_scores, words + 1, static_cast<int>(words), lookup);
}

}  // namespace labdep
