// Which synsets a lemma belongs to.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/segment.hpp"

namespace labdep {

class SynonymTable {
public:
    struct Synsets {
        const int32_t *first, *last;
        const int32_t* begin() const { return first; }
        const int32_t* end() const { return last; }
    };

    // Each line is a synset: n, v, a or r, then its lemmas, all separated by tabs.
    explicit SynonymTable(std::string text) : text_(std::move(text)) {
        if (text_.size() > INT32_MAX) throw std::invalid_argument("a synonym table must be under 2 GB");
        const size_t senses = std::count(text_.begin(), text_.end(), '\t');
        while ((size_t{1} << bits_) < 2 * senses) ++bits_;
        slots_.assign(size_t{1} << bits_, -1);
        lemmas_.reserve(senses + 1);
        std::vector<std::pair<int32_t, int32_t>> members;  // (lemma, synset)
        members.reserve(senses);
        for (size_t at = 0, synset = 0; at < text_.size(); ++at, ++synset) {
            const size_t tag = std::string_view("nvar").find(text_[at++]);
            if (tag > kAdv || text_[at] != '\t')
                throw std::invalid_argument("synset " + std::to_string(synset + 1) + " must start with n, v, a or r");
            while (text_[at] == '\t') {
                const size_t start = ++at;
                while (at < text_.size() && text_[at] != '\t' && text_[at] != '\n') ++at;
                members.emplace_back(count_sense(start, at - start, tag), synset);
            }
        }
        lemmas_.push_back({});
        for (size_t lemma = 1; lemma < lemmas_.size(); ++lemma) lemmas_[lemma].synsets += lemmas_[lemma - 1].synsets;
        synsets_.resize(members.size());
        for (const auto& [lemma, synset] : members) synsets_[--lemmas_[lemma].synsets] = synset;
    }

    // `hash` is hash_text(lemma). A synset has one part of speech, so lemmas that share one share their tag.
    Synsets find(std::string_view lemma, uint64_t hash, Symbol tag) const {
        const int32_t found = slots_[slot(lemma, hash, tag)];
        if (found < 0) return {};
        return {synsets_.data() + lemmas_[found].synsets, synsets_.data() + lemmas_[found + 1].synsets};
    }

private:
    struct Lemma {
        uint32_t start, size;
        Symbol tag;
        uint32_t synsets;  // their number while reading, then the offset of the first
    };

    int32_t count_sense(uint32_t start, uint32_t size, Symbol tag) {
        const std::string_view lemma(text_.data() + start, size);
        int32_t& number = slots_[slot(lemma, hash_text(lemma), tag)];
        if (number < 0) {
            number = static_cast<int32_t>(lemmas_.size());
            lemmas_.push_back({start, size, tag, 0});
        }
        ++lemmas_[number].synsets;
        return number;
    }

    size_t slot(std::string_view lemma, uint64_t hash, Symbol tag) const {
        for (size_t at = hash >> (64 - bits_);; at = (at + 1) & (slots_.size() - 1)) {
            if (slots_[at] < 0) return at;
            const Lemma& known = lemmas_[slots_[at]];
            if (known.tag == tag && std::string_view(text_.data() + known.start, known.size) == lemma) return at;
        }
    }

    std::string text_;
    int bits_ = 1;
    std::vector<int32_t> slots_, synsets_;
    std::vector<Lemma> lemmas_;
};

}  // namespace labdep
