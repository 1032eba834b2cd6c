// The characters and word pieces that an encoder knows.
//
// Both tables are used as they lie in the encoder's file, and loading builds only a small filter. A piece is known by 41 bits of
// its hash alone: the rare string that is mistaken for one only gets a wrong vector, as an unknown string would.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "core/simd.hpp"

namespace labdep::encoder {

enum class Class : uint8_t { kSpace, kLetter, kUnspaced, kDigit, kSign, kMark };

// Kept in step with labdep_fast/encoder/characters.py, which packs it.
struct Character {
    uint32_t bits;

    char32_t folded() const { return bits & 0x1FFFFF; }
    Class type() const { return static_cast<Class>(bits >> 21 & 7); }
    uint32_t capital() const { return bits >> 24 & 1; }
    int weight() const { return bits >> 25 & 3; }   // about how many letters of an alphabet it is worth, from 1 to 3
    int longest() const { return bits >> 27 & 31; }  // of the pieces that start with it
};

constexpr uint32_t kTableCharacters = 0x20000;
constexpr int kBucketBits = 17;
constexpr int32_t kUnknownPiece = 0;

inline uint64_t piece_seed(bool opens_word) { return opens_word ? 0x243F6A8885A308D3 : 0x13198A2E03707344; }

inline uint64_t extend_hash(uint64_t hash, char32_t letter) {
    return ((hash << 23 | hash >> 41) ^ letter) * 0x9E3779B97F4A7C15;
}

inline uint64_t piece_hash(std::u32string_view letters, bool opens_word) {
    uint64_t hash = piece_seed(opens_word);
    for (char32_t letter : letters) hash = extend_hash(hash, letter);
    return hash;
}

// Piece i + 1 has entry i: 24 bits of its hash below the bucket's, then 8 bits of how rare it is.
struct Vocabulary {
    const uint32_t* characters = nullptr;  // [kTableCharacters]
    const uint32_t* buckets = nullptr;     // [2^kBucketBits + 1], where each bucket's entries start
    const uint32_t* entries = nullptr;
    const uint16_t* filter = nullptr;  // [2^kBucketBits], a bit for the top four bits of each of a bucket's entries
    uint32_t entry_count = 0;
    uint64_t serial = 0;  // from 1, and never the same for two vocabularies of one process

    Character character(char32_t code) const {
        if (code < kTableCharacters) return {characters[code]};
        const Class type = code < 0x40000 ? Class::kUnspaced : Class::kMark;  // rare ideographs, then selectors
        return {code | static_cast<uint32_t>(type) << 21 | 3u << 25};
    }

    // `room` is zeroed, and outlives the vocabulary.
    void make_filter(uint16_t* room) {
        for (uint32_t bucket = 0, at = 0; bucket < 1u << kBucketBits; ++bucket)
            for (; at < buckets[bucket + 1]; ++at) room[bucket] |= 1 << (entries[at] >> 28);
        filter = room;
    }

    // It rules out nine in ten of the strings that are no piece, and is small enough to stay in the cache.
    bool may_have(uint64_t hash) const { return filter[hash >> (64 - kBucketBits)] >> (hash >> (60 - kBucketBits) & 15) & 1; }

    // Some piece, for letters that have none. With one vector for them all, any two words of such a script would match.
    int32_t stand_in(uint64_t hash) const { return 1 + static_cast<int32_t>((hash >> 32) % entry_count); }

    // GCC drops a call that does nothing but prefetch, unless it has inlined it first.
    LABDEP_INLINE void prefetch(uint64_t hash) const { __builtin_prefetch(buckets + (hash >> (64 - kBucketBits))); }

    LABDEP_INLINE void prefetch_entries(uint64_t hash) const { __builtin_prefetch(entries + buckets[hash >> (64 - kBucketBits)]); }

    // Both tables miss the cache. With no branch on what they hold, the misses of many look-ups overlap.
    int32_t find(uint64_t hash) const {
        using Four = Vector<uint32_t, 16>;
        const uint32_t bucket = hash >> (64 - kBucketBits), wanted = hash >> (40 - kBucketBits) & 0xFFFFFF;
        const uint32_t start = buckets[bucket], end = buckets[bucket + 1];
        if (end - start <= 4 && start + 4 <= entry_count) {
            const auto halves = Vector<uint64_t, 16>(Four(load<Four>(entries + start) >> 8 == wanted) & Four{1, 2, 4, 8});
            const uint64_t matches = halves[0] | halves[1];
            const uint32_t at = start + __builtin_ctz(static_cast<uint32_t>(matches | matches >> 32 | 16));
            return (at + 1) & -uint32_t{at < end};
        }
        for (uint32_t at = start; at < end; ++at)
            if (entries[at] >> 8 == wanted) return at + 1;
        return kUnknownPiece;
    }
};

// Cuts letters into the fewest pieces, and among those ways into the likeliest. Scratch space for one thread.
class PieceCutter {
public:
    struct Cut {
        int32_t piece;
        uint32_t end;
    };

    // The result lasts until the next call.
    const std::vector<Cut>& cut(const Vocabulary& vocabulary, std::u32string_view letters, bool opens_word) {
        const uint32_t size = static_cast<uint32_t>(letters.size());
        steps_.assign(size + 1, {kUnreached, kUnknownPiece, 0});
        steps_[0].cost = 0;
        for (uint32_t first = 0; first < size; first += kStarts)
            try_pieces(vocabulary, letters, first, std::min(size, first + kStarts), opens_word);
        cuts_.resize(steps_[size].cost >> kCountShift);
        for (uint32_t end = size, at = static_cast<uint32_t>(cuts_.size()); end; end = steps_[end].start)
            cuts_[--at] = {steps_[end].piece, end};
        return cuts_;
    }

private:
    static constexpr int kCountShift = 32;
    static constexpr uint64_t kOnePiece = uint64_t{1} << kCountShift;
    static constexpr uint64_t kUnreached = uint64_t{1} << 62;
    static constexpr uint32_t kStarts = 32, kLongestPiece = 31;

    struct Step {
        uint64_t cost;  // the number of pieces above the sum of their rarities
        int32_t piece;
        uint32_t start;
    };

    struct Candidate {
        uint64_t key;  // its hash, and then its piece
        uint32_t start, end;
    };

    // Keeps the single letters, and those whose keys pass. Returns their end.
    template <class Test>
    Candidate* keep(const Candidate* end, Test test) {
        Candidate* kept = candidates_;
        for (const Candidate* next = candidates_; next < end; ++next) {
            const Candidate candidate = *kept = *next;
            kept += test(candidate.key) | (candidate.end == candidate.start + 1);
        }
        return kept;
    }

    // Those that start from `first` to `last`. Looking all up at once costs less than choosing which ones to.
    void try_pieces(const Vocabulary vocabulary, std::u32string_view letters, uint32_t first, uint32_t last, bool opens_word) {
        Candidate* listed = candidates_;
        for (uint32_t start = first; start < last; ++start) {
            const size_t stop = std::min<size_t>(letters.size(), start + vocabulary.character(letters[start]).longest());
            uint64_t hash = extend_hash(piece_seed(opens_word && !start), letters[start]);
            *listed++ = {hash, start, start + 1};
            for (uint32_t at = start + 1; at < stop; ++at) *listed++ = {hash = extend_hash(hash, letters[at]), start, at + 1};
        }
        listed = keep(listed, [&](uint64_t hash) { return vocabulary.may_have(hash); });
        for (Candidate* next = candidates_; next < listed; ++next) vocabulary.prefetch(next->key);
        for (Candidate* next = candidates_; next < listed; ++next) vocabulary.prefetch_entries(next->key);
        for (Candidate* next = candidates_; next < listed; ++next) next->key = vocabulary.find(next->key);
        listed = keep(listed, [](uint64_t piece) { return piece != kUnknownPiece; });
        if (opens_word && !first && !candidates_[0].key) candidates_[0].key = vocabulary.find(piece_hash(letters.substr(0, 1), false));
        for (const Candidate* next = candidates_; next < listed; ++next) {
            const auto piece = static_cast<int32_t>(next->key);
            const uint64_t cost = steps_[next->start].cost + kOnePiece + (piece ? vocabulary.entries[piece - 1] & 255 : 255);
            if (cost < steps_[next->end].cost) steps_[next->end] = {cost, piece, next->start};
        }
    }

    Candidate candidates_[kStarts * kLongestPiece];
    std::vector<Step> steps_;
    std::vector<Cut> cuts_;
};

}  // namespace labdep::encoder
