// Predicate triples counted by their probability over the n-best list. Two sides share the lesser of their counts.
#pragma once

#include <cmath>

#include "match/key_table.hpp"
#include "match/lemmas.hpp"
#include "similarity/values.hpp"

namespace labdep {

struct ExpectedProfile {
    static constexpr int kLemmaBits = (64 - SymbolTable::kSymbolBits) / 2;
    static constexpr uint64_t kLemmaMask = (uint64_t{1} << kLemmaBits) - 1;
    static constexpr double kUnits = 1 << 24;  // for a certain triple; integers add up alike in any order

    KeyTable<int64_t> triples;
    int64_t total;
    std::vector<int64_t> shares;  // of each parse

    static uint64_t key(uint64_t relation, uint64_t head, uint64_t modifier) {
        return (relation << kLemmaBits | head) << kLemmaBits | modifier;
    }

    void build(const Segment& segment) {
        const Forest& forest = segment.forest;
        const double best = *std::max_element(forest.logprobs.begin(), forest.logprobs.end());
        const auto odds = [&](double logprob) { return logprob < best ? std::exp(logprob - best) : 1.0; };
        double sum = 0;
        for (const double logprob : forest.logprobs) sum += odds(logprob);
        shares.clear();
        for (const double logprob : forest.logprobs) shares.push_back(std::llround(kUnits * odds(logprob) / sum));

        triples.reset(forest.arcs.size());
        total = 0;
        for (size_t at = 0; at < forest.arcs.size(); ++at) {
            const Arc& arc = forest.arcs[at];
            const Word &own = segment.words[arc.dependent], &head = arc.head == kRoot ? own : segment.words[arc.head];
            if (own.tag == kPunct) continue;
            int64_t count = 0;
            for (int block = 0; block < forest.blocks(); ++block)
                for (uint64_t left = segment.mask(at)[block]; left; left &= left - 1)
                    count += shares[64 * block + __builtin_ctzll(left)];
            triples[key(arc.relation, head.lemma, own.lemma)] += count;
            total += count;
        }
    }
};

inline void compare_expected(const ExpectedProfile& hypothesis, const ExpectedProfile& reference, const LemmaMap& map,
                             double* values) {
    constexpr int kBits = ExpectedProfile::kLemmaBits;
    int64_t matches = 0;
    for (const auto& [key, count] : hypothesis.triples.entries) {
        const int32_t head = map.renamed[key >> kBits & ExpectedProfile::kLemmaMask];
        const int32_t modifier = map.renamed[key & ExpectedProfile::kLemmaMask];
        if (head == kNoLemma || modifier == kNoLemma) continue;
        const int32_t entry = reference.triples.find(ExpectedProfile::key(key >> 2 * kBits, head, modifier));
        if (entry >= 0) matches += std::min(count, reference.triples.entries[entry].value);
    }
    values[kExpected] = share(matches, hypothesis.total, reference.total);
    values[kExpected + 1] = share(matches, reference.total, hypothesis.total);
}

}  // namespace labdep
