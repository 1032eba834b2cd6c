// What the letters of two words say: that an affix makes them opposites, or that they are one name.
#pragma once

#include <algorithm>
#include <string_view>

#include "encoder/vocabulary.hpp"
#include "meaning/lexicon.hpp"

namespace labdep::meaning {

using Letters = std::u32string_view;

class Affixes {
public:
    Affixes(const Lexicon& lexicon, uint64_t languages) : lexicon_(lexicon), languages_(languages) {}

    // possible and impossible, import and export, careful and careless
    bool oppose(Letters one, Letters other) const {
        if (std::min(one.size(), other.size()) < kShortestStem) return false;
        const auto alike_at = [&](size_t here, size_t there) { return one[here] == other[there]; };
        if (!(alike_at(0, 0) & alike_at(3, 3)) && !(alike_at(one.size() - 1, other.size() - 1) & alike_at(one.size() - 4, other.size() - 4)))
            return false;
        const size_t start = std::mismatch(one.begin(), one.end(), other.begin(), other.end()).first - one.begin();
        const size_t end = std::mismatch(one.rbegin(), one.rend(), other.rbegin(), other.rend()).first - one.rbegin();
        // The shared letters may reach into the affixes, as in "intra" and "extra".
        for (size_t stem = end; stem >= kShortestStem && stem + 3 >= end; --stem)
            if (opposed(one.substr(0, one.size() - stem), other.substr(0, other.size() - stem), true)) return true;
        for (size_t stem = start; stem >= kShortestStem && stem + 1 >= start; --stem)
            if (opposed(one.substr(stem), other.substr(stem), false)) return true;
        return false;
    }

    // The rest of a word that may be negated by a prefix or a suffix, or nothing.
    Letters negated_stem(Letters word) const {
        for (size_t length = std::min(kLongestAffix, word.size()); length; --length) {
            if (length + kShortestStem > word.size()) continue;
            if (negates(word.substr(0, length), true)) return word.substr(length);
            if (negates(word.substr(word.size() - length), false)) return word.substr(0, word.size() - length);
        }
        return {};
    }

private:
    static constexpr size_t kShortestStem = 4, kLongestAffix = 6;

    // The lexicon has a prefix as "un-" and a suffix as "-less", hashed as one word, which no text can give.
    template <class Test>
    bool any_sense(Letters affix, bool prefix, Test test) const {
        uint64_t hash = encoder::piece_seed(true);
        if (!prefix) hash = encoder::extend_hash(hash, U'-');
        for (char32_t letter : affix) hash = encoder::extend_hash(hash, letter);
        if (prefix) hash = encoder::extend_hash(hash, U'-');
        bool found = false;
        lexicon_.find(hash, languages_, [&](Entry entry) { found |= entry.mark() == Mark::kAffix && test(entry.value()); });
        return found;
    }

    bool negates(Letters affix, bool prefix) const {
        return any_sense(affix, prefix, [](uint16_t sense) { return sense == kNegatingAffix; });
    }

    bool opposed(Letters one, Letters other, bool prefix) const {
        if (one.size() < other.size()) std::swap(one, other);
        if (one.empty() || one.size() > kLongestAffix) return false;
        if (other.empty()) return negates(one, prefix);
        return any_sense(one, prefix, [&](uint16_t sense) {
            return any_sense(other, prefix, [&](uint16_t second) { return lexicon_.opposed(sense, second); });
        });
    }

    const Lexicon& lexicon_;
    const uint64_t languages_;
};

// Japanese writes its endings in hiragana.
inline bool is_kana(char32_t letter) { return letter - 0x3040 < 0x60u; }
inline bool is_katakana(char32_t letter) { return letter - 0x30A0 < 0x60u; }
inline bool is_hangul(char32_t letter) { return letter - 0xAC00 < 11172u; }

enum Script { kLatinScript, kGreekScript, kCyrillicScript, kFirstCaselessScript, kEastAsianScript };

inline Script script_of(char32_t letter) {
    if (letter < 0x370 || letter - 0x1E00 < 0x100u) return kLatinScript;
    return letter < 0x400 ? kGreekScript : letter < 0x530 ? kCyrillicScript : letter < 0x3000 ? kFirstCaselessScript : kEastAsianScript;
}

// Spellings of one name differ most in their vowels and accents.
inline bool is_unstable(char32_t letter) {
    constexpr auto bits = [](Letters letters, char32_t first) {
        uint64_t mask = 0;
        for (char32_t own : letters) mask |= uint64_t{1} << (own - first);
        return mask;
    };
    constexpr uint64_t kLatin = bits(U"aeiouyhjw", U'a'), kCyrillic = bits(U"аеёиійоуыэюяьъ", U'а');
    if (letter - U'a' < 26u) return kLatin >> (letter - U'a') & 1;
    return letter - U'а' < 64u ? kCyrillic >> (letter - U'а') & 1 : letter >= 0xC0 && letter < 0x250;
}

// Whether two words may be spellings, inflections or transliterations of one name.
inline bool one_name(Letters one, Letters other) {
    constexpr size_t kLongest = 24;
    if (script_of(one[0]) != script_of(other[0])) return true;
    // Each ideograph or syllable of Korean says so much that one in common will do.
    if (one[0] >= 0x3400) return one.find_first_of(other.substr(0, kLongest)) != Letters::npos;
    one = one.substr(0, kLongest), other = other.substr(0, kLongest);
    if (one.size() > other.size()) std::swap(one, other);
    if (one.size() >= 3 && other.find(one) != Letters::npos) return true;
    int costs[kLongest + 1] = {}, weights[kLongest];  // in halves of an edit
    for (size_t j = 0; j < other.size(); ++j) costs[j + 1] = costs[j] + (weights[j] = is_unstable(other[j]) ? 1 : 2);
    for (char32_t letter : one) {
        const int weight = is_unstable(letter) ? 1 : 2;
        int diagonal = costs[0];
        costs[0] += weight;
        for (size_t j = 0; j < other.size(); ++j) {
            const bool accented = (letter > 127) != (other[j] > 127);
            const int change = letter == other[j] ? 0 : accented ? 1 : std::max(weight, weights[j]);
            const int cost = std::min({diagonal + change, costs[j + 1] + weight, costs[j] + weights[j]});
            diagonal = costs[j + 1], costs[j + 1] = cost;
        }
    }
    return 3 * costs[other.size()] <= 2 * static_cast<int>(other.size());
}

}  // namespace labdep::meaning
