// Finds the tags, placeholders and addresses that a translation has to carry over unchanged.
#pragma once

#include <algorithm>
#include <string_view>

namespace labdep::encoder {

namespace markup {

using Text = std::u32string_view;

constexpr size_t kLongestTag = 200;
constexpr size_t kLongestPlaceholder = 48;

inline bool is_letter(char32_t c) { return (c | 32) - U'a' < 26u; }
inline bool is_digit(char32_t c) { return c - U'0' < 10u; }
inline bool is_name_part(char32_t c) { return is_letter(c) || is_digit(c) || c == U'_'; }
inline bool among(char32_t c, Text some) { return some.find(c) != Text::npos; }
inline char32_t at(Text text, size_t index) { return index < text.size() ? text[index] : 0; }
inline bool opens_with(Text text, Text prefix) { return text.substr(0, prefix.size()) == prefix; }

// <b>, </b>, <a href="...">, <1/>. A decoder's <unk> stands for a word, and no translation has to carry it over.
inline size_t tag(Text text) {
    if (opens_with(text, U"<unk>") || opens_with(text, U"<UNK>")) return 0;
    const size_t name = at(text, 1) == U'/' ? 2 : 1;
    const size_t close = text.substr(0, kLongestTag).find_first_of(U"<>", 1);
    if (close == Text::npos || text[close] != U'>') return 0;
    return is_letter(at(text, name)) || (is_digit(at(text, name)) && close <= name + 3) ? close + 1 : 0;
}

// {name}, {0}, {{ name }}, and after "$" or "%"
inline size_t braces(Text text, size_t open) {
    const bool doubled = at(text, open + 1) == U'{';
    for (size_t end = open + 1 + doubled; end < std::min(text.size(), kLongestPlaceholder); ++end) {
        if (text[end] == U'}') return end + 1 + (doubled && at(text, end + 1) == U'}');
        if (text[end] == U'{' || (text[end] == U' ' && !doubled)) break;
    }
    return 0;
}

// %d, %1$s, %(name)s, %.2f, %@, %1
inline size_t conversion(Text text) {
    size_t end = 1;
    if (at(text, end) == U'(') {
        while (end < kLongestPlaceholder && is_name_part(at(text, end + 1))) ++end;
        if (at(text, end + 1) != U')') return 0;
        end += 2;
    }
    while (end < kLongestPlaceholder && (is_digit(at(text, end)) || among(at(text, end), U"$.l"))) ++end;
    return among(at(text, end), U"sdifux@") && !is_letter(at(text, end + 1)) ? end + 1 : 0;
}

// To the first character that cannot be in an address, less the punctuation that follows one in prose.
inline size_t address(Text text) {
    size_t end = 0;
    while (end < text.size() && text[end] > U' ' && text[end] < 127 && !among(text[end], U"<>\"")) ++end;
    while (end && among(text[end - 1], U".,;:!?)]'")) --end;
    return end;
}

// user@example.org
inline size_t mailbox(Text text) {
    const auto in_name = [&](size_t index) { return is_name_part(at(text, index)) || among(at(text, index), U".-+"); };
    size_t sign = 0;
    while (sign < 64 && in_name(sign)) ++sign;
    if (at(text, sign) != U'@') return 0;
    size_t end = sign + 1;
    while (end < sign + 256 && in_name(end)) ++end;
    while (!is_name_part(text[end - 1]) && end > sign + 1) --end;
    return text.substr(sign, end - sign).find(U'.') != Text::npos ? end : 0;
}

}  // namespace markup

// The length of the markup that `text` starts with, or 0. `may_have_mailbox` spares most words a look ahead.
inline size_t markup_length(std::u32string_view text, bool may_have_mailbox) {
    using namespace markup;
    switch (text[0]) {
        case U'<': return tag(text);
        case U'{': return braces(text, 0);
        case U'$': return at(text, 1) == U'{' ? braces(text, 1) : 0;
        case U'%': return at(text, 1) == U'{' ? braces(text, 1) : conversion(text);
        case U'h':
        case U'w':
            if (opens_with(text, U"http://") || opens_with(text, U"https://") || opens_with(text, U"www."))
                return address(text);
    }
    return may_have_mailbox && is_name_part(text[0]) ? mailbox(text) : 0;
}

}  // namespace labdep::encoder
