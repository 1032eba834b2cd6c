// The n-best parses of a segment, with each distinct arc stored once.
#pragma once

#include <cstdint>
#include <vector>

namespace labdep {

// The process-wide number of a tag, relation or FEATS string. Numbers depend on the order of first use,
// so no result may depend on their order.
using Symbol = uint32_t;

constexpr int32_t kRoot = -1;

// Arc scores are integers in these units, so that sums are exact and survive being written as text.
constexpr int kUnitsPerNat = 1024;

struct Arc {
    int32_t dependent;  // word index within the segment
    int32_t head;       // word index within the segment, or kRoot
    Symbol relation;
};

struct Forest {
    std::vector<double> logprobs;  // one per parse, best first
    std::vector<Arc> arcs;         // sorted by dependent; a word's first arc is the one in the best parse
    std::vector<uint64_t> masks;   // blocks() per arc; bit r says that parse r has the arc

    int size() const { return static_cast<int>(logprobs.size()); }
    int blocks() const { return (size() + 63) / 64; }
};

}  // namespace labdep
