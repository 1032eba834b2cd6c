// The places in a segment where a small change of wording would change its meaning.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "faults/categories.hpp"

namespace labdep::meaning {

using faults::Range;

// What the lexicon says of one word, or of the phrase that starts with it. A value of 0 says nothing.
//
// A weak mark is a reading that the word only may have, as "a" may be a number and "lack" a negation. It can answer a
// mark of the other side, but raises no conflict of its own.
struct Word {
    enum Flag : uint8_t {
        kContent = 1, kName = 2, kInNumber = 4, kNegation = 8, kWeakNegation = 16, kWeakSense = 32, kWeakPerson = 64,
        kSign = 128,
    };

    uint16_t sense = 0;  // its poles in the lexicon: "rose" and "grew" share one, and "fell" has the opposite one
    uint16_t named = 0;  // which weekday, country, city or language
    uint8_t person = 0;  // a bit for each person that a pronoun can stand for
    uint8_t role = 0;    // which preposition, particle or article of case, or one of Role
    uint8_t length = 1;  // of the phrase, in words
    uint8_t flags = 0;
    uint8_t given_role = 0;  // Marks::role_of this word alone

    bool is(int any) const { return flags & any; }
};

// Kept in step with labdep_fast/encoder/lexicon.py.
enum Role : uint8_t { kCoordinator = 1, kPassive, kCopula, kFirstArticle, kFirstPreposition = 32, kFirstPostposition = 160 };

constexpr int kCaselessPersons = 1 << 2 | 1 << 5;  // "you" and "it", by the order of PERSONS in meaning_sources/listed.py

struct Number {
    static constexpr int kReadings = 4;

    Range words;
    double values[kReadings] = {};  // "1.500" has two
    uint16_t units[2] = {};         // and so has "pound"
    uint8_t readings = 0;
    bool weak = false;
    bool month = false;
    bool bare = false;     // a unit alone, read as one of it
    bool spelled = false;  // without digits
    bool joined = false;   // from several runs of digits, which another writer might have left apart

    void allow(double value) {
        if (readings < kReadings) values[readings++] = value;
    }
};

struct Markup {
    enum Shape : uint8_t { kOpening, kClosing, kLoneTag, kPlaceholder, kAddress };

    int32_t word;
    Shape shape;
    bool formatting;  // a tag such as <b>
    uint64_t name;    // of a tag
    uint64_t value;   // of all that has to be carried over
};

// The copies after the first, of something that is said again and again.
struct Loop {
    Range words;
    int32_t period;
};

struct Marks {
    std::vector<Word> words;
    std::vector<Number> numbers;
    std::vector<Markup> markup;
    std::vector<Loop> loops;
    uint64_t languages = 0;  // those whose entries were used
    Range negations;         // from the first word that is a sure one to the last
    bool passive = false;    // some word marks a passive
    bool misnested = false;  // its tags

    void clear() {
        words.clear(), numbers.clear(), markup.clear(), loops.clear();
        negations = {}, passive = misnested = false;
    }

    // The preposition, particle or article that gives these words their role, or 0. A preposition outranks an article.
    int role_of(Range some) const {
        if (some.last < static_cast<int>(words.size()) && words[some.last].role >= kFirstPostposition) return words[some.last].role;
        if (words[some.last - 1].role >= kFirstPostposition) return words[some.last - 1].role;
        int article = 0;
        for (int at = some.first - 1; at >= std::max(0, some.first - 3) && !words[at].is(Word::kContent); --at) {
            const int role = words[at].role;
            if (role >= kFirstPreposition) return role < kFirstPostposition ? role : article;
            if (role >= kFirstArticle) article = role;
            else if (role || words[at].is(Word::kInNumber)) break;
        }
        return article;
    }

    size_t bytes() const {
        return words.capacity() * sizeof(Word) + numbers.capacity() * sizeof(Number) +
               markup.capacity() * sizeof(Markup) + loops.capacity() * sizeof(Loop);
    }
};

}  // namespace labdep::meaning
