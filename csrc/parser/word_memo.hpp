// What the lexicon said of recent short words. Its tables outgrow the processor's cache, and most words repeat.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include "parser/lexicon.hpp"

namespace labdep {

// A string that compares as two numbers.
struct ShortString {
    static constexpr size_t kLongest = 15;

    char bytes[kLongest] = {};
    uint8_t size = 0;

    ShortString() = default;
    // A longer text becomes the empty string.
    explicit ShortString(std::string_view text) : size(text.size() <= kLongest ? text.size() : 0) {
        if (size) std::memcpy(bytes, text.data(), size);
    }

    std::string_view view() const { return {bytes, size}; }
    bool operator==(const ShortString& other) const { return std::memcmp(this, &other, sizeof other) == 0; }
};

// One thread's. Each word has one place, which it takes from whichever word was there.
class WordMemo {
public:
    struct alignas(64) Entry {
        ShortString form;
        WordRows rows;
        struct Reading {
            int32_t tag_class = -1;
            ShortString lemma, folded;
        } readings[2];  // the latest first
    };

    Entry& place_of(const ShortString& form) {
        uint64_t halves[2];
        std::memcpy(halves, &form, sizeof halves);
        const uint64_t mixed = halves[0] * 0x9e3779b97f4a7c15 + halves[1] * 0xc2b2ae3d27d4eb4f;
        return entries_[mixed >> (64 - kBits)];
    }

private:
    static constexpr int kBits = 13;
    static_assert(sizeof(Entry) == 128);

    std::vector<Entry> entries_{size_t{1} << kBits};
};

}  // namespace labdep
