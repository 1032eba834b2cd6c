// All that is worked out about one pair, which both its features and its errors are read from.
#pragma once

#include <array>

#include "faults/faults.hpp"

namespace labdep::faults {

using Faults = std::array<float, encoder::kCosts>;

struct Comparison {
    const encoder::Analysis* sides[2];
    Alignment alignment;
    meaning::Findings findings;
    std::vector<Faults> faults[2];  // per word
    float word_unit, conflict_unit;  // turn a sum of faults, and of conflicts' weights, into a rate
};

void find_errors(const Comparison& comparison, const Judge& judge, std::vector<Error>& errors);

}  // namespace labdep::faults
