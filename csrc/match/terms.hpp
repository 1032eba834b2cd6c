// The matches between two blocks of parses, as a sum of simple terms.
#pragma once

#include <algorithm>
#include <vector>

#include "match/triples.hpp"

namespace labdep {

struct Terms {
    // Matches that every pair of parses has.
    struct Fixed {
        Symbol type;
        int32_t matches;
        Fixed(Symbol type, int32_t matches) : type(type), matches(matches) {}
    };

    // One match between each of some hypothesis parses and each of some reference parses.
    struct Varying {
        Parses hypothesis, reference;
        Symbol type;
        Varying(Parses hypothesis, Parses reference, Symbol type)
            : hypothesis(hypothesis), reference(reference), type(type) {}
    };

    // Build terms in place: copying one from the stack stalls the store buffer, for a quarter of the matching time.
    std::vector<Fixed> fixed;
    std::vector<Varying> varying;

    void clear() {
        fixed.clear();
        varying.clear();
    }

    int64_t fixed_matches() const {
        int64_t matches = 0;
        for (const Fixed& term : fixed) matches += term.matches;
        return matches;
    }

    // Adds min(a, b), which is the sum over t of [a >= t][b >= t].
    void add_minimum(Symbol type, const TripleBlock& hypothesis, Tally a, const TripleBlock& reference, Tally b) {
        const int32_t shared = std::min(a.base, b.base);
        fixed.emplace_back(type, shared);
        a.base -= shared;
        b.base -= shared;
        while ((a.base | a.level) && (b.base | b.level))
            varying.emplace_back(take_one(hypothesis, a), take_one(reference, b), type);
    }

    // Lowers a tally that is not empty by one, and returns the parses that had something to give.
    static Parses take_one(const TripleBlock& block, Tally& tally) {
        const TripleBlock::Level& level = block.levels[tally.level];
        const Parses parses = tally.base ? block.all : level.parses;
        tally = tally.base ? Tally{tally.base - 1, tally.level} : Tally{0, level.next};
        return parses;
    }
};

// Entry numbers of one triple in two tables.
struct Shared {
    int32_t hypothesis, reference;
};

}  // namespace labdep
