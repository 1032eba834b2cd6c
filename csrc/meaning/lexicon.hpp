// The table from a word or short phrase, in some language, to what it marks.
//
// It is used as it lies in the encoder's file; labdep_fast/encoder/lexicon.py packs it. The slots are sorted by hash,
// and each lies at or just after the place that its hash names, so a look-up reads one cache line as a rule. A phrase
// is known by 36 bits of its hash alone: about one word in ten million is mistaken for an entry of its language.
#pragma once

#include <cstdint>
#include <cstring>
#include <stdexcept>

#include "core/simd.hpp"
#include "encoder/vocabulary.hpp"

namespace labdep::meaning {

enum class Mark : uint8_t {
    kOpening,  // a longer phrase starts so
    kNeutral,  // hides the shorter phrases in it
    kCommon, kNumeral, kScale, kNumberPart, kUnit, kMonth, kNamed, kNegation, kPerson, kSense, kAffix, kRole, kHome,
};

struct Entry {
    static constexpr int kKeyShift = 28;
    static constexpr int kAnyLanguage = 63;

    uint64_t bits;

    uint16_t value() const { return bits >> 12 & 0xFFFF; }
    Mark mark() const { return static_cast<Mark>(bits >> 8 & 15); }
    int language() const { return bits >> 2 & 63; }
    bool weak() const { return bits & 2; }
    bool stem() const { return bits & 1; }  // it is as sure in part of a word as in a whole one
};

enum Dimension : uint8_t { kNoDimension, kMoney, kShare, kClock, kLength, kMass, kVolume, kTime };  // and others that need no rule of their own

struct Unit {
    float size, zero;  // in its dimension's base unit. The size is 0 where no fixed rate converts it
    Dimension dimension;
    uint8_t system;   // conversions between two systems are rounded
    uint8_t general;  // "degrees" agrees with both Celsius and Fahrenheit
    uint8_t unused;
};

constexpr uint16_t kNegatingAffix = 0xFFFF;
constexpr int kNamedKindShift = 13;

class Lexicon {
public:
    Lexicon() = default;

    Lexicon(const uint8_t* data, size_t size) {
        require(size >= sizeof header_ && reinterpret_cast<uintptr_t>(data) % 8 == 0);
        std::memcpy(&header_, data, sizeof header_);
        require(header_.magic == kMagic && header_.homes < header_.slots && header_.units && header_.senses);
        const size_t slots = sizeof header_, units = slots + size_t{8} * header_.slots;
        const size_t starts = units + sizeof(Unit) * header_.units, poles = starts + 4 * (size_t{header_.senses} + 1);
        require(size == poles + size_t{2} * header_.poles);
        slots_ = reinterpret_cast<const uint64_t*>(data + slots);
        units_ = reinterpret_cast<const Unit*>(data + units);
        starts_ = reinterpret_cast<const uint32_t*>(data + starts);
        poles_ = reinterpret_cast<const uint16_t*>(data + poles);
        require(slots_[header_.slots - 1] == kEmpty);
    }

    LABDEP_INLINE void prefetch(uint64_t hash) const { __builtin_prefetch(home(hash)); }

    // Calls `visit` with each entry of the phrase that belongs to one of the languages.
    template <class Visit>
    void find(uint64_t hash, uint64_t languages, Visit visit) const {
        const uint64_t least = hash >> Entry::kKeyShift << Entry::kKeyShift;
        const uint64_t* slot = home(hash);
        // Counting the first few steps is quicker than guessing where they end.
        if (slots_ + header_.slots - slot > 4) slot += (slot[0] < least) + (slot[1] < least) + (slot[2] < least) + (slot[3] < least);
        while (*slot < least) ++slot;
        languages |= uint64_t{1} << Entry::kAnyLanguage;
        for (; (*slot ^ least) >> Entry::kKeyShift == 0 && *slot != kEmpty; ++slot)
            if (const Entry entry{*slot}; languages >> entry.language() & 1) visit(entry);
    }

    // The languages in which a frequent word is at home, or 0. It has a key of its own, so reading marks never meets it.
    uint64_t homes(uint64_t hash) const {
        uint64_t found = 0;
        find(encoder::extend_hash(hash, U'@'), ~uint64_t{0}, [&](Entry entry) {
            if (entry.mark() == Mark::kHome) found |= entry.language() == Entry::kAnyLanguage ? ~uint64_t{0} : uint64_t{1} << entry.language();
        });
        return found;
    }

    // Numbers that index a table are checked where they are used, so that opening the file reads none of it.
    const Unit& unit(uint16_t index) const { return units_[index < header_.units ? index : 0]; }

    // Above 0 where two senses are alike, and below where they are opposed. The tables are noisy, so the axes that both
    // lie on vote, and a shared pole counts double: to take a synonym for an opposite is the worse mistake.
    int kinship(uint16_t one, uint16_t other) const {
        if (!one || !other || one >= header_.senses || other >= header_.senses) return 0;
        uint32_t i = starts_[one], j = starts_[other];
        const uint32_t i_end = starts_[one + 1], j_end = starts_[other + 1];
        if (i_end > header_.poles || j_end > header_.poles) return 0;
        int votes = 0;
        while (i < i_end && j < j_end) {
            const int difference = poles_[i] ^ poles_[j];
            votes += 2 * (difference == 0) - (difference == 1);
            ++(poles_[i] < poles_[j] ? i : j);
        }
        return votes;
    }

    bool alike(uint16_t one, uint16_t other) const { return kinship(one, other) > 0; }
    bool opposed(uint16_t one, uint16_t other) const { return kinship(one, other) < 0; }

    // Those that are evaluated most, and win a tie.
    uint64_t usual_languages() const { return header_.usual_languages; }

    // Whether at least half of these languages show a noun's role by its ending, so that its place says little.
    bool inflect_for_case(uint64_t languages) const {
        return 2 * __builtin_popcountll(languages & header_.case_languages) >= __builtin_popcountll(languages);
    }

    // Whether one of these languages spreads a negation over several words.
    bool has_concord(uint64_t languages) const { return languages & header_.concord_languages; }

private:
    static constexpr uint64_t kMagic = 0x3130'4E41'454D'444C;  // "LDMEAN01"
    static constexpr uint64_t kEmpty = ~uint64_t{0};
    static constexpr Unit kNoUnit = {};

    struct Header {
        uint64_t magic, case_languages, concord_languages, usual_languages;
        uint32_t homes, slots, units, senses, poles, unused[3];
    };

    static void require(bool holds) {
        if (!holds) throw std::invalid_argument("its meaning tables are damaged, or from another version");
    }

    const uint64_t* home(uint64_t hash) const { return slots_ + ((hash >> 32) * header_.homes >> 32); }

    Header header_ = {};
    const uint64_t* slots_ = &kEmpty;
    const Unit* units_ = &kNoUnit;
    const uint32_t* starts_ = nullptr;
    const uint16_t* poles_ = nullptr;
};

}  // namespace labdep::meaning
