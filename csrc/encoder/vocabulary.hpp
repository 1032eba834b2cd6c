// The characters and word pieces that an encoder knows.
//
// Both tables are used as they lie in the encoder's file, so loading builds nothing. A piece is known by 41 bits of
// its hash alone: the rare string that is mistaken for one only gets a wrong vector, as an unknown string would.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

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
    uint64_t serial = 0;  // from 1, and never the same for two vocabularies of one process

    Character character(char32_t code) const {
        if (code < kTableCharacters) return {characters[code]};
        const Class type = code < 0x40000 ? Class::kUnspaced : Class::kMark;  // rare ideographs, then selectors
        return {code | static_cast<uint32_t>(type) << 21 | 3u << 25};
    }

    int32_t find(uint64_t hash) const {
        const uint32_t bucket = hash >> (64 - kBucketBits), wanted = hash >> (40 - kBucketBits) & 0xFFFFFF;
        for (uint32_t at = buckets[bucket], end = buckets[bucket + 1]; at < end; ++at)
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
        for (uint32_t start = 0; start < size; ++start) {
            const uint64_t count = steps_[start].cost >> kCountShift;
            if (count + 1 <= steps_[size].cost >> kCountShift) try_pieces(vocabulary, letters, start, opens_word && !start);
        }
        cuts_.resize(steps_[size].cost >> kCountShift);
        for (uint32_t end = size, at = static_cast<uint32_t>(cuts_.size()); end; end = steps_[end].start)
            cuts_[--at] = {steps_[end].piece, end};
        return cuts_;
    }

private:
    static constexpr int kCountShift = 32;
    static constexpr uint64_t kOnePiece = uint64_t{1} << kCountShift;
    static constexpr uint64_t kUnreached = uint64_t{1} << 62;

    struct Step {
        uint64_t cost;  // the number of pieces above the sum of their rarities
        int32_t piece;
        uint32_t start;
    };

    void try_pieces(const Vocabulary& vocabulary, std::u32string_view letters, uint32_t start, bool opens_word) {
        const uint32_t size = static_cast<uint32_t>(letters.size());
        const uint32_t stop = std::min<uint32_t>(size, start + std::max(1, vocabulary.character(letters[start]).longest()));
        const uint64_t least = steps_[start].cost + kOnePiece;
        const bool must_finish = least + kOnePiece > steps_[size].cost;
        uint64_t hash = piece_seed(opens_word);
        for (uint32_t end = start + 1; end <= stop; ++end) {
            hash = extend_hash(hash, letters[end - 1]);
            if (least >= steps_[end].cost || (must_finish && end < size)) continue;
            int32_t piece = vocabulary.find(hash);
            if (!piece && end > start + 1) continue;
            if (!piece && opens_word) piece = vocabulary.find(piece_hash(letters.substr(0, 1), false));
            const uint64_t cost = least + (piece ? vocabulary.entries[piece - 1] & 255 : 255);
            if (cost < steps_[end].cost) steps_[end] = {cost, piece, start};
        }
    }

    std::vector<Step> steps_;
    std::vector<Cut> cuts_;
};

}  // namespace labdep::encoder
