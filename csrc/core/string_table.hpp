// A read-only map from strings to strings, loaded from "key<TAB>value" lines in a millisecond or two.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace labdep {

// Removes and returns the text up to the first separator.
inline std::string_view take_field(std::string_view& text, char separator) {
    const size_t end = std::min(text.find(separator), text.size());
    const std::string_view field = text.substr(0, end);
    text.remove_prefix(std::min(end + 1, text.size()));
    return field;
}

// Most lookups miss the processor's cache, so a slot holds all but the text: a lookup waits for memory twice at most.
class StringTable {
   public:
    struct Entry {
        uint32_t start = 0;  // of the key, which the value follows
        int32_t row = -1;    // the number of its line, or -1 in an empty slot
        uint16_t key_size = 0, value_size = 0;
        uint32_t check = 0;  // bits of the hash

        explicit operator bool() const { return row >= 0; }
    };

    explicit StringTable(std::string lines) : text_(std::move(lines)) {
        const size_t most = 1 + std::count(text_.begin(), text_.end(), '\n');
        slots_.resize(2 + most * 3 / 2);
        for (std::string_view rest = text_; !rest.empty(); ++size_) {
            std::string_view value = take_field(rest, '\n');
            const std::string_view key = take_field(value, '\t');
            if (key.size() > UINT16_MAX || value.size() > UINT16_MAX) continue;
            const uint64_t hash = hash_of(key);
            slots_[slot(key, hash)] = {static_cast<uint32_t>(key.data() - text_.data()), size_,
                                       static_cast<uint16_t>(key.size()), static_cast<uint16_t>(value.size()),
                                       static_cast<uint32_t>(hash)};
        }
    }

    int size() const { return size_; }
    const std::vector<Entry>& slots() const { return slots_; }
    const Entry& find(std::string_view wanted) const { return slots_[slot(wanted, hash_of(wanted))]; }
    bool contains(std::string_view wanted) const { return static_cast<bool>(find(wanted)); }
    std::string_view key(const Entry& entry) const { return {text_.data() + entry.start, entry.key_size}; }
    std::string_view value(const Entry& entry) const {  // empty for an empty slot
        return {text_.data() + entry.start + entry.key_size + (entry.value_size > 0), entry.value_size};
    }

   private:
    static uint64_t hash_of(std::string_view key) { return std::hash<std::string_view>()(key); }

    size_t slot(std::string_view wanted, uint64_t hash) const {
        size_t at = (hash >> 32) * slots_.size() >> 32;
        while (slots_[at] && (slots_[at].check != static_cast<uint32_t>(hash) || key(slots_[at]) != wanted))
            at = at + 1 < slots_.size() ? at + 1 : 0;
        return at;
    }

    std::string text_;
    std::vector<Entry> slots_;
    int32_t size_ = 0;
};

}  // namespace labdep
