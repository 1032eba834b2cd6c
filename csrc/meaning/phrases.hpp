// Looks a segment's words up in the lexicon, the longest phrase first.
#pragma once

#include <algorithm>

#include "encoder/analysis.hpp"
#include "encoder/vocabulary.hpp"
#include "meaning/lexicon.hpp"
#include "meaning/spelling.hpp"
#include "meaning/terms.hpp"

namespace labdep::meaning {

// Scratch space for one thread.
class PhraseReader {
public:
    // Fills in the marks of the words, and returns the terms that numbers are made of. They last until the next call.
    const std::vector<Term>& read(const Lexicon& lexicon, encoder::Analysis& segment) {
        lexicon_ = &lexicon, segment_ = &segment, tokens_ = segment.words.tokens.data(), size_ = segment.size();
        terms_.clear();
        segment.marks.words.assign(size_, {});
        for (int word = 0; word < size_; ++word) {
            const encoder::Token& token = tokens_[word];
            lexicon.prefetch(token.hash);
            segment.marks.words[word].flags = token.is_written_in_letters() * Word::kContent | (token.kind == Kind::kSign) * Word::kSign;
        }
        choose_languages();
        for (int word = 0; word < size_;) {
            const encoder::Token& token = tokens_[word];
            if (token.kind == Kind::kDigits) terms_.push_back({{word, word + 1}, token.first, token.last, true});
            const bool is_word = token.kind != Kind::kDigits && token.kind != Kind::kMarkup;
            word = !is_word ? word + 1 : by_letter(word) ? read_letters(word) : read_words(word);
        }
        return terms_;
    }

private:
    using Kind = encoder::Kind;

    static constexpr int kEntries = 12;
    static constexpr int kLongestPhrase = 24;
    static constexpr int kSureOfLanguage = 10, kVoters = 16;  // words

    struct Found {
        Entry entries[kEntries];
        int count = 0;

        bool has(Mark mark) const { return std::any_of(entries, entries + count, [mark](Entry entry) { return entry.mark() == mark; }); }
    };

    // The encoder is in doubt about short text, and "be" negates in Lithuanian. So the words that the lexicon knows vote.
    void choose_languages() {
        const uint64_t plausible = segment_->marks.languages = segment_->languages;
        if (size_ >= kSureOfLanguage && !(plausible & (plausible - 1))) return;
        const bool is_short = size_ < kSureOfLanguage;
        uint64_t candidates = is_short ? plausible | lexicon_->usual_languages() : plausible;
        uint8_t votes[64] = {};
        for (int word = 0; word < std::min(size_, kVoters); ++word) {
            if (tokens_[word].kind > Kind::kUnspaced) continue;
            if (by_letter(word)) return;
            uint64_t known = is_short ? lexicon_->homes(tokens_[word].hash) : 0;
            if (!~known) continue;
            candidates |= known;
            if (!known) lexicon_->find(tokens_[word].hash, candidates, [&](Entry entry) { known |= uint64_t{1} << entry.language(); });
            for (; known; known &= known - 1) ++votes[__builtin_ctzll(known)];
        }
        int most = 0;
        for (uint64_t left = candidates; left; left &= left - 1) {
            const int language = __builtin_ctzll(left);
            const uint64_t bit = uint64_t{1} << language;
            const int score = 3 * votes[language] + (plausible & bit ? 2 : 0) + (lexicon_->usual_languages() & bit ? 2 : 0);
            if (score > most) most = score, segment_->marks.languages = 0;
            if (score == most) segment_->marks.languages |= bit;
        }
    }

    // Korean is written with spaces, but its endings are too many to list.
    bool by_letter(int word) const {
        return tokens_[word].kind == Kind::kUnspaced || is_hangul(segment_->words.letters[tokens_[word].first]);
    }

    // Replaces `found` and sets `end` to `here` if the phrase has entries. Returns whether a longer one starts with it.
    template <class Place>
    bool probe(uint64_t hash, Found& found, Place here, Place& end) const {
        bool opens = false;
        lexicon_->find(hash, segment_->marks.languages, [&](Entry entry) {
            if (entry.mark() == Mark::kOpening) return void(opens = true);
            if (end != here) end = here, found.count = 0;
            if (found.count < kEntries) found.entries[found.count++] = entry;
        });
        return opens;
    }

    int read_words(int first) {
        Found found;
        int end = first;
        uint64_t hash = tokens_[first].hash;
        for (int next = first + 1; probe(hash, found, next, end) && next < size_ && next - first < kLongestPhrase; ++next) {
            hash = encoder::extend_hash(hash, U' ');
            for (char32_t letter : segment_->words.folded(next)) hash = encoder::extend_hash(hash, letter);
        }
        if (end == first) return first + 1;
        record(found, {first, end}, tokens_[first].first, tokens_[end - 1].last);
        return end;
    }

    int read_letters(int word) {
        const bool spaced = tokens_[word].kind != Kind::kUnspaced;
        int stop = word + 1;
        while (stop < size_ && by_letter(stop)) ++stop;
        const uint32_t limit = tokens_[stop - 1].last;
        const char32_t* letters = segment_->words.letters.data();
        for (uint32_t from = tokens_[word].first; from < limit;) {
            while (tokens_[word].last <= from) ++word;
            Found found;
            uint32_t to = from;
            uint64_t hash = encoder::piece_seed(false);
            for (uint32_t next = from; next < std::min(limit, from + kLongestPhrase); ++next)
                if (!probe(hash = encoder::extend_hash(hash, letters[next]), found, next + 1, to)) break;
            if (to > from + 1 && !spaced) prefer_scale(found, from, to);
            if (to == from) {
                from = spaced ? tokens_[word].last : from + 1;
                continue;
            }
            int last = word + 1;
            while (tokens_[last - 1].last < to) ++last;
            record(found, {word, last}, from, to);
            from = to;
        }
        return stop;
    }

    // After a numeral, 十分 and 万一 are no words: 二十分 is twenty minutes, and 一万一千 is 11,000. 千米 stays a unit.
    void prefer_scale(Found& found, uint32_t from, uint32_t& to) const {
        if (terms_.empty() || terms_.back().to != from || !(terms_.back().counts() || terms_.back().scale)) return;
        if (found.has(Mark::kUnit) || found.has(Mark::kScale) || found.has(Mark::kNumeral)) return;
        Found letter;
        uint32_t end = from;
        probe(encoder::extend_hash(encoder::piece_seed(false), segment_->words.letters[from]), letter, from + 1, end);
        if (letter.has(Mark::kScale)) found = letter, to = end;
    }

    void record(const Found& found, Range words, uint32_t from, uint32_t to) {
        const bool whole = from == tokens_[words.first].first && to == tokens_[words.last - 1].last;
        Word& word = segment_->marks.words[words.first];
        Term* term = nullptr;
        for (int i = 0; i < found.count; ++i) {
            const Entry entry = found.entries[i];
            const bool weak = entry.weak() || !(whole || entry.stem());
            switch (entry.mark()) {
                case Mark::kCommon:
                    if (whole) word.flags &= ~Word::kContent;
                    continue;
                case Mark::kRole:
                    if (!weak || ends_noun(entry, words, from, to)) word.role = static_cast<uint8_t>(entry.value()), segment_->marks.passive |= word.role == kPassive;
                    if (whole) set_all(words, 0, Word::kContent);
                    continue;
                case Mark::kNegation:
                    if (weak) word.flags |= Word::kWeakNegation;
                    else add_negation(words, whole);
                    continue;
                case Mark::kPerson:
                    if (tokens_[words.first].capitals & 2 && !shouts(words.first)) continue;  // "US" and "IT"
                    word.person |= entry.value(), word.flags |= weak ? Word::kWeakPerson : 0;
                    if (whole) set_all(words, 0, Word::kContent);
                    break;
                case Mark::kSense:
                    if (!word.sense) word.sense = entry.value(), word.flags |= weak ? Word::kWeakSense : 0;
                    break;
                case Mark::kNamed:
                    if (entry.weak() && !tokens_[words.first].capitals) continue;
                    word.named = entry.value();
                    break;
                case Mark::kNumeral: case Mark::kScale: case Mark::kNumberPart: case Mark::kUnit: case Mark::kMonth:
                    if (!term) term = &terms_.emplace_back(Term{words, from, to, false});
                    term->add(entry, weak);
                    continue;
                default: continue;
            }
            word.length = static_cast<uint8_t>(words.last - words.first);
        }
    }

    void add_negation(Range words, bool whole) {
        set_all(words, Word::kNegation, whole ? Word::kContent : 0);
        Range& all = segment_->marks.negations;
        all = {all.empty() ? words.first : all.first, words.last};
    }

    // A Japanese particle often shares a piece with the end of its noun.
    bool ends_noun(Entry entry, Range words, uint32_t from, uint32_t to) const {
        return entry.value() >= kFirstPostposition && from && to == tokens_[words.last - 1].last && !is_kana(segment_->words.letters[from - 1]);
    }

    bool shouts(int word) const { return (word && tokens_[word - 1].capitals & 2) || (word + 1 < size_ && tokens_[word + 1].capitals & 2); }

    void set_all(Range words, int set, int cleared) {
        for (int word = words.first; word < words.last; ++word) {
            uint8_t& flags = segment_->marks.words[word].flags;
            flags = static_cast<uint8_t>((flags | set) & ~cleared);
        }
    }

    const Lexicon* lexicon_ = nullptr;
    encoder::Analysis* segment_ = nullptr;
    const encoder::Token* tokens_ = nullptr;
    int size_ = 0;
    std::vector<Term> terms_;
};

}  // namespace labdep::meaning
