// The decoder's fast search: best first over the words' choices, with the tree constraint checked afterwards.
//
// A node stands for all assignments in which each fixed word has the node's option, and each free word has that
// option or a later one. Its own assignment is the cheapest of them, tree or not. The others are split off one
// child at a time: the word with the cheapest next option takes it in the child, and is fixed in the parent.
// If the node is a tree, any free word may move. If it has a cycle or two roots, one of the words involved must, so
// only those are tried. Flat scores can make that exponential, which is why the search has a budget.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <vector>

#include "kbest/trees.hpp"

namespace labdep::kbest {

inline int lowest_bit(uint32_t set) { return __builtin_ctz(set); }
inline int lowest_bit(uint64_t set) { return __builtin_ctzll(set); }
inline int lowest_bit(unsigned __int128 set) {
    const auto low = static_cast<uint64_t>(set);
    return low ? lowest_bit(low) : 64 + lowest_bit(static_cast<uint64_t>(set >> 64));
}

// A binary min-heap. Unlike std::priority_queue it replaces its top in one pass, and picks a child without a branch.
class KeyHeap {
public:
    void reset(size_t capacity) {
        if (keys_.size() < capacity + 2) keys_.resize(capacity + 2);
        size_ = 0;
    }
    bool empty() const { return size_ == 0; }
    uint64_t top() const { return keys_[1]; }

    void push(uint64_t key) {
        size_t at = ++size_;
        keys_[size_ + 1] = UINT64_MAX;
        for (; keys_[at / 2] > key; at /= 2) keys_[at] = keys_[at / 2];
        keys_[at] = key;
    }

    void replace_top(uint64_t key) {
        uint64_t* keys = keys_.data();
        const size_t size = size_;
        size_t at = 1;
        for (size_t child = 2; child <= size; child = 2 * at) {
            child += keys[child + 1] < keys[child];
            if (key <= keys[child]) break;
            keys[at] = keys[child];
            at = child;
        }
        keys[at] = key;
    }

    void pop() {
        const uint64_t last = keys_[size_];
        keys_[size_--] = UINT64_MAX;
        replace_top(last);
    }

private:
    std::vector<uint64_t> keys_;  // from index 1, between a 0 and a UINT64_MAX that stop the loops
    size_t size_ = 0;
};

// `Set` is an unsigned integer with a bit for each word.
template <class Set>
class RelaxedSearch {
public:
    static constexpr int kWords = 8 * sizeof(Set);

    // Appends up to k trees, best first. Returns false if the budget ran out before the list was complete.
    bool run(const Sentence& sentence, int k, TreeList& trees) {
        const size_t most_nodes = budget(sentence.words, k) + 1;
        if (nodes_.size() < most_nodes) nodes_.resize(most_nodes);
        heap_.reset(most_nodes);
        prepare(sentence, nodes_[0]);

        int found = 0;
        int64_t best_cost = 0, max_cost = sentence.max_cost;
        for (uint32_t newest = 0;; ++newest) {
            Node& node = nodes_[newest];
            const Set conflict = find_conflict(node);
            if (!conflict) {
                record(node, trees);
                if (!found) best_cost = node.cost, max_cost = sentence.max_extra_cost;
                if (++found == k) return true;
            }
            node.movable = conflict ? node.free & conflict : node.free;
            if (node.movable) heap_.push(plan_move(node, newest));
            if (heap_.empty()) return true;
            if (static_cast<int64_t>(heap_.top() >> kIndexBits) - best_cost > max_cost) return true;
            if (newest >= budget(sentence.words, found)) return false;

            const auto parent_index = static_cast<uint32_t>(heap_.top() & ((1 << kIndexBits) - 1));
            Node& parent = nodes_[parent_index];
            split(parent, nodes_[newest + 1]);
            if (parent.movable) {
                heap_.replace_top(plan_move(parent, parent_index));
            } else {
                heap_.pop();
            }
        }
    }

private:
    static constexpr int kIndexBits = 24;
    static constexpr uint8_t kRootSlot = 255;

    // Words are renumbered as slots, in order of their first step's cost. So the cheapest move among the words
    // that still have their best option is the lowest bit of a set.
    struct Node {
        uint8_t option[kWords];
        uint8_t head[kWords];
        Set free;
        Set movable;   // the free words that this node has yet to branch on
        Set moved;     // the words whose option is not 0
        Set suspects;  // every cycle passes through one of these
        Set roots;
        int32_t next_move;
        int64_t cost;
    };

    struct Option {
        uint32_t step;  // the further cost of the word's next option
        uint8_t head;
        bool is_last;
    };

    // It grows with the trees found, and not with k, so that the order of ties is the same for every k.
    static size_t budget(int words, int found) { return 32 * (words + found); }

    static Set bit(int slot) { return Set{1} << slot; }

    void prepare(const Sentence& sentence, Node& node) {
        const int words = sentence.words;
        const int32_t* offsets = sentence.offsets;

        // Steps differ by far less than 2^23 in practice; ranking such small keys by counting is vectorised.
        int32_t keys[kWords];
        uint32_t first_steps[kWords];
        uint32_t widest = 0;
        std::fill_n(keys, kWords, INT32_MAX);
        for (int word = 0; word < words; ++word) {
            const bool has_step = offsets[word + 1] - offsets[word] > 1;
            const auto step = static_cast<uint32_t>(sentence.cost(word, offsets[word] + has_step));
            widest |= step;
            first_steps[word] = step;
            keys[word] = static_cast<int32_t>(step << 7 | word);
        }
        uint8_t slots[kWords + 1];
        slots[0] = kRootSlot;
        for (int word = 0; word < words; ++word) {
            int32_t rank = 0;
            if (widest < 1 << 23) {
                for (int other = 0; other < kWords; ++other) rank += keys[other] < keys[word];
            } else {
                for (int other = 0; other < words; ++other) {
                    rank += std::pair(first_steps[other], other) < std::pair(first_steps[word], word);
                }
            }
            slots[word + 1] = static_cast<uint8_t>(rank);
        }

        const int count = sentence.candidate_count();
        if (options_.size() < static_cast<size_t>(count)) options_.resize(count);
        for (int index = 0; index < count; ++index) {
            const Candidate& candidate = sentence.candidates[index];
            const int32_t next_score = sentence.candidates[std::min(index + 1, count - 1)].score;
            const uint32_t step = static_cast<uint32_t>(candidate.score) - static_cast<uint32_t>(next_score);
            options_[index] = {step, slots[candidate.head + 1], false};
        }

        node = Node{};
        for (int word = 0; word < words; ++word) {
            const int slot = slots[word + 1];
            first_option_[slot] = offsets[word];
            options_[offsets[word + 1] - 1].is_last = true;
            const Option& best = options_[offsets[word]];
            node.head[slot] = best.head;
            node.free |= Set{!best.is_last} << slot;
            node.roots |= Set{best.head == kRootSlot} << slot;
        }
        node.suspects = words_on_cycles(node, words);
    }

    // Squares the head function until every word has reached the root or a cycle.
    static Set words_on_cycles(const Node& node, int words) {
        uint8_t ancestor[256];
        std::memcpy(ancestor, node.head, kWords);
        ancestor[kRootSlot] = kRootSlot;
        for (int reach = 1; reach < words; reach *= 2) {
            uint8_t all = kRootSlot;
            for (int slot = 0; slot < words; ++slot) all &= ancestor[slot] = ancestor[ancestor[slot]];
            if (all == kRootSlot) return 0;
        }
        Set found = 0;
        for (int slot = 0; slot < words; ++slot) found |= Set{ancestor[slot] != kRootSlot} << (ancestor[slot] % kWords);
        return found;
    }

    // Words that cannot all keep their options, or none if the node is a tree.
    static Set find_conflict(Node& node) {
        const Set later_roots = node.roots & (node.roots - 1);
        if (later_roots) return node.roots ^ (later_roots & (later_roots - 1));
        for (; node.suspects; node.suspects &= node.suspects - 1) {
            Set path = 0;
            int slot = lowest_bit(node.suspects);
            for (; slot != kRootSlot && !(path & bit(slot)); slot = node.head[slot]) path |= bit(slot);
            // A cycle further up has a suspect of its own.
            if (slot == lowest_bit(node.suspects)) return path;
        }
        return 0;
    }

    // Picks the node's cheapest move, and returns the heap key of the child that it will make.
    uint64_t plan_move(Node& node, uint32_t index) const {
        uint64_t best = UINT64_MAX;
        const Set unmoved = node.movable & ~node.moved;
        for (Set slots = (node.movable & node.moved) | (unmoved & -unmoved); slots; slots &= slots - 1) {
            const int slot = lowest_bit(slots);
            best = std::min(best, uint64_t{options_[first_option_[slot] + node.option[slot]].step} << 8 | slot);
        }
        node.next_move = best & 255;
        return (node.cost + (best >> 8)) << kIndexBits | index;
    }

    void split(Node& parent, Node& child) const {
        const int slot = parent.next_move;
        const Option* old = &options_[first_option_[slot] + parent.option[slot]];
        const Option& taken = old[1];
        child = parent;
        child.cost += old->step;
        ++child.option[slot];
        child.head[slot] = taken.head;
        child.moved |= bit(slot);
        child.free &= ~(Set{taken.is_last} << slot);
        child.suspects |= Set{taken.head != old->head} << slot;
        child.roots = (child.roots & ~bit(slot)) | Set{taken.head == kRootSlot} << slot;
        parent.free &= ~bit(slot);
        parent.movable &= ~bit(slot);
    }

    void record(const Node& node, TreeList& trees) const {
        for (Set slots = node.moved; slots; slots &= slots - 1) {
            const int slot = lowest_bit(slots);
            trees.add_choice(first_option_[slot] + node.option[slot]);
        }
        trees.end_tree(node.cost);
    }

    int32_t first_option_[kWords];
    std::vector<Option> options_;  // parallel to the candidates
    std::vector<Node> nodes_;
    KeyHeap heap_;
};

}  // namespace labdep::kbest
