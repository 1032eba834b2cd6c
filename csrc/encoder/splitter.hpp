// Text to words, and words to pieces, in any script and with no knowledge of the language.
#pragma once

#include "encoder/analysis.hpp"
#include "encoder/markup.hpp"
#include "encoder/vocabulary.hpp"

namespace labdep::encoder {

constexpr int kShapes = 64;

// What the network reads: each word's pieces, and a number below kShapes for its kind, case and count of pieces.
struct Pieces {
    std::vector<int32_t> ids;
    std::vector<uint32_t> ends;  // per word
    std::vector<uint8_t> shapes;
};

// Scratch space for one thread.
class Splitter {
public:
    // Fills in the rest of `words` from its text.
    void split(const Vocabulary& vocabulary, Words& words, Pieces& pieces) {
        vocabulary_ = &vocabulary, words_ = &words;
        const std::u32string_view text = words.text;
        words.letters.resize(text.size());
        tokens_.clear();
        letters_ = 0, opens_sentence_ = true;
        const bool may_have_mailbox = text.find(U'@') != text.npos;
        for (uint32_t at = 0; at < text.size();) {
            const Class type = vocabulary.character(text[at]).type();
            if (type == Class::kSpace) {
                ++at;
            } else if (const size_t length = markup_length(text.substr(at), may_have_mailbox)) {
                at = add_markup(at, at + static_cast<uint32_t>(length));
            } else {
                at = type == Class::kUnspaced ? add_unspaced(at)
                     : type == Class::kDigit  ? add_digits(at)
                     : type == Class::kSign   ? add_sign(at)
                                              : add_letters(at);
            }
        }
        words.letters.resize(letters_);
        words.tokens = tokens_;
        find_pieces(pieces);
    }

private:
    static constexpr size_t kRememberedWords = 1 << 13;

    // How a word of several pieces was cut before. Cutting costs ten times as much as looking here.
    struct Remembered {
        uint64_t vocabulary = 0;
        uint64_t hash = 0;
        int32_t pieces[4] = {};
    };

    Character character(uint32_t at) const {
        return at < words_->text.size() ? vocabulary_->character(words_->text[at]) : Character{0};
    }

    std::u32string_view letters_since(uint32_t first) const { return {words_->letters.data() + first, letters_ - first}; }

    std::u32string_view letters_up_to(uint32_t last, uint32_t most) const {
        return {words_->letters.data() + last - std::min(last, most), std::min(last, most)};
    }

    uint32_t add_letters(uint32_t start) {
        const uint32_t first = letters_;
        char32_t* out = words_->letters.data() + first;
        uint32_t length = 0, capitals = 0;
        uint64_t hash = piece_seed(true);
        // The first character is taken whatever its class, so that a damaged table cannot stall the splitter.
        Character c = character(start);
        do {
            hash = extend_hash(hash, out[length] = c.folded());
            capitals |= c.capital() << (length & 31);
            c = character(start + ++length);
        } while (c.type() == Class::kLetter || c.type() == Class::kMark);
        letters_ += length;
        return add_token(Kind::kLetters, start, start + length, first, hash, capitals);
    }

    uint32_t add_digits(uint32_t start) {
        const uint32_t first = letters_;
        uint32_t end = start;
        for (;; ++end) {
            // Full-width commas fold to plain ones, but they part the clauses of a sentence, not the digits of a number.
            const bool joins = end > start && markup::among(markup::at(words_->text, end), U".,．٫٬");
            if (character(end + joins).type() != Class::kDigit) break;
            words_->letters[letters_++] = character(end).folded();
        }
        const uint64_t hash = piece_hash(letters_since(first), true);
        return add_token(Kind::kDigits, start, end, first, hash, 0);
    }

    uint32_t add_sign(uint32_t start) {
        char32_t sign = character(start).folded();
        uint32_t end = start + 1;
        if (sign == U'.' && character(end).folded() == U'.' && character(end + 1).folded() == U'.') sign = U'…', end += 2;
        while (character(end).type() == Class::kMark) ++end;
        words_->letters[letters_++] = sign;
        const uint64_t hash = extend_hash(piece_seed(false), sign);
        add_token(Kind::kSign, start, end, letters_ - 1, hash, 0);
        if (markup::among(sign, U".!?:…")) opens_sentence_ = true;
        return end;
    }

    uint32_t add_markup(uint32_t start, uint32_t end) {
        const uint32_t first = letters_;
        for (uint32_t at = start; at < end; ++at)
            if (character(at).type() != Class::kSpace) words_->letters[letters_++] = character(at).folded();
        return add_token(Kind::kMarkup, start, end, first, piece_hash(letters_since(first), true), 0);
    }

    // Spaces inside the run are passed over, so text that a segmenter has split gives the same words.
    uint32_t add_unspaced(uint32_t start) {
        const uint32_t first = letters_;
        places_.clear();
        for (uint32_t at = start; at < words_->text.size(); ++at) {
            const Character c = character(at);
            if (c.type() == Class::kSpace) continue;
            if (c.type() != Class::kUnspaced && c.type() != Class::kMark) break;
            words_->letters[letters_++] = c.folded();
            places_.push_back(at);
        }
        uint32_t from = 0;
        for (const auto& [piece, end] : cutter_.cut(*vocabulary_, letters_since(first), false)) {
            letters_ = first + end;
            const uint64_t hash = piece_hash(letters_since(first + from), false);
            add_token(Kind::kUnspaced, places_[from], places_[end - 1] + 1, first + from, hash, 0);
            from = end;
        }
        return places_.back() + 1;
    }

    uint32_t add_token(Kind kind, uint32_t start, uint32_t end, uint32_t first, uint64_t hash, uint32_t capitals) {
        vocabulary_->prefetch(hash);
        const bool after_space = start && character(start - 1).type() == Class::kSpace;
        tokens_.emplace_back() = {hash, start, end, first, letters_, capitals, kind, after_space, opens_sentence_};
        if (kind != Kind::kSign && kind != Kind::kMarkup) opens_sentence_ = false;
        return end;
    }

    void find_pieces(Pieces& pieces) {
        const int size = words_->size();
        wholes_.resize(size), pieces.ends.resize(size), pieces.shapes.resize(size), pieces.ids.clear();
        for (const Token& token : tokens_) vocabulary_->prefetch_entries(token.hash);
        for (int word = 0; word < size; ++word) wholes_[word] = vocabulary_->find(tokens_[word].hash);
        for (int word = 0; word < size; ++word) {
            const Token& token = tokens_[word];
            const size_t before = pieces.ids.size();
            if (!wholes_[word] && (token.kind == Kind::kLetters || token.kind == Kind::kDigits))
                add_cut(words_->folded(word), token.hash, pieces.ids);
            else if (!wholes_[word] && token.kind == Kind::kUnspaced)  // one letter says little without the two before it
                pieces.ids.push_back(vocabulary_->stand_in(piece_hash(letters_up_to(token.last, 3), false)));
            else pieces.ids.push_back(token.kind == Kind::kMarkup ? kUnknownPiece : wholes_[word]);
            const int casing = (token.capitals > 1) + (token.capitals == 1) * (3 - token.opens_sentence);
            const int form = token.kind == Kind::kLetters ? casing : 3 + static_cast<int>(token.kind);
            pieces.shapes[word] = static_cast<uint8_t>(8 * form + std::min<size_t>(pieces.ids.size() - before, 8) - 1);
            pieces.ends[word] = static_cast<uint32_t>(pieces.ids.size());
        }
    }

    void add_cut(std::u32string_view letters, uint64_t hash, std::vector<int32_t>& ids) {
        if (remembered_.empty()) remembered_.resize(kRememberedWords);
        Remembered& known = remembered_[hash >> 40 & (kRememberedWords - 1)];
        if (known.hash == hash && known.vocabulary == vocabulary_->serial) {
            for (int32_t piece : known.pieces)
                if (piece >= 0) ids.push_back(piece);
            return;
        }
        const auto& cuts = cutter_.cut(*vocabulary_, letters, true);
        for (const auto& cut : cuts) ids.push_back(cut.piece ? cut.piece : vocabulary_->stand_in(extend_hash(hash, cut.end)));
        if (cuts.size() > std::size(known.pieces)) return;
        known = {vocabulary_->serial, hash, {-1, -1, -1, -1}};
        std::copy(ids.end() - cuts.size(), ids.end(), known.pieces);
    }

    const Vocabulary* vocabulary_ = nullptr;
    Words* words_ = nullptr;
    uint32_t letters_ = 0;
    bool opens_sentence_ = true;
    std::vector<Token> tokens_;
    std::vector<int32_t> wholes_;  // each word as one piece, if there is one
    std::vector<uint32_t> places_;
    std::vector<Remembered> remembered_;
    PieceCutter cutter_;
};

}  // namespace labdep::encoder
