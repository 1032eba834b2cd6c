#include "parser/tokenizer.hpp"

#include "kbest/kbest.hpp"

namespace labdep {
namespace {

constexpr int kLongestEnding = 8;
constexpr int kLongestRuledToken = 200;  // longer ones are noise, and would make the rules quadratic

bool among(char32_t code, std::u32string_view set) { return set.find(code) != set.npos; }
bool ends_sentence(char32_t code) { return among(code, U".!?。！？؟।"); }

size_t tail(std::string_view text) {
    return static_cast<uint8_t>(text[text.size() - 2]) << 8 | static_cast<uint8_t>(text.back());
}

}  // namespace

void WordBatch::end_sentence(uint32_t end) {
    while (end - sentences.back() > kMaxSentenceWords) {
        const uint32_t limit = sentences.back() + kMaxSentenceWords;
        uint32_t cut = limit;
        const auto is_pause = [&](std::string_view form) { return form == "," || form == ";" || form == ":"; };
        while (cut > limit - kMaxSentenceWords / 2 && !is_pause(word(cut - 1))) --cut;
        sentences.push_back(is_pause(word(cut - 1)) ? cut : limit);
    }
    if (end > sentences.back()) sentences.push_back(end);
}

// One pass over one segment. Positions count characters.
class Tokenizer::Scan {
   public:
    Scan(const Tokenizer& rules, std::string_view text, WordBatch& batch) : rules_(rules), text_(text), batch_(batch) {
        letters_.reserve(text.size() + 3);
        lower_.reserve(text.size());
        for (size_t at = 0; at < text.size();) {
            const auto start = static_cast<uint32_t>(at);
            const char32_t code = next_character(text, at);
            const uint32_t flags = rules.characters_.flags(code);
            letters_.push_back({code, flags, start, static_cast<uint32_t>(lower_.size())});
            append_character(lower_, rules.characters_.lower(code));
            cased_ |= (flags & kUpper) != 0;
        }
        size_ = static_cast<int>(letters_.size());
        // Spaces after the end spare the rules their bounds checks.
        letters_.resize(size_ + 3,
                        {U' ', kSpace, static_cast<uint32_t>(text.size()), static_cast<uint32_t>(lower_.size())});
    }

    void run() {
        for (int at = 0; at < size_;) {
            if (is(at, kSpace)) {
                ++at;
                continue;
            }
            if (stop_ != Stop::none) consider_break(at);
            at = is(at, kLetter | kDigit) ? read_word(at) : read_marks(at);
        }
        batch_.end_sentence(batch_.word_count());
        batch_.end_segment();
    }

   private:
    struct Letter {
        char32_t code;
        uint32_t flags, byte, lower_byte;
    };
    enum class Stop { none, plain, quoted_question };

    char32_t code(int at) const { return letters_[at].code; }
    bool is(int at, uint32_t flags) const { return letters_[at].flags & flags; }
    bool in_word(int at) const { return is(at, kLetter | kDigit); }
    std::string_view lower(int from, int to) const {
        return {lower_.data() + letters_[from].lower_byte, letters_[to].lower_byte - letters_[from].lower_byte};
    }
    std::string_view written(int from, int to) const {
        return text_.substr(letters_[from].byte, letters_[to].byte - letters_[from].byte);
    }
    void emit(int from, int to) {
        if (to > from) batch_.add_word(written(from, to));
    }
    static int length(std::string_view text) {
        return static_cast<int>(std::count_if(text.begin(), text.end(), starts_character));
    }

    // Called at each token after a full stop, until one shows whether a new sentence begins.
    void consider_break(int at) {
        const char32_t next = code(at);
        if ((next == U'"' && in_quotes_) || among(next, U")]}»」』）") || (next == U'\'' && !in_word(at + 1))) {
            if (!last_stop_was_dot_) stop_ = Stop::quoted_question;
            return;
        }
        if (ends_sentence(next)) return;
        const bool runs_on = among(next, U",;:") || (is(at, kLower) && (cased_ || stop_ == Stop::quoted_question));
        if (!runs_on) batch_.end_sentence(batch_.word_count());
        stop_ = Stop::none;
    }

    int read_marks(int from) {
        const char32_t mark = code(from);
        int to = from + 1;
        if ((mark == U'\'' || mark == U'-') && is(to, kLetter)) {
            // A clitic that was split off already, as in tokenised text.
            while (is(to, kLetter)) ++to;
            if (clitic_length(from, to) == to - from) return emit(from, to), to;
            to = from + 1;
        }
        if (mark == U'\'' && from > 0 && code(to) == U' ' && is(to + 1, kLetter)) {
            // Older tokenisers leave the apostrophe alone: "john ' s".
            int end = to + 2;
            while (is(end, kLetter)) ++end;
            if (rules_.endings_.contains("'" + std::string(lower(to + 1, end)))) {
                batch_.text.push_back('\'');
                return emit(to + 1, end), end;
            }
        }
        if (ends_sentence(mark)) {
            while (ends_sentence(code(to))) ++to;
            const bool ellipsis = to - from > 1 && mark == U'.';
            if (!ellipsis) stop_ = Stop::plain;
            last_stop_was_dot_ = mark == U'.';
        } else if (mark == U'"') {
            in_quotes_ = !in_quotes_;
        } else if (among(mark, U"-*=_+<>~#`'^")) {
            while (code(to) == mark) ++to;
        }
        emit(from, to);
        return to;
    }

    // Whether the mark at `at`, between two letters or digits, is part of the word.
    bool joins(int at) const {
        if (is(at - 1, kDigit) && is(at + 1, kDigit) && among(code(at), U",:/")) return true;
        // A missing space after a full stop is common in MT output.
        if (code(at) == U'.') return !(is(at - 1, kLower) && is(at + 1, kUpper) && is(at + 2, kLower));
        return among(code(at), U"'-&_@");
    }

    int read_word(int from) {
        int to = from + 1;
        while (in_word(to)) ++to;
        if (code(to) == U':' && code(to + 1) == U'/' && code(to + 2) == U'/') {
            while (!is(to, kSpace)) ++to;
            while (!in_word(to - 1) && code(to - 1) != U'/') --to;
            return emit(from, to), to;
        }
        const int plain_end = to;
        while (!is(to, kSpace) && in_word(to + 1) && joins(to))
            for (++to; in_word(to);) ++to;
        if (to - from > kLongestRuledToken) return emit(from, to), to;
        if ((code(to) == U'.' && keeps_dot(from, to)) ||
            (code(to) == U'\'' && rules_.prefixes_.contains(lower(from, to + 1))))
            return emit(from, to + 1), to + 1;
        if (const int end = mend_clitic(from, to); end > to) return end;
        split(from, to, to > plain_end);
        return to;
    }

    bool keeps_dot(int from, int to) const {
        if (code(to + 1) == U'.') return false;
        if (rules_.tokens_.contains(lower(from, to + 1))) return true;
        if (to - from > 2 && code(to - 2) == U'.' && is(to - 1, kLetter)) return true;  // U.S.
        if (to + 3 >= size_) return false;
        if (to - from == 1 && is(from, kUpper | kLower)) return true;  // an initial
        return rules_.ordinal_dots_ && to - from <= 2 && is(from, kDigit) && is(to - 1, kDigit);
    }

    // Moses writes "don 't" or "don ' t" where treebanks have "do n't". Returns the end of what it read.
    int mend_clitic(int from, int to) {
        if (code(to) != U' ' || code(to + 1) != U'\'') return to;
        const int last = to + 2 + (code(to + 2) == U' ');
        if (!is(last, kLetter) || in_word(last + 1)) return to;
        const std::string clitic = std::string(lower(to - 1, to)).append("'").append(lower(last, last + 1));
        if (rules_.endings_.value(rules_.endings_.find(clitic)) != clitic) return to;
        emit(from, to - 1);
        batch_.text.append(written(to - 1, to)).push_back('\'');
        return emit(last, last + 1), last + 1;
    }

    int clitic_length(int from, int to) const {
        if (to - from < 2 || !rules_.ending_tails_[tail(lower(from, to))]) return 0;
        for (int start = std::max(from, to - kLongestEnding); start < to - 1; ++start)
            if (const auto& entry = rules_.endings_.find(lower(start, to)))
                return std::min(length(rules_.endings_.value(entry)), to - start);
        return 0;
    }

    void split(int from, int to, bool has_marks) {
        if (const auto& entry = rules_.tokens_.find(lower(from, to)))
            return expand(from, to, rules_.tokens_.value(entry));
        if (const int clitic = clitic_length(from, to); clitic > 0) {
            if (to - clitic > from) split(from, to - clitic, has_marks);
            return emit(to - clitic, to);
        }
        for (int at = from + 1; has_marks && at < to - 1; ++at) {
            if (code(at) == U'@') break;
            if (code(at) != U'\'' && code(at) != U'-') continue;
            const bool listed = rules_.prefixes_.contains(lower(from, at + 1));
            if (code(at) == U'\'' && listed) return emit(from, at + 1), split(at + 1, to, true);
            if (code(at) == U'-' && !listed && rules_.split_hyphens_)
                return emit(from, at), emit(at, at + 1), split(at + 1, to, true);
        }
        emit(from, to);
    }

    // Words that spell the token keep its case ("Can", "not"); others come from the table ("zu", "dem").
    void expand(int from, int to, std::string_view words) {
        if (words.empty()) return emit(from, to);
        for (int at = from; !words.empty();) {
            const std::string_view word = take_field(words, ' ');
            const int end = at + length(word);
            if (end <= to && lower(at, end) == word) {
                emit(at, end);
            } else if (const auto first = lower(from, from + 1); at == from && word.substr(0, first.size()) == first) {
                batch_.text.append(written(from, from + 1));
                batch_.add_word(word.substr(first.size()));
            } else if (!word.empty()) {
                batch_.add_word(word);
            }
            at = std::min(end, to);
        }
    }

    const Tokenizer& rules_;
    std::string_view text_;
    WordBatch& batch_;
    std::vector<Letter> letters_;
    std::string lower_;
    int size_ = 0;
    bool cased_ = false, in_quotes_ = false, last_stop_was_dot_ = false;
    Stop stop_ = Stop::none;
};

Tokenizer::Tokenizer(const Characters& characters, const TokenRules& rules)
    : characters_(characters),
      tokens_(rules.tokens),
      endings_(rules.endings),
      prefixes_(rules.prefixes),
      split_hyphens_(rules.split_hyphens),
      ordinal_dots_(rules.ordinal_dots) {
    for (const auto& entry : endings_.slots())
        if (entry.key_size >= 2) ending_tails_.set(tail(endings_.key(entry)));
}

void Tokenizer::add_segment(std::string_view text, WordBatch& batch) const { Scan(*this, text, batch).run(); }

}  // namespace labdep
