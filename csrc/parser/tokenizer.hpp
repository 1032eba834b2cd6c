// Words and sentences from cleaned text.
//
// The rules are the same for every language; what differs (abbreviations, contractions, clitics, hyphens) is
// in tables counted from the treebank. Tokenised and lower-cased text gives nearly the same words as raw text.
#pragma once

#include <bitset>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "text/characters.hpp"
#include "core/string_table.hpp"

namespace labdep {

// The words of a batch of segments.
struct WordBatch {
    std::string text;                   // all words, joined without spaces
    std::vector<uint32_t> words{0};     // offsets into text
    std::vector<uint32_t> sentences{0};  // offsets into words
    std::vector<uint32_t> segments{0};   // offsets into sentences

    uint32_t word_count() const { return static_cast<uint32_t>(words.size() - 1); }
    std::string_view word(size_t index) const { return {text.data() + words[index], words[index + 1] - words[index]}; }

    void clear() {
        text.clear();
        for (auto* offsets : {&words, &sentences, &segments}) offsets->resize(1);
    }
    void add_word(std::string_view form) {
        text.append(form);
        words.push_back(static_cast<uint32_t>(text.size()));
    }
    // Closes a sentence before word `end`; one that is too long becomes several, cut after punctuation if possible.
    void end_sentence(uint32_t end);
    void end_segment() { segments.push_back(static_cast<uint32_t>(sentences.size() - 1)); }
};

struct TokenRules {
    std::string tokens;    // lower-case token -> its words, or nothing if it is one word
    std::string endings;   // lower-case ending -> the clitic to cut from it
    std::string prefixes;  // elisions to cut off ("l'"), and prefixes that keep their hyphen ("non-")
    bool split_hyphens = false;
    bool ordinal_dots = false;  // "13." is a word
};

class Tokenizer {
   public:
    Tokenizer(const Characters& characters, const TokenRules& rules);

    void add_segment(std::string_view text, WordBatch& batch) const;

   private:
    class Scan;

    const Characters& characters_;
    StringTable tokens_, endings_, prefixes_;
    std::bitset<65536> ending_tails_;  // the last two bytes of each ending, which rule out most words at once
    bool split_hyphens_, ordinal_dots_;
};

}  // namespace labdep
