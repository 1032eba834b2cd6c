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
        keys_.resize(slots_.size());
        entries.clear();
        entries.reserve(most);
    }

    // The number of the key's entry, or -1.
    int32_t find(uint64_t key) const { return slots_[slot(key)]; }

    // The number of the key's entry, which is added if it is new.
    int32_t insert(uint64_t key) {
        const size_t at = slot(key);
        int32_t& number = slots_[at];
        if (number < 0) {
            number = static_cast<int32_t>(entries.size());
            entries.emplace_back().key = keys_[at] = key;
        }
        return number;
    }

    Value& operator[](uint64_t key) { return entries[insert(key)].value; }

    std::vector<Entry> entries;

private:
    size_t slot(uint64_t key) const {
        size_t at = (key ^ key >> 31) * 0x9e3779b97f4a7c15 >> shift_;
        // One branch, taken only on a collision: whether a key is present is hard to predict.
        while ((keys_[at] ^ key) & ~uint64_t(int64_t{slots_[at]} >> 63)) at = (at + 1) & (slots_.size() - 1);
        return at;
    }

    std::vector<int32_t> slots_;  // entry numbers, or -1
    std::vector<uint64_t> keys_;  // beside the slots; stale where those are empty
    int shift_ = 0;
};

}  // namespace labdep
