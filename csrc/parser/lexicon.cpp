#include "parser/lexicon.hpp"

namespace labdep {
namespace {

constexpr size_t kLongestPiece = 24;  // bytes
constexpr int kLongestLemmaEnding = 5;

// FNV-1a: stored embeddings depend on it, so it cannot be the standard library's hash.
int32_t ending_row(std::string_view lower, int characters) {
    uint32_t hash = 2166136261u + characters;
    for (const char byte : lower.substr(last_characters(lower, characters)))
        hash = (hash ^ static_cast<uint8_t>(byte)) * 16777619u;
    return kShapes + static_cast<int32_t>((hash ^ hash >> 15) % kEndingBuckets);
}

}  // namespace

Vocabulary::Vocabulary(const Characters& characters, std::string pieces)
    : characters_(characters), pieces_(std::move(pieces)) {
    if (size() == 0) throw std::invalid_argument("its vocabulary is empty");
}

WordRows Vocabulary::rows(std::string_view form, std::string& lower) const {
    lower.clear();
    const uint32_t seen = characters_.append_lower(form, lower);
    size_t first = 0;
    const bool capital = !form.empty() && (characters_.flags(next_character(form, first)) & kUpper);

    WordRows rows{};
    rows.spelling[1] = ending_row(lower, 2);
    rows.spelling[2] = ending_row(lower, 3);
    // Longest piece first. The byte before a continuation is spent, so it can hold the marking space.
    for (size_t at = 0; rows.piece_count < kMostPieces && at < lower.size();) {
        const size_t start = at > 0 ? at - 1 : 0;
        if (at > 0) lower[start] = ' ';
        size_t end = std::min(lower.size(), at + kLongestPiece);
        int row = -1;
        for (; end > at; --end)
            if ((end == lower.size() || starts_character(lower[end])) &&
                (row = pieces_.find({lower.data() + start, end - start}).row) >= 0)
                break;
        rows.pieces[rows.piece_count++] = std::max(row, 0);
        if (row >= 0) {
            at = end;
        } else {
            next_character(lower, at);
        }
    }
    rows.piece_count = std::max(rows.piece_count, 1);
    rows.spelling[0] = static_cast<int32_t>(seen & (kLetter | kDigit | kUpper | kLower)) | capital << 4 |
                       (rows.piece_count > 1) << 5;
    return rows;
}

Lemmatizer::Lemmatizer(const Characters& characters, const Vocabulary& vocabulary, std::string listed,
                       std::string rules)
    : characters_(characters), vocabulary_(vocabulary), listed_(std::move(listed)), rules_(std::move(rules)) {}

void Lemmatizer::find(std::string_view form, std::string_view tag, int tag_class, Lemma& lemma) const {
    lemma.key.assign(tag).push_back(' ');
    characters_.append_lower(form, lemma.key);
    if (const auto& entry = listed_.find(lemma.key)) {
        lemma.text = listed_.value(entry);
    } else {
        lemma.lower_form.assign(lemma.key, tag.size() + 1);
        apply_rules(form, tag_class, lemma);
    }
    if (lemma.text.empty()) lemma.text = form;
    lemma.folded.clear();
    // Python lowers a few letters by context. Writing such a lemma in lower case keeps it equal once read back.
    if (characters_.append_lower(lemma.text, lemma.folded) & kIrregularCase) lemma.text = lemma.folded;
}

void Lemmatizer::apply_rules(std::string_view form, int tag_class, Lemma& lemma) const {
    const std::string_view lower = lemma.lower_form;
    lemma.key = std::to_string(tag_class) + ' ';
    const size_t prefix = lemma.key.size();
    std::string_view rules;
    for (int length = kLongestLemmaEnding; rules.empty() && length >= 0; --length) {
        lemma.key.resize(prefix);
        rules = rules_.value(rules_.find(lemma.key.append(lower.substr(last_characters(lower, length)))));
    }
    lemma.text.clear();
    // The likeliest rule that gives a known word, or else the likeliest.
    while (!rules.empty()) {
        const std::string_view rule = take_field(rules, '\t');
        if (rule.size() < 2) continue;
        const auto edit = [&](std::string_view word, std::string& out) {
            out.assign(word.substr(0, last_characters(word, rule[1] - '0'))).append(rule.substr(2));
        };
        edit(lower, lemma.key);
        const bool known = vocabulary_.has_word(lemma.key);
        if (known || lemma.text.empty()) edit(rule[0] == 'K' ? form : lower, lemma.text);
        if (known) return;
    }
}

}  // namespace labdep
