// The decoder's polynomial search, after Camerini, Fratta and Maffioli's ranking of spanning arborescences.
//
// A part of the search space is given by required and banned candidates. One pass of Chu-Liu-Edmonds contraction
// finds its best tree. A second finds the arc of that tree that the part's second-best tree lacks, and the part is
// split on that arc. A tree costs three passes, each O(words x candidates) at worst.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <queue>
#include <set>
#include <vector>

#include "kbest/trees.hpp"

namespace labdep::kbest {

class ContractionSearch {
public:
    // Completes the sentence's list, which starts at `first_tree` and may already hold its best few, to k trees.
    void run(const Sentence& sentence, int k, TreeList& trees, size_t first_tree) {
        sentence_ = sentence;
        std::set<std::vector<uint16_t>> listed;
        for (size_t tree = first_tree; tree < trees.size(); ++tree) {
            std::vector<uint16_t> choices(trees.choices(tree).begin(), trees.choices(tree).end());
            std::sort(choices.begin(), choices.end());
            listed.insert(std::move(choices));
        }

        parts_.clear();
        queue_ = {};
        Part part{std::vector<bool>(sentence.candidate_count()), {}, 0, 0};
        while (solve(part) && part.cost < 2 * kRootCost) {
            if (trees.size() == first_tree && part.cost - kRootCost > sentence.max_cost) return;
            const std::vector<uint16_t> choices = other_choices(part.tree);
            if (!listed.count(choices)) {
                for (const int candidate : choices) trees.add_choice(candidate);
                trees.end_tree(part.cost - kRootCost);
                if (trees.size() - first_tree == static_cast<size_t>(k)) return;
            }
            enqueue(std::move(part));
            if (queue_.empty()) return;
            if (queue_.top().first - kRootCost - trees.cost(first_tree) > sentence.max_extra_cost) return;

            Part rest = std::move(parts_[queue_.top().second]);
            queue_.pop();
            part = rest;
            const int word = rest.split_word;
            part.banned[rest.tree[word]] = true;
            for (int other = sentence.offsets[word]; other < sentence.offsets[word + 1]; ++other) {
                rest.banned[other] = other != rest.tree[word];
            }
            enqueue(std::move(rest));
        }
    }

private:
    // Dearer than all other arcs of a tree together, so that the single-rooted trees come first.
    static constexpr int64_t kRootCost = int64_t{1} << 40;
    // Scaled costs leave room for a tie-break of 1 a word, which makes a known best tree the only best.
    static constexpr int64_t kScale = 2 * kMaxSentenceWords;
    static constexpr int kVertices = 2 * kMaxSentenceWords;

    struct Part {
        std::vector<bool> banned;    // by candidate
        std::vector<uint16_t> tree;  // the best one: a candidate for each word
        int64_t cost;
        int split_word;
    };

    struct Edge {
        int64_t cost;
        uint16_t candidate;
        int16_t head;
        int16_t word;
    };

    // A word or a contracted cycle.
    struct Vertex {
        size_t begin, end;  // its incoming edges
        Edge best;
        int cycle;  // the vertex that it was contracted into, or -1
    };

    int64_t cost(int word, int candidate) const {
        return sentence_.cost(word, candidate) + (sentence_.candidates[candidate].head == kRoot ? kRootCost : 0);
    }

    std::vector<uint16_t> other_choices(const std::vector<uint16_t>& tree) const {
        std::vector<uint16_t> choices;
        for (int word = 0; word < sentence_.words; ++word) {
            if (tree[word] != sentence_.offsets[word]) choices.push_back(tree[word]);
        }
        return choices;
    }

    // Gives every vertex its best incoming edge, contracting cycles as they close. False if one has no edge.
    bool contract(const Part& part, bool favour_tree) {
        const int words = sentence_.words;
        int group_of[kMaxSentenceWords + 1];
        int* group = group_of + 1;  // the outermost vertex that holds each word
        group[kRoot] = kVertices;
        edges_.clear();
        for (int word = 0; word < words; ++word) {
            const size_t begin = edges_.size();
            for (int candidate = sentence_.offsets[word]; candidate < sentence_.offsets[word + 1]; ++candidate) {
                const int head = sentence_.candidates[candidate].head;
                if (part.banned[candidate] || head == word) continue;
                const int64_t scaled = kScale * cost(word, candidate) + (favour_tree && candidate != part.tree[word]);
                edges_.push_back({scaled, uint16_t(candidate), int16_t(head), int16_t(word)});
            }
            vertices_[word] = {begin, edges_.size(), {}, -1};
            group[word] = word;
        }

        vertex_count_ = words;
        for (int current = 0; current < vertex_count_; ++current) {
            Vertex& vertex = vertices_[current];
            if (vertex.begin == vertex.end) return false;
            vertex.best = *std::min_element(edges_.begin() + vertex.begin, edges_.begin() + vertex.end,
                                            [](const Edge& a, const Edge& b) { return a.cost < b.cost; });
            int above = group[vertex.best.head];
            while (above < current) above = group[vertices_[above].best.head];
            if (above == current) merge_cycle(current, group);
        }
        return true;
    }

    void merge_cycle(int start, int* group) {
        const int cycle = vertex_count_++;
        int members[kMaxSentenceWords];
        int member_count = 0;
        for (int member = start; vertices_[member].cycle < 0; member = group[vertices_[member].best.head]) {
            vertices_[member].cycle = cycle;
            members[member_count++] = member;
        }
        for (int word = 0; word < sentence_.words; ++word) {
            if (vertices_[group[word]].cycle == cycle) group[word] = cycle;
        }
        const size_t begin = edges_.size();
        for (int index = 0; index < member_count; ++index) {
            const Vertex& member = vertices_[members[index]];
            for (size_t at = member.begin; at < member.end; ++at) {
                Edge edge = edges_[at];
                edge.cost -= member.best.cost;
                if (group[edge.head] != cycle) edges_.push_back(edge);
            }
        }
        vertices_[cycle] = {begin, edges_.size(), {}, -1};
    }

    // Sets the part's best tree and its cost. False if it has none.
    bool solve(Part& part) {
        if (!contract(part, false)) return false;
        part.tree.resize(sentence_.words);
        part.cost = 0;
        bool entered[kVertices] = {};
        for (int vertex = vertex_count_ - 1; vertex >= 0; --vertex) {
            if (entered[vertex]) continue;
            const Edge& edge = vertices_[vertex].best;
            part.tree[edge.word] = edge.candidate;
            part.cost += cost(edge.word, edge.candidate);
            for (int inner = edge.word; inner != vertex; inner = vertices_[inner].cycle) entered[inner] = true;
        }
        return true;
    }

    // Queues the part under the cost of its second-best tree, if it has one.
    void enqueue(Part&& part) {
        contract(part, true);
        const auto is_below = [&](int word, int ancestor) {
            while (word != kRoot && word != ancestor) word = sentence_.candidates[part.tree[word]].head;
            return word == ancestor;
        };
        int64_t cheapest = INT64_MAX;
        for (int index = 0; index < vertex_count_; ++index) {
            const Vertex& vertex = vertices_[index];
            const Edge& kept = vertex.best;
            if (part.tree[kept.word] != kept.candidate) continue;
            for (size_t at = vertex.begin; at < vertex.end; ++at) {
                const Edge& edge = edges_[at];
                if (edge.cost - kept.cost < cheapest && edge.candidate != kept.candidate &&
                    !is_below(edge.head, kept.word)) {
                    cheapest = edge.cost - kept.cost;
                    part.split_word = kept.word;
                }
            }
        }
        if (cheapest == INT64_MAX) return;
        queue_.emplace(part.cost + cheapest / kScale, parts_.size());
        parts_.push_back(std::move(part));
    }

    using Queued = std::pair<int64_t, size_t>;  // cost, and index in parts_

    Sentence sentence_{};
    std::vector<Edge> edges_;
    Vertex vertices_[kVertices];
    int vertex_count_ = 0;
    std::vector<Part> parts_;
    std::priority_queue<Queued, std::vector<Queued>, std::greater<>> queue_;
};

}  // namespace labdep::kbest
