// Which lemma of the reference each lemma of the hypothesis stands for: itself, a synonym, or none.
#pragma once

#include <algorithm>
#include <vector>

#include "match/key_table.hpp"
#include "match/synonyms.hpp"
#include "core/segment.hpp"

namespace labdep {

constexpr int32_t kNoLemma = -1;

// The synsets of one segment's nouns, verbs, adjectives and adverbs, looked up once.
struct Senses {
    struct Sense {
        int32_t synset, lemma;
        int32_t next;  // one more than the index of another sense with this synset, or 0
    };

    std::vector<Sense> senses;
    KeyTable<int32_t> by_synset;     // one more than the index of a sense
    std::vector<uint8_t> tags_seen;  // a bit per tag, for each lemma

    // Given `partners`, it leaves out the lemmas that have one, which need no synonym.
    void build(const Segment& segment, const SynonymTable& table, const int32_t* partners = nullptr) {
        senses.clear();
        tags_seen.assign(segment.lemmas.size(), 0);
        for (const Word& word : segment.words) {
            if (word.tag > kAdv || tags_seen[word.lemma] >> word.tag & 1) continue;
            if (partners && partners[word.lemma] != kNoLemma) continue;
            tags_seen[word.lemma] |= 1 << word.tag;
            for (int32_t synset : table.find(segment.lemmas[word.lemma], segment.lemma_hashes[word.lemma], word.tag))
                senses.emplace_back() = {synset, word.lemma, 0};
        }
        by_synset.reset(senses.size());
        for (size_t at = 0; at < senses.size(); ++at)
            senses[at].next = std::exchange(by_synset[senses[at].synset], static_cast<int32_t>(at + 1));
    }
};

// Indices are those of the two lemma tables.
class LemmaMap {
public:
    std::vector<int32_t> exact;    // hypothesis lemma -> the same lemma in the reference, or kNoLemma
    std::vector<int32_t> renamed;  // hypothesis lemma -> the same lemma or a synonym, or kNoLemma
    std::vector<int32_t> inverse;  // of `renamed`: reference lemma -> hypothesis lemma, or kNoLemma
    bool has_synonyms = false;     // whether `renamed` differs from `exact`

    void join(const Segment& hypothesis, const Segment& reference) {
        const int hypothesis_lemmas = hypothesis.lemmas.size(), reference_lemmas = reference.lemmas.size();
        exact.assign(hypothesis_lemmas, kNoLemma);
        inverse.assign(reference_lemmas, kNoLemma);
        for (int h = 0, r = 0; h < hypothesis_lemmas && r < reference_lemmas;) {
            const uint64_t left = hypothesis.lemma_hashes[h], right = reference.lemma_hashes[r];
            if (left != right) {
                h += left < right;
                r += left > right;
                continue;
            }
            const int order = hypothesis.lemmas[h].compare(reference.lemmas[r]);
            if (order == 0) exact[h] = r, inverse[r] = h;
            h += order <= 0;
            r += order >= 0;
        }
        renamed = exact;
        has_synonyms = false;
    }

    void add_synonyms(const Segment& hypothesis, const Senses& hypothesis_senses, const Segment& reference,
                      const Senses& reference_senses) {
        candidates_.clear();
        for (const auto& sense : hypothesis_senses.senses) {
            if (exact[sense.lemma] != kNoLemma) continue;
            const int32_t entry = reference_senses.by_synset.find(sense.synset);
            if (entry < 0) continue;
            for (int32_t next = reference_senses.by_synset.entries[entry].value; next;) {
                const auto& other = reference_senses.senses[next - 1];
                if (inverse[other.lemma] == kNoLemma) candidates_.emplace_back(sense.lemma, other.lemma);
                next = other.next;
            }
        }
        // UTF-8 bytes sort as their code points do.
        std::sort(candidates_.begin(), candidates_.end(), [&](const auto& a, const auto& b) {
            return a.first != b.first ? hypothesis.lemmas[a.first] < hypothesis.lemmas[b.first]
                                      : reference.lemmas[a.second] < reference.lemmas[b.second];
        });
        for (const auto& [h, r] : candidates_)
            if (renamed[h] == kNoLemma && inverse[r] == kNoLemma) renamed[h] = r, inverse[r] = h;
        has_synonyms = !candidates_.empty();
    }

private:
    std::vector<std::pair<int32_t, int32_t>> candidates_;
};

}  // namespace labdep
