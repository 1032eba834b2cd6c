// The places in a segment where a small change of wording would change its meaning.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace labdep::meaning {

struct Mark {
    int32_t first, last;  // words; `last` is one past
    uint64_t value;
};

struct Marks {
    std::vector<Mark> all;

    size_t bytes() const { return all.size() * sizeof(Mark); }
};

}  // namespace labdep::meaning
