// Finds tags, placeholders and addresses that were lost, changed, added or misnested.
#pragma once

#include "encoder/markup.hpp"
#include "encoder/vocabulary.hpp"
#include "meaning/pair.hpp"

namespace labdep::meaning {

namespace markup {

using encoder::markup::Text;

inline bool listed(Text name, std::initializer_list<Text> names) { return std::find(names.begin(), names.end(), name) != names.end(); }

inline uint64_t extended(uint64_t hash, Text text) {
    for (char32_t letter : text)
        if (letter != U' ') hash = encoder::extend_hash(hash, letter);
    return hash;
}

// The values of some attributes are text for people, and are rightly translated.
inline uint64_t tag_value(Text tag) {
    uint64_t hash = 0;
    for (size_t at = 0; at < tag.size(); ++at) {
        const bool quote = tag[at] == U'"' || tag[at] == U'\'';
        if (!quote && !(tag[at] == U'/' && at + 2 == tag.size())) hash = encoder::extend_hash(hash, tag[at]);
        if (!quote) continue;
        for (Text name : {U"alt=", U"title=", U"label=", U"placeholder="})
            if (at >= name.size() && tag.substr(at - name.size(), name.size()) == name) {
                at = std::min(tag.find(tag[at], at + 1), tag.size());
                break;
            }
    }
    return hash;
}

inline Markup read_tag(const encoder::Words& words, int word) {
    const Text written = words.written(word), tag = words.folded(word);
    const bool closes = tag[1] == U'/';
    const Text name = tag.substr(1 + closes, written.find_first_of(U" />", 1 + closes) - 1 - closes);
    const bool lone = tag[tag.size() - 2] == U'/' || listed(name, {U"br", U"hr", U"img", U"input"});
    const bool formatting = listed(name, {U"b", U"i", U"u", U"em", U"strong", U"br", U"p", U"span"});
    return {word, closes ? Markup::kClosing : lone ? Markup::kLoneTag : Markup::kOpening, formatting, extended(0, name), tag_value(tag)};
}

// A conversion without a number takes the next argument, so "%s %d" equals "%2$d %1$s" and differs from "%d %s".
inline uint64_t placeholder_value(Text written, char32_t& next_argument) {
    const bool takes_next = written[0] == U'%' && written.find_first_of(U"$({") == Text::npos;
    if (!takes_next) return extended(0, written);
    const char32_t numbered[] = {U'%', next_argument++, U'$'};
    return extended(extended(0, {numbered, 3}), written.substr(1));
}

inline bool misnested(const std::vector<Markup>& marks) {
    std::vector<uint64_t> open;
    for (const Markup& mark : marks) {
        if (mark.shape == Markup::kOpening) open.push_back(mark.name);
        if (mark.shape != Markup::kClosing) continue;
        if (open.empty() || open.back() != mark.name) return true;
        open.pop_back();
    }
    return false;
}

}  // namespace markup

// Leaves the markup sorted by value, so that two segments' are compared in one pass.
inline void read_markup(const encoder::Words& words, Marks& marks) {
    char32_t next_argument = U'1';
    for (int word = 0; word < words.size(); ++word) {
        if (words.tokens[word].kind != encoder::Kind::kMarkup) continue;
        const markup::Text written = words.written(word);
        // A damaged table of characters can leave a tag too short to read.
        if (written[0] == U'<' && words.folded(word).size() > 2) marks.markup.push_back(markup::read_tag(words, word));
        else if (encoder::markup::among(written[0], U"{$%"))
            marks.markup.push_back({word, Markup::kPlaceholder, false, 0, markup::placeholder_value(written, next_argument)});
        else marks.markup.push_back({word, Markup::kAddress, false, 0, words.tokens[word].hash});
    }
    if (marks.markup.empty()) return;
    marks.misnested = markup::misnested(marks.markup);
    std::stable_sort(marks.markup.begin(), marks.markup.end(), [](const Markup& a, const Markup& b) { return a.value < b.value; });
}

class MarkupConflicts {
public:
    explicit MarkupConflicts(Pair& pair) : pair_(pair), left_(pair.findings.scratch) {}

    void find() {
        if (marks(kHypothesis).empty() && marks(kReference).empty()) return;
        match();
        const std::vector<int32_t>&added = left_[kHypothesis], &lost = left_[kReference];
        if (added.empty() && lost.empty()) return find_misnesting();
        // What is left over is taken in order: one of a shape in place of another is a change, not two errors.
        size_t next = 0;
        for (int32_t index : lost) {
            const Markup& mark = marks(kReference)[index];
            const bool changed = next < added.size() && marks(kHypothesis)[added[next]].shape == mark.shape;
            const Range instead = changed ? words(marks(kHypothesis)[added[next++]]) : Range{};
            pair_.report(Category::kMarkup, kReference, words(mark), instead, share(mark));
        }
        for (; next < added.size(); ++next) {
            const Markup& mark = marks(kHypothesis)[added[next]];
            const bool harmless = mark.formatting && !pair_[kHypothesis].marks.misnested;
            if (harmless) pair_.excuse(kHypothesis, words(mark));
            pair_.report(Category::kMarkup, kHypothesis, words(mark), {}, harmless ? 0.05f : share(mark));
        }
    }

private:
    const std::vector<Markup>& marks(int side) const { return pair_[side].marks.markup; }
    static Range words(const Markup& mark) { return {mark.word, mark.word + 1}; }

    // A pair of tags lost together is one error, but one lost alone leaves the text broken.
    float share(const Markup& mark) const {
        const bool paired = mark.shape <= Markup::kClosing && left_[kHypothesis].size() + left_[kReference].size() > 1;
        return paired ? 0.6f : 1;
    }

    void match() {
        size_t at[2] = {};
        left_[0].clear(), left_[1].clear();
        while (at[0] < marks(0).size() || at[1] < marks(1).size()) {
            const bool both = at[0] < marks(0).size() && at[1] < marks(1).size();
            if (both && marks(0)[at[0]].value == marks(1)[at[1]].value) {
                for (int side : {kHypothesis, kReference}) pair_.excuse(side, words(marks(side)[at[side]++]));
                continue;
            }
            const int side = both ? marks(1)[at[1]].value < marks(0)[at[0]].value : at[0] == marks(0).size();
            if (!only_tokenised(side, marks(side)[at[side]])) left_[side].push_back(static_cast<int32_t>(at[side]));
            ++at[side];
        }
        for (int side : {kHypothesis, kReference})
            std::sort(left_[side].begin(), left_[side].end(), [&](int a, int b) { return marks(side)[a].word < marks(side)[b].word; });
    }

    // The other side has the address's letters, which a tokeniser has split into words.
    bool only_tokenised(int side, const Markup& mark) const {
        if (mark.shape != Markup::kAddress) return false;
        const encoder::Words& other = pair_[1 - side].words;
        const markup::Text address = pair_[side].words.folded(mark.word);
        const int place = pair_.across(side, mark.word);
        for (int word = std::max(0, place - 64); word < std::min(other.size(), place + 64); ++word) {
            const encoder::Token& token = other.tokens[word];
            if (token.kind != encoder::Kind::kMarkup && other.letters.compare(token.first, address.size(), address) == 0) return true;
        }
        return false;
    }

    void find_misnesting() {
        if (!pair_[kHypothesis].marks.misnested || pair_[kReference].marks.misnested) return;
        Range tags{pair_.size(kHypothesis), 0};
        for (const Markup& mark : marks(kHypothesis))
            if (mark.shape <= Markup::kClosing) tags = {std::min(tags.first, mark.word), std::max(tags.last, mark.word + 1)};
        pair_.findings.conflicts.push_back({Category::kMarkup, {tags, {}}, 1});
    }

    Pair& pair_;
    std::vector<int32_t> (&left_)[2];  // per side, the markup that the other side lacks
};

}  // namespace labdep::meaning
