// The pieces of one CoNLL-U line.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace labdep::conllu {

enum Column { kId, kForm, kLemma, kTag, kLanguageTag, kFeats, kHead, kRelation, kEnhanced, kMisc, kColumns };

inline bool is_space(char c) { return c == ' ' || c == '\t' || c == '\r'; }

// Also drops a BOM, which joined files have in the middle.
inline std::string_view trim(std::string_view text) {
    if (text.size() >= 3 && text[0] == '\xef' && text[1] == '\xbb' && text[2] == '\xbf') text.remove_prefix(3);
    while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
    while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
    return text;
}

inline char lower(char c) { return c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c; }

inline void lower_ascii(std::string_view text, std::string& lowered) {
    lowered.assign(text);
    for (char& c : lowered) c = lower(c);
}

// Ignores the case of ASCII letters.
inline bool same(std::string_view a, std::string_view b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](char x, char y) { return lower(x) == lower(y); });
}

inline bool is_missing(std::string_view column) { return column.empty() || column == "_"; }

inline bool is_ascii(std::string_view text) {
    unsigned char bits = 0;
    for (unsigned char c : text) bits |= c;
    return bits < 0x80;
}

// Whether the clean-up of text is sure to leave this word as it is.
inline bool is_clean_ascii(std::string_view text) {
    const auto plain = [](unsigned char c) { return c > ' ' && c < 0x7f && c != '&' && c != '@'; };
    return !text.empty() && std::all_of(text.begin(), text.end(), plain);
}

// A whole number of at most nine digits, or -1.
inline long parse_count(std::string_view digits) {
    if (digits.empty() || digits.size() > 9) return -1;
    long count = 0;
    for (char c : digits) {
        if (c < '0' || c > '9') return -1;
        count = 10 * count + (c - '0');
    }
    return count;
}

// Whether this is the ID of a multiword token ("3-4") or of an empty node ("3.1").
inline bool names_no_word(std::string_view id) {
    const size_t mark = std::find_if(id.begin(), id.end(), [](char c) { return c == '-' || c == '.'; }) - id.begin();
    return mark < id.size() && parse_count(id.substr(0, mark)) >= 0 && parse_count(id.substr(mark + 1)) >= 0;
}

// Reads "# key = value", or returns false for "# key".
inline bool split_comment(std::string_view line, std::string_view& key, std::string_view& value) {
    const size_t equals = line.find('=');
    key = trim(line.substr(1, equals - 1));
    if (equals == line.npos) return false;
    value = trim(line.substr(equals + 1));
    return true;
}

// What follows a line's first column, without the white space before it.
inline std::string_view after_first_column(std::string_view line) {
    return trim(line.substr(std::min(line.find('\t'), line.size())));
}

// Writes at most kColumns columns, and returns how many the line has.
inline int split_columns(std::string_view line, std::string_view* columns) {
    int count = 0;
    for (size_t start = 0, end = 0; end <= line.size(); ++end) {
        if (end < line.size() && line[end] != '\t') continue;
        if (count < kColumns) columns[count] = trim({line.data() + start, end - start});
        ++count;
        start = end + 1;
    }
    return count;
}

}  // namespace labdep::conllu
