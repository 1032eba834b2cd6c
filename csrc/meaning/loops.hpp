// Finds words that are said again straight after themselves, where the reference does not repeat itself as much.
#pragma once

#include "meaning/pair.hpp"

namespace labdep::meaning {

// Scratch space for one thread.
class LoopReader {
public:
    // A word that was last seen `period` words back may open a copy, which is followed for as long as it holds.
    void read(const encoder::Words& words, Marks& marks) {
        const encoder::Token* tokens = words.tokens.data();
        const int size = words.size();
        int bits = 6;
        while (1 << bits < 2 * size) ++bits;
        seen_.assign(size_t{1} << bits, -1);
        for (int word = 0, covered = 0; word < size; ++word) {
            int32_t& last = seen_[tokens[word].hash >> (64 - bits)];
            const int period = word - last, before = last;
            last = word;
            if (before < 0 || word < covered || tokens[before].hash != tokens[word].hash) continue;
            int first = word, end = word + 1;
            while (end < size && tokens[end].hash == tokens[end - period].hash) ++end;
            while (first > std::max(covered, period) && tokens[first - 1].hash == tokens[first - 1 - period].hash) --first;
            // The last copy may lack its closing punctuation.
            const bool unclosed = period > 4 && tokens[end - period].kind == encoder::Kind::kSign;
            if (end - first >= period - unclosed && is_loop(tokens, marks, {first, end}, period)) {
                marks.loops.push_back({{first, end}, period});
                covered = end;
            } else if (end - first >= kLongestChance) {
                covered = end;  // so that no word is passed over twice
            }
        }
    }

private:
    static constexpr int kLongestChance = 8;

    // Doubled signs, digits, pieces and function words are ordinary writing.
    static bool is_loop(const encoder::Token* tokens, const Marks& marks, Range copies, int period) {
        const int length = copies.last - copies.first;
        if (length >= kLongestChance) return true;
        for (int word = copies.first; word < copies.last; ++word) {
            if (tokens[word].kind == encoder::Kind::kLetters && (marks.words[word].is(Word::kContent) || length > period)) return true;
            if (tokens[word].kind == encoder::Kind::kUnspaced && length > 1) return true;
        }
        return false;
    }

    std::vector<int32_t> seen_;
};

inline void find_loops(Pair& pair) {
    const auto looped_words = [&](int side) {
        int count = 0;
        for (const Loop& loop : pair[side].marks.loops) count += loop.words.last - loop.words.first;
        return count;
    };
    const int looped = looped_words(kHypothesis);
    if (!looped) return;
    const int excess = looped - looped_words(kReference);
    // A reference may say a thing twice in other words; then the hypothesis is no longer for its loop.
    const int longer = pair.size(kHypothesis) - pair.size(kReference);
    if (excess <= 0) return;
    const float share = static_cast<float>(excess) / looped * (0.4f + 0.6f * ramp(static_cast<float>(longer), 0, static_cast<float>(excess)));
    // A paragraph's conflicts are divided by its length later, and that must not happen twice.
    const auto measure = static_cast<float>(std::clamp(pair.size(kReference), 4, 15));
    for (const Loop& loop : pair[kHypothesis].marks.loops) {
        const auto length = static_cast<float>(loop.words.last - loop.words.first);
        const float copies = length / loop.period;
        const float weight = std::min(1.0f, 0.04f * length + 0.35f * std::max(copies - 1, 0.0f)) + length / measure;
        pair.report(Category::kRepetition, kHypothesis, loop.words, {}, share * weight);
    }
}

}  // namespace labdep::meaning
