// What the parser knows of single words: which embedding rows stand for them, and their lemmas.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "text/characters.hpp"
#include "core/string_table.hpp"

namespace labdep {

constexpr int kMostPieces = 6;
constexpr int kSpellingRows = 3;  // shape, last two characters, last three
constexpr int kShapes = 64;
constexpr int kEndingBuckets = 2048;

// A word's embedding is the mean of its pieces' rows plus the sum of its spelling rows.
struct WordRows {
    std::array<int32_t, kMostPieces> pieces;
    int piece_count;
    std::array<int32_t, kSpellingRows> spelling;  // below kShapes + kEndingBuckets
};

class Vocabulary {
   public:
    // One lower-case piece a line; those that continue a word start with a space. The first is for unknown characters.
    Vocabulary(const Characters& characters, std::string pieces);

    int size() const { return pieces_.size(); }
    bool has_word(std::string_view lower) const { return pieces_.contains(lower); }
    WordRows rows(std::string_view form, std::string& scratch) const;

   private:
    const Characters& characters_;
    StringTable pieces_;
};

struct Lemma {
    std::string text, folded;
    std::string lower_form, key;  // scratch
};

class Lemmatizer {
   public:
    // `listed` maps "TAG lower-case word" to a lemma. `rules` maps "class ending" to rules, best first, each
    // "<L or K><characters to cut><text to add>" where K keeps the word's case. A class is a tag with its features.
    Lemmatizer(const Characters& characters, const Vocabulary& vocabulary, std::string listed, std::string rules);

    void find(std::string_view form, std::string_view tag, int tag_class, Lemma& lemma) const;

   private:
    void apply_rules(std::string_view form, int tag_class, Lemma& lemma) const;

    const Characters& characters_;
    const Vocabulary& vocabulary_;
    StringTable listed_, rules_;
};

}  // namespace labdep
