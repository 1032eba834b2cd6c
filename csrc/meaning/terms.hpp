// The words and runs of digits that numbers are made of.
#pragma once

#include <string_view>

#include "meaning/lexicon.hpp"
#include "meaning/marks.hpp"

namespace labdep::meaning {

// Kept in step with labdep_fast/encoder/lexicon.py.
enum Part : uint16_t {
    kJoiner = 1,       // a hundred *and* one
    kLinker = 2,       // two millions *de* dollars
    kDash = 4,
    kColon = 8,
    kApostrophe = 16,
    kPoint = 32,
    kMinus = 64,
    kSuffix = 128,     // 3*rd*
    kPrecedes = 256,   // a unit that stands before its number
    kHalfPast = 512,
    kHalfTo = 1024,    // *halb* drei
    kUpTo = 2048,      // three *to* five million
    kComma = 4096,
    kDot = 8192,       // 1·5
};

// Eleven bits of digits, under a power of ten that starts at a hundredth.
inline double numeral_value(uint16_t packed) {
    static constexpr double kPowers[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    return (packed & 2047) * kPowers[packed >> 11 & 15] / 100;
}

// One word can be several of these things: "second" is a numeral and a unit, and "m" a unit and a scale.
struct Term {
    Range words;
    uint32_t from, to;  // in Words::letters, so two terms touch where one's `to` is the other's `from`
    bool digits;
    bool weak_numeral = false, weak_scale = false, weak_unit = false, weak_month = false;
    uint8_t month = 0;
    uint16_t parts = 0;
    uint16_t units[2] = {};
    double numeral = -1, scale = 0;

    bool counts() const { return digits || numeral >= 0; }

    void add(Entry entry, bool weak) {
        const uint16_t value = entry.value();
        switch (entry.mark()) {
            case Mark::kNumeral:
                if (numeral < 0) numeral = numeral_value(value), weak_numeral = weak;
                break;
            case Mark::kScale:
                if (!scale) scale = numeral_value(value), weak_scale = entry.weak();
                break;
            case Mark::kUnit: units[units[0] && units[0] != value] = value, weak_unit |= weak; break;
            case Mark::kMonth: month = static_cast<uint8_t>(value), weak_month = weak; break;
            default: parts |= value;
        }
    }
};

// A run of digits with points and commas, as one number if it can be one.
struct Digits {
    double values[2] = {};
    int readings = 0;  // none for a date or a version, such as 12.03.2020
    bool plain = true;  // it has no separator
};

inline bool is_digit(char32_t letter) { return letter - U'0' < 10u; }

inline Digits read_digits(std::u32string_view text) {
    double whole = 0, divisor = 1;
    int separators = 0, group = 0, opening = 0;
    char32_t first = 0, last = 0;
    bool grouped = true;  // every separator but the last could part thousands, or India's lakhs
    for (char32_t letter : text.substr(0, 300)) {
        if (is_digit(letter)) {
            whole = whole * 10 + (letter - U'0'), divisor *= 10, ++group;
            continue;
        }
        if (separators++) grouped &= last == first && (group == 3 || (group == 2 && first == U','));
        else first = letter, opening = group;
        last = letter, group = 0, divisor = 1;
    }
    if (!separators) return {{whole}, 1};
    Digits digits{{}, 0, false};
    const bool opens_well = opening <= 3 && text[0] != U'0';
    if (grouped && opens_well && last == first && group == 3) digits.values[digits.readings++] = whole;
    // Nobody writes 5 as "5,000".
    const bool only_thousands = digits.readings && text.substr(text.size() - 3) == U"000";
    if (separators == 1 ? !only_thousands : grouped && opens_well && last != first)
        digits.values[digits.readings++] = whole / divisor;
    return digits;
}

}  // namespace labdep::meaning
