// What the multilingual encoder knows about one segment. It never changes once made, so threads share it freely.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "meaning/marks.hpp"

namespace labdep::encoder {

enum class Kind : uint8_t {
    kLetters,   // a run of letters in a script that is written with spaces
    kUnspaced,  // one piece of the vocabulary, in a script that is written without
    kDigits,    // with any points and commas between them
    kSign,      // one punctuation mark or symbol
    kMarkup,    // a tag, a placeholder or an address
};

struct Token {
    uint64_t hash;         // of its letters
    uint32_t start, end;   // in Words::text
    uint32_t first, last;  // in Words::letters; `last` is one past
    uint32_t capitals;     // bit i is set if letter i is a capital
    Kind kind;
    bool after_space;
    bool opens_sentence;

    bool is_written_in_letters() const { return kind <= Kind::kUnspaced; }
};

// A segment as words. Splitting does not depend on the spaces around punctuation, so tokenised text splits alike.
struct Words {
    std::u32string text;
    // The text without spaces, in lower case, with one form of each digit, dash and quotation mark.
    std::u32string letters;
    std::vector<Token> tokens;

    int size() const { return static_cast<int>(tokens.size()); }
    std::u32string_view written(int word) const {
        return {text.data() + tokens[word].start, tokens[word].end - tokens[word].start};
    }
    std::u32string_view folded(int word) const {
        return {letters.data() + tokens[word].first, tokens[word].last - tokens[word].first};
    }
};

// The short and the long run of letters around each letter, hashed, and the set of them all.
struct Grams {
    std::vector<uint32_t> hashes;  // [2, letter]
    std::vector<uint32_t> bits;
    int shift = 0;  // a hash's top bits index `bits`
};

// Universal Dependencies' relations, merged. An agent is a subject or a passive's agent; a patient is an object or a
// passive's subject.
enum class Relation : uint8_t {
    kAgent, kPatient, kRecipient, kOblique, kNominal, kAdjective, kAdverb, kQuantity,
    kMarker, kDeterminer, kAuxiliary, kConjunct, kCompound, kClause, kRoot, kOther,
};

constexpr int kRelations = 16;
constexpr int kVectorWidth = 128;
constexpr int kLanguageWidth = 16;
constexpr int kCosts = 12;  // for each side
constexpr int kMass = kCosts - 1;  // in a reference, the last cost is the word's share of Analysis::mass

struct Traits {
    float language[kLanguageWidth];  // of length 1
    float costs[2][kCosts];          // in a hypothesis, and in a reference
    float name;                      // the log-odds that the word is part of a proper name
    int32_t head;                    // a root is its own head. Heads are chosen one by one, so they can form cycles
    Relation relation;
};

// Seven-bit vectors in both layouts of products.hpp, so that a segment can stand on either side of a product.
struct Vectors {
    std::vector<uint8_t> rows;
    std::vector<int8_t> columns;
    std::vector<int32_t> sums;
    std::vector<float> scales;  // one over the length
};

struct Analysis {
    Words words;
    Grams grams;
    Vectors vectors;
    std::vector<Traits> traits;
    float gist[kVectorWidth] = {};          // the weighted mean of the vectors, of length 1
    float mass = 0;                         // how much there is to translate, were this the reference
    float language[kLanguageWidth] = {};    // the mean over the words: short where they disagree
    uint64_t languages = 0;                 // bit i is set if the text may well be in the encoder's language i
    int words_in_letters = 0;
    meaning::Marks marks;

    int size() const { return words.size(); }

    size_t bytes() const {
        const size_t per_word = sizeof(Token) + sizeof(Traits);
        return sizeof *this + 4 * (words.text.size() + words.letters.size() + grams.hashes.size() + grams.bits.size()) +
               size() * per_word + 2 * vectors.rows.size() + 8 * vectors.sums.size() + marks.bytes();
    }
};

using AnalysisPtr = std::shared_ptr<const Analysis>;

}  // namespace labdep::encoder
