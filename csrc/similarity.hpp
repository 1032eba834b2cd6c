// The columns named `group:name`, which go beyond the paper's counts of triples.
#pragma once

#include <algorithm>
#include <stdexcept>
#include <string>
#include <vector>

#include "match/lemmas.hpp"
#include "match/tile.hpp"
#include "segment.hpp"

namespace labdep {

// One per Comparer, shared by its threads.
class Similarity {
public:
    // What is worked out once for a segment, however many others it meets. Its memory is reused for later segments.
    struct Profile {
        size_t bytes = 0;
    };

    // One per thread.
    struct Scratch {};

    struct Side {
        const Segment& segment;
        const Encoding* encoding;  // may be null
        const Profile& profile;
    };

    // Asks for a column at `position` in each row. Called with the GIL held.
    void add_column(const std::string& name, int position) {
        if (name == "length:short")
            columns_.push_back({kShort, position});
        else if (name == "length:long")
            columns_.push_back({kLong, position});
        else
            throw std::invalid_argument("no feature is called '" + name + "'");
    }

    bool empty() const { return columns_.empty(); }

    // Whether `compare` reads `best`. If nothing does, the parses are not matched.
    bool needs_best_pair() const { return false; }

    void prepare(const Segment& segment, const Encoding*, Profile& profile, Scratch&) const {
        profile.bytes = segment.forms.text.size();
    }

    // Writes its columns into `row`. Either segment may be empty.
    void compare(const Side& hypothesis, const Side& reference, const LemmaMap&, const BestPair&, Scratch&,
                 double* row) const {
        const double h = hypothesis.profile.bytes, r = reference.profile.bytes;
        const double values[] = {h < r ? h / r : 1.0, r < h ? r / h : 1.0};
        for (const auto& [value, position] : columns_) row[position] = values[value];
    }

private:
    enum Value { kShort, kLong };

    std::vector<std::pair<Value, int>> columns_;
};

}  // namespace labdep
