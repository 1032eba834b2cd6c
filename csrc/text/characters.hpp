// Character classes and lower case. The table comes with each parser, so that its words do not change
// with the Unicode version of the Python that runs it.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace labdep {

// Kept in step with syntax/training/spelling.py. An entry of the table is (lower case << 8) | flags.
enum CharacterFlag : uint32_t { kLetter = 1, kDigit = 2, kUpper = 4, kLower = 8, kSpace = 16, kIrregularCase = 32 };

// Reads one character and advances. A truncated sequence ends at the end of the text.
inline char32_t next_character(std::string_view text, size_t& at) {
    const auto lead = static_cast<uint8_t>(text[at++]);
    if (lead < 0xC0) return lead;
    int rest = lead < 0xE0 ? 1 : lead < 0xF0 ? 2 : 3;
    char32_t code = lead & (0x3F >> rest);
    for (; rest > 0 && at < text.size(); --rest) code = code << 6 | (text[at++] & 0x3F);
    return code;
}

inline void append_character(std::string& text, char32_t code) {
    if (code < 0x80) return text.push_back(static_cast<char>(code));
    int rest = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    text.push_back(static_cast<char>(0xFF80 >> rest | code >> 6 * rest));
    while (rest-- > 0) text.push_back(static_cast<char>(0x80 | (code >> 6 * rest & 0x3F)));
}

inline bool starts_character(char byte) { return (byte & 0xC0) != 0x80; }

// The byte at which the last `count` characters start.
inline size_t last_characters(std::string_view text, int count) {
    size_t at = text.size();
    while (at > 0 && count > 0) count -= starts_character(text[--at]);
    return at;
}

class Characters {
   public:
    Characters(const uint32_t* table, size_t size) : table_(table, table + size) {
        if (size < 128) throw std::invalid_argument("its character table is too short");
        for (const uint32_t entry : table_) {
            const uint32_t lower = entry >> 8;
            if (lower > 0x10FFFF || (lower >= 0xD800 && lower < 0xE000))
                throw std::invalid_argument("its character table is not Unicode");
        }
    }

    uint32_t flags(char32_t code) const { return code < table_.size() ? table_[code] & 0xFF : kLetter; }
    char32_t lower(char32_t code) const { return code < table_.size() ? table_[code] >> 8 : code; }

    // Appends the text in lower case, and returns the union of its characters' flags.
    uint32_t append_lower(std::string_view text, std::string& out) const {
        uint32_t seen = 0;
        for (size_t at = 0; at < text.size();) {
            const char32_t code = next_character(text, at);
            seen |= flags(code);
            append_character(out, lower(code));
        }
        return seen;
    }

   private:
    std::vector<uint32_t> table_;
};

}  // namespace labdep
