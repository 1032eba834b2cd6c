// A parsed segment: its words and its n-best parses.
//
// A segment never changes and refers to nothing but symbols, so threads share it freely and memory does not grow
// with the vocabulary of a corpus. Its lemmas are numbered in a table of its own, sorted by hash, and two segments
// find their common lemmas by merging their tables.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/forest.hpp"
#include "core/segment_symbols.hpp"

namespace labdep {

constexpr int kMaxParses = 1024;

// FNV-1a with a final mix. The bundled synonym tables do not store it, so it is free to change.
inline uint64_t hash_text(std::string_view text) {
    uint64_t hash = 0xcbf29ce484222325;
    for (unsigned char byte : text) hash = (hash ^ byte) * 0x100000001b3;
    return (hash ^ (hash >> 32)) * 0x9e3779b97f4a7c15;
}

// Strings joined in one UTF-8 buffer, with nothing between them.
struct Strings {
    std::string text;
    std::vector<uint32_t> ends;

    int size() const { return static_cast<int>(ends.size()); }

    std::string_view operator[](int index) const {
        const uint32_t start = index ? ends[index - 1] : 0;
        return {text.data() + start, ends[index] - start};
    }

    void push_back(std::string_view string) {
        text.append(string);
        ends.push_back(static_cast<uint32_t>(text.size()));
    }

    void clear() {
        text.clear();
        ends.clear();
    }

    bool operator==(const Strings& other) const { return text == other.text && ends == other.ends; }
    size_t bytes() const { return text.capacity() + ends.capacity() * sizeof(uint32_t); }
};

struct Word {
    int32_t lemma;  // index in the segment's lemma table
    Symbol tag;
    Symbol feats;
};

struct Segment {
    std::vector<Word> words;
    Strings forms;                       // one per word
    Strings written_lemmas;              // one per word, as the parser gave them
    Strings lemmas;                      // the lemma table: distinct, in NFC and lower case, sorted by (hash, text)
    std::vector<uint64_t> lemma_hashes;  // one per entry of `lemmas`
    std::vector<int32_t> sentence_ends;  // word index after each sentence
    Forest forest{{0.0}, {}, {}};        // at least one parse, even with no words

    int size() const { return static_cast<int>(words.size()); }
    const uint64_t* mask(size_t arc) const { return forest.masks.data() + arc * forest.blocks(); }
    bool has_arc(int rank, size_t arc) const { return mask(arc)[rank / 64] >> (rank % 64) & 1; }
    bool same_words(const Segment& other) const { return forms == other.forms; }

    // Writes one arc per word.
    void read_parse(int rank, Arc* arcs) const {
        for (size_t arc = 0; arc < forest.arcs.size(); ++arc)
            if (has_arc(rank, arc)) arcs[forest.arcs[arc].dependent] = forest.arcs[arc];
    }

    size_t bytes() const {
        return sizeof *this + words.size() * sizeof(Word) + forms.bytes() + written_lemmas.bytes() + lemmas.bytes() +
               sentence_ends.size() * sizeof(int32_t) + forest.arcs.size() * sizeof(Arc) +
               (lemma_hashes.size() + forest.logprobs.size() + forest.masks.size()) * 8;
    }
};

// What an encoder computed from a segment's words.
struct Encoding {
    uint64_t encoder = 0;  // says which one
    int width = 0;
    std::vector<int8_t> vectors;
    std::vector<float> scalars;

    size_t bytes() const { return sizeof *this + vectors.capacity() + scalars.capacity() * sizeof(float); }
};

using SegmentPtr = std::shared_ptr<const Segment>;
using EncodingPtr = std::shared_ptr<const Encoding>;

inline SegmentPtr empty_segment() { return std::make_shared<Segment>(); }

// Scratch space for one thread, to be used for many segments. It trusts its caller.
class SegmentBuilder {
public:
    void add_word(std::string_view form, std::string_view lemma, std::string_view folded_lemma, Symbol tag,
                  Symbol feats) {
        by_hash_.emplace_back(hash_text(folded_lemma), draft_.size());
        draft_.words.emplace_back() = {0, tag, feats};
        draft_.forms.push_back(form);
        draft_.written_lemmas.push_back(lemma);
        folded_.push_back(folded_lemma);
    }

    // Does nothing if no word was added since the last call.
    void end_sentence() {
        if (draft_.size() > (draft_.sentence_ends.empty() ? 0 : draft_.sentence_ends.back()))
            draft_.sentence_ends.push_back(draft_.size());
    }

    // Each parse of the forest must give each word one arc. The builder is empty afterwards.
    SegmentPtr finish(const Forest& forest) {
        end_sentence();
        number_lemmas();
        auto segment = std::make_shared<Segment>(draft_);
        if (forest.size()) segment->forest = forest;
        clear();
        return segment;
    }

    void clear() {
        draft_.words.clear();
        draft_.forms.clear();
        draft_.written_lemmas.clear();
        draft_.lemmas.clear();
        draft_.lemma_hashes.clear();
        draft_.sentence_ends.clear();
        folded_.clear();
        by_hash_.clear();
    }

private:
    void number_lemmas() {
        std::sort(by_hash_.begin(), by_hash_.end(), [&](const auto& a, const auto& b) {
            return a.first != b.first ? a.first < b.first : folded_[a.second] < folded_[b.second];
        });
        Strings& lemmas = draft_.lemmas;
        for (const auto& [hash, word] : by_hash_) {
            if (!lemmas.size() || hash != draft_.lemma_hashes.back() || folded_[word] != lemmas[lemmas.size() - 1]) {
                lemmas.push_back(folded_[word]);
                draft_.lemma_hashes.push_back(hash);
            }
            draft_.words[word].lemma = lemmas.size() - 1;
        }
    }

    Segment draft_;
    Strings folded_;
    std::vector<std::pair<uint64_t, int32_t>> by_hash_;  // (hash of the folded lemma, word)
};

// `heads` and `relations` are [parses, words].
inline Forest merge_parses(const int32_t* heads, const Symbol* relations, const double* logprobs, int parses,
                           int words) {
    Forest forest{{logprobs, logprobs + parses}, {}, {}};
    const size_t blocks = forest.blocks();
    for (int word = 0; word < words; ++word) {
        const size_t first = forest.arcs.size();
        for (int rank = 0; rank < parses; ++rank) {
            const size_t at = static_cast<size_t>(rank) * words + word;
            size_t arc = first;
            while (arc < forest.arcs.size() &&
                   (forest.arcs[arc].head != heads[at] || forest.arcs[arc].relation != relations[at]))
                ++arc;
            if (arc == forest.arcs.size()) {
                forest.arcs.push_back({word, heads[at], relations[at]});
                forest.masks.resize(forest.masks.size() + blocks);
            }
            forest.masks[arc * blocks + rank / 64] |= uint64_t{1} << (rank % 64);
        }
    }
    return forest;
}

// The first word in [start, end) whose head is outside that range or leads into a cycle, or -1 if there is none.
inline int find_bad_head(const int32_t* heads, int start, int end) {
    for (int word = start; word < end; ++word)
        if (heads[word] != kRoot && (heads[word] < start || heads[word] >= end)) return word;
    std::vector<int> reached_from(end - start, -1);
    for (int word = start; word < end; ++word) {
        int at = word;
        for (; at != kRoot && reached_from[at - start] < 0; at = heads[at]) reached_from[at - start] = word;
        if (at != kRoot && reached_from[at - start] == word) return at;
    }
    return -1;
}

inline SegmentPtr keep_best_parses(const Segment& segment, int parses) {
    auto kept = std::make_shared<Segment>(segment);
    Forest forest{{segment.forest.logprobs.begin(), segment.forest.logprobs.begin() + parses}, {}, {}};
    const int blocks = forest.blocks();
    for (size_t arc = 0; arc < segment.forest.arcs.size(); ++arc) {
        forest.masks.insert(forest.masks.end(), segment.mask(arc), segment.mask(arc) + blocks);
        forest.masks.back() &= ~uint64_t{0} >> (64 * blocks - parses);
        if (std::any_of(forest.masks.end() - blocks, forest.masks.end(), [](uint64_t bits) { return bits; }))
            forest.arcs.push_back(segment.forest.arcs[arc]);
        else
            forest.masks.resize(forest.masks.size() - blocks);
    }
    kept->forest = std::move(forest);
    return kept;
}

}  // namespace labdep
