// Lists each sentence's trees, combines the lists, and packs the parses into a Forest.
#include "kbest/kbest.hpp"

#include <algorithm>
#include <stdexcept>
#include <type_traits>
#include <vector>

#include "kbest/contraction.hpp"
#include "kbest/relaxed.hpp"

namespace labdep {

using namespace kbest;

namespace {

struct DecodedSentence {
    int32_t first_word, words, first_candidate;
    size_t first_tree, tree_count;
};

// The parse `base`, with one more sentence changed from its best tree to another.
struct Combination {
    int32_t base;   // index of a Combination; number 0 is the best parse, and changes nothing
    int32_t place;  // of the sentence, in order of what its second tree costs
    int32_t rank;
    int64_t cost;
};

// Returns false if a word has no candidates.
bool check_sizes(const int32_t* offsets, int words) {
    if (words < 0 || words > kMaxSentenceWords) throw std::invalid_argument("a sentence may have at most 128 words");
    for (int word = 0; word < words; ++word) {
        const int64_t count = int64_t{offsets[word + 1]} - offsets[word];
        if (count < 0 || count > kMaxCandidatesPerWord) throw std::invalid_argument("a word has too many candidates");
        if (count == 0) return false;
    }
    return true;
}

}  // namespace

struct Decoder::State {
    int k = 1;
    int64_t greedy_score = 0;  // of every word's best candidate
    std::vector<Candidate> candidates;
    std::vector<int32_t> offsets{0};
    std::vector<DecodedSentence> sentences;
    TreeList trees;
    size_t merged_sentences = 0;
    std::vector<int64_t> least_extra_costs, merged;  // of the parses that change at most one of those sentences

    RelaxedSearch<uint32_t> short_search;
    RelaxedSearch<uint64_t> medium_search;
    RelaxedSearch<unsigned __int128> long_search;
    ContractionSearch contraction_search;

    std::vector<int32_t> by_second_cost;  // the sentences that have a second tree
    std::vector<Combination> combinations;
    std::vector<int32_t> parses;  // indices of the best combinations
    KeyHeap heap;
    std::vector<uint64_t> candidate_masks, changed_masks;
    Forest forest;

    void list_trees(const Sentence& sentence) {
        const size_t first_tree = trees.size();
        const bool complete = sentence.words <= 32   ? short_search.run(sentence, k, trees)
                              : sentence.words <= 64 ? medium_search.run(sentence, k, trees)
                                                     : long_search.run(sentence, k, trees);
        if (!complete) contraction_search.run(sentence, k, trees, first_tree);
    }

    int64_t extra_cost(int sentence, int rank) const {
        const size_t first = sentences[sentence].first_tree;
        return trees.cost(first + rank) - trees.cost(first);
    }

    // The sentences so far already make k parses within this cost of the best, so a dearer change cannot be among them.
    int64_t max_extra_cost() {
        for (; merged_sentences < sentences.size(); ++merged_sentences) {
            const auto count = static_cast<int>(sentences[merged_sentences].tree_count);
            merged = least_extra_costs;
            for (int rank = 1; rank < count; ++rank) merged.push_back(extra_cost(merged_sentences, rank));
            const auto middle = merged.begin() + least_extra_costs.size();
            least_extra_costs.resize(merged.size());
            std::merge(merged.begin(), middle, middle, merged.end(), least_extra_costs.begin());
            least_extra_costs.resize(std::min<size_t>(k, merged.size()));
        }
        return least_extra_costs.size() == static_cast<size_t>(k) ? least_extra_costs.back() : INT64_MAX;
    }

    // Each combination is proposed once, by one that is no dearer.
    void combine() {
        by_second_cost.clear();
        for (size_t sentence = 0; sentence < sentences.size(); ++sentence) {
            if (sentences[sentence].tree_count > 1) by_second_cost.push_back(static_cast<int32_t>(sentence));
        }
        std::sort(by_second_cost.begin(), by_second_cost.end(),
                  [&](int a, int b) { return std::pair(extra_cost(a, 1), a) < std::pair(extra_cost(b, 1), b); });

        constexpr int kIndexBits = 12;
        static_assert(3 * kMaxParses < 1 << kIndexBits);
        const auto propose = [&](int32_t base, int32_t place, int32_t rank) {
            if (static_cast<size_t>(place) == by_second_cost.size()) return;
            const int sentence = by_second_cost[place];
            if (static_cast<size_t>(rank) == sentences[sentence].tree_count) return;
            const int64_t cost = combinations[base].cost + extra_cost(sentence, rank);
            heap.push(static_cast<uint64_t>(cost) << kIndexBits | combinations.size());
            combinations.push_back({base, place, rank, cost});
        };
        heap.reset(3 * k);
        combinations.assign(1, {0, -1, 0, 0});
        parses.assign(1, 0);
        propose(0, 0, 1);
        while (parses.size() < static_cast<size_t>(k) && !heap.empty()) {
            const auto index = static_cast<int32_t>(heap.top() & ((1 << kIndexBits) - 1));
            heap.pop();
            parses.push_back(index);
            const Combination taken = combinations[index];
            propose(taken.base, taken.place, taken.rank + 1);
            propose(index, taken.place + 1, 1);
            if (taken.rank == 1) propose(taken.base, taken.place + 1, 1);
        }
    }

    void mark(const DecodedSentence& sentence, int rank, int block, uint64_t bits) {
        const size_t blocks = forest.blocks();
        uint64_t* masks = &candidate_masks[sentence.first_candidate * blocks + block];
        for (const int candidate : trees.choices(sentence.first_tree + rank)) masks[candidate * blocks] |= bits;
    }

    uint64_t all_parses(int block) const { return UINT64_MAX >> std::max(0, 64 * (block + 1) - forest.size()); }

    void set_parse_count(size_t count) {
        forest.logprobs.resize(count);
        candidate_masks.assign(candidates.size() * forest.blocks(), 0);
    }

    static double in_nats(int64_t score) { return static_cast<double>(score) / kUnitsPerNat; }

    // These two set the log-probabilities, and the masks of all candidates but each word's first.
    void mark_only_sentence() {
        set_parse_count(trees.size());
        for (int rank = 0; rank < forest.size(); ++rank) {
            forest.logprobs[rank] = in_nats(greedy_score - trees.cost(rank));
            mark(sentences[0], rank, rank / 64, uint64_t{1} << rank % 64);
        }
    }

    void mark_combinations() {
        combine();
        set_parse_count(parses.size());
        const int blocks = forest.blocks();
        int64_t best_score = greedy_score;
        for (const DecodedSentence& sentence : sentences) best_score -= trees.cost(sentence.first_tree);

        changed_masks.assign(sentences.size() * blocks, 0);
        for (int rank = 0; rank < forest.size(); ++rank) {
            forest.logprobs[rank] = in_nats(best_score - combinations[parses[rank]].cost);
            const uint64_t bit = uint64_t{1} << rank % 64;
            for (int index = parses[rank]; index != 0; index = combinations[index].base) {
                const size_t sentence = by_second_cost[combinations[index].place];
                mark(sentences[sentence], combinations[index].rank, rank / 64, bit);
                changed_masks[sentence * blocks + rank / 64] |= bit;
            }
        }
        for (size_t sentence = 0; sentence < sentences.size(); ++sentence) {
            for (int block = 0; block < blocks; ++block) {
                mark(sentences[sentence], 0, block, all_parses(block) & ~changed_masks[sentence * blocks + block]);
            }
        }
    }

    // `blocks` is an int, or a constant for the usual single block.
    template <class Count>
    void write_arcs(Count blocks) {
        forest.arcs.resize(candidates.size());
        forest.masks.resize(candidate_masks.size());
        Arc* arcs = forest.arcs.data();
        uint64_t* masks = forest.masks.data();
        size_t count = 0;
        for (const DecodedSentence& sentence : sentences) {
            for (int word = sentence.first_word; word < sentence.first_word + sentence.words; ++word) {
                // The first candidate is in all parses that the others are not in, so it is written last.
                const size_t first = count;
                uint64_t taken[kMaxParses / 64];
                std::fill_n(taken, int{blocks}, 0);
                size_t in_best_parse = 0;
                const auto write = [&](size_t index) {
                    const Candidate& candidate = candidates[index];
                    const int32_t head = candidate.head == kRoot ? kRoot : sentence.first_word + candidate.head;
                    arcs[count] = {word, head, candidate.relation};
                    uint64_t used = 0;
                    for (int block = 0; block < blocks; ++block) {
                        used |= masks[count * blocks + block] = candidate_masks[index * blocks + block];
                        taken[block] |= candidate_masks[index * blocks + block];
                    }
                    in_best_parse = masks[count * blocks] & 1 ? count : in_best_parse;
                    count += used != 0;
                };
                const size_t best = offsets[word], end = offsets[word + 1];
                for (size_t index = best + 1; index < end; ++index) write(index);
                for (int block = 0; block < blocks; ++block) {
                    candidate_masks[best * blocks + block] = all_parses(block) & ~taken[block];
                }
                write(best);
                std::swap(arcs[first], arcs[in_best_parse]);
                for (int block = 0; block < blocks; ++block) {
                    std::swap(masks[first * blocks + block], masks[in_best_parse * blocks + block]);
                }
            }
        }
        forest.arcs.resize(count);
        forest.masks.resize(count * blocks);
    }
};

Decoder::Decoder() : state_(std::make_unique<State>()) {}
Decoder::~Decoder() = default;

void Decoder::start(int k) {
    if (k < 1 || k > kMaxParses) throw std::invalid_argument("the number of parses must be from 1 to 1024");
    State& state = *state_;
    state.k = k;
    state.greedy_score = 0;
    state.candidates.clear();
    state.offsets.assign(1, 0);
    state.sentences.clear();
    state.trees.clear();
    state.merged_sentences = 0;
    state.least_extra_costs.assign(1, 0);
}

bool Decoder::add_sentence(const Candidate* candidates, const int32_t* offsets, int words, int64_t max_cost) {
    if (words == 0) return true;
    if (!check_sizes(offsets, words)) return false;
    State& state = *state_;
    int32_t from_zero[kMaxSentenceWords + 1];
    for (int word = 0; word <= words; ++word) from_zero[word] = offsets[word] - offsets[0];
    const Sentence sentence{candidates + offsets[0], from_zero, words, max_cost, state.max_extra_cost()};

    const size_t first_tree = state.trees.size();
    state.list_trees(sentence);
    if (state.trees.size() == first_tree) return false;

    const auto first_word = static_cast<int32_t>(state.offsets.size() - 1);
    const auto first_candidate = static_cast<int32_t>(state.candidates.size());
    state.sentences.push_back({first_word, words, first_candidate, first_tree, state.trees.size() - first_tree});
    state.candidates.insert(state.candidates.end(), candidates + offsets[0], candidates + offsets[words]);
    for (int word = 0; word < words; ++word) {
        state.offsets.push_back(first_candidate + from_zero[word + 1]);
        state.greedy_score += candidates[offsets[word]].score;
    }
    return true;
}

const Forest& Decoder::finish() {
    State& state = *state_;
    if (state.sentences.size() == 1) {
        state.mark_only_sentence();
    } else {
        state.mark_combinations();
    }
    if (state.forest.blocks() == 1) {
        state.write_arcs(std::integral_constant<int, 1>{});
    } else {
        state.write_arcs(state.forest.blocks());
    }
    return state.forest;
}

}  // namespace labdep
