// A hash table from integers to values, numbered in order of insertion, that keeps its memory between uses.
#pragma once

#include <cstdint>
#include <vector>

namespace labdep {

template <class Value>
class KeyTable {
public:
    struct Entry {
        uint64_t key;
        Value value;
    };

    // Empties the table, which then has room for `most` keys and no more.
    void reset(size_t most) {
        int bits = 4;
        while ((size_t{1} << bits) < 3 * most) ++bits;
        shift_ = 64 - bits;
        slots_.assign(size_t{1} << bits, -1);
        entries.clear();
        entries.reserve(most);
    }

    // The number of the key's entry, or -1.
    int32_t find(uint64_t key) const { return slots_[slot(key)]; }

    // The number of the key's entry, which is added if it is new.
    int32_t insert(uint64_t key) {
        int32_t& number = slots_[slot(key)];
        if (number < 0) {
            number = static_cast<int32_t>(entries.size());
            entries.push_back({key, {}});
        }
        return number;
    }

    Value& operator[](uint64_t key) { return entries[insert(key)].value; }

    std::vector<Entry> entries;

private:
    size_t slot(uint64_t key) const {
        size_t at = (key ^ key >> 31) * 0x9e3779b97f4a7c15 >> shift_;
        while (slots_[at] >= 0 && entries[slots_[at]].key != key) at = (at + 1) & (slots_.size() - 1);
        return at;
    }

    std::vector<int32_t> slots_;
    int shift_ = 0;
};

}  // namespace labdep
