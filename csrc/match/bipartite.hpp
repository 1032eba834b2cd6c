// Maximum one-to-one matchings between triples that may match when they have a half in common.
#pragma once

#include <array>
#include <vector>

#include "match/triples.hpp"

namespace labdep {

// One occurrence of a triple. Halves that both segments have are numbered from 1; any other half is 0.
struct Node {
    Parses parses;
    std::array<int32_t, 2> halves;
};

// Both solvers take the nodes of all parses in `set`, and then match those of one parse on each side.

// For at most 64 nodes a side, which covers ordinary sentences: sets of nodes are bit masks.
class SmallMatching {
public:
    static constexpr size_t kMostNodes = 64;
    using Choice = uint64_t;

    void set(const std::vector<Node>& left, const std::vector<Node>& right) {
        for (size_t l = 0; l < left.size(); ++l) {
            // A half is either a head's or a modifier's, and 0 must not equal 0.
            const auto [head, modifier] = left[l].halves;
            const int32_t wanted_head = head ? head : -1, wanted_modifier = modifier ? modifier : -1;
            uint64_t neighbours = 0;
            for (size_t r = 0; r < right.size(); ++r)
                neighbours |= uint64_t((right[r].halves[0] == wanted_head) | (right[r].halves[1] == wanted_modifier))
                              << r;
            neighbours_[l] = neighbours;
        }
    }

    static Choice choose(const std::vector<Node>& nodes, int parse) {
        Choice chosen = 0;
        for (size_t node = 0; node < nodes.size(); ++node) chosen |= (nodes[node].parses >> parse & 1) << node;
        return chosen;
    }

    int solve(Choice left, Choice right) {
        int size = 0;
        uint64_t unmatched = 0, free = right;
        for (; left; left &= left - 1) {
            const int node = __builtin_ctzll(left);
            const uint64_t options = neighbours_[node] & free;
            owner_[options ? __builtin_ctzll(options) : kMostNodes] = static_cast<int8_t>(node);
            free ^= options & -options;
            size += options != 0;
            unmatched |= uint64_t{options == 0} << node;
        }
        free_ = free;
        unvisited_ = right;
        for (; unmatched && free_; unmatched &= unmatched - 1)
            if (augment(__builtin_ctzll(unmatched))) ++size, unvisited_ = right;
        return size;
    }

private:
    bool augment(int node) {
        while (const uint64_t options = neighbours_[node] & unvisited_) {
            const uint64_t free = options & free_;
            const int other = __builtin_ctzll(free ? free : options);
            unvisited_ ^= uint64_t{1} << other;
            if (free || augment(owner_[other])) {
                free_ &= ~(uint64_t{1} << other);
                owner_[other] = static_cast<int8_t>(node);
                return true;
            }
        }
        return false;
    }

    uint64_t neighbours_[kMostNodes], free_, unvisited_;
    int8_t owner_[kMostNodes + 1];
};

// For any size, after Pothen and Fan (1990): rounds of depth-first searches that first look for a free neighbour.
// Edges are never listed. Each half has a cursor into its right-hand nodes, so a round takes linear time.
class LargeMatching {
public:
    using Choice = int;

    void set(const std::vector<Node>& left, const std::vector<Node>& right) {
        left_ = &left;
        right_ = &right;
        // Numbers the halves afresh, so that the work does not grow with the rest of the segment.
        halves_.reset(2 * right.size() + 1);
        halves_.insert(0);
        next_.resize(2 * right.size());
        for (size_t link = 0; link < next_.size(); ++link)
            if (const int32_t half = right[link / 2].halves[link % 2])
                next_[link] = std::exchange(halves_[half].first, static_cast<int32_t>(link));
        left_halves_.clear();
        for (const Node& node : left)
            left_halves_.push_back(
                {std::max(halves_.find(node.halves[0]), 0), std::max(halves_.find(node.halves[1]), 0)});
    }

    static Choice choose(const std::vector<Node>&, int parse) { return parse; }

    int solve(Choice left_parse, Choice right_parse) {
        owner_.clear();
        for (const Node& node : *right_) owner_.push_back(node.parses >> right_parse & 1 ? kFree : kAbsent);
        unmatched_.clear();
        for (size_t node = 0; node < left_->size(); ++node)
            if ((*left_)[node].parses >> left_parse & 1) unmatched_.push_back(static_cast<int32_t>(node));
        for (auto& half : halves_.entries) half.value.free = half.value.first;
        const size_t chosen = unmatched_.size();
        for (size_t before = chosen + 1; unmatched_.size() < before;) {
            before = unmatched_.size();
            visited_.assign(owner_.size(), false);
            for (auto& half : halves_.entries) half.value.unvisited = half.value.first;
            const auto matched = [&](int32_t node) { return augment(node); };
            unmatched_.erase(std::remove_if(unmatched_.begin(), unmatched_.end(), matched), unmatched_.end());
        }
        return static_cast<int>(chosen - unmatched_.size());
    }

private:
    static constexpr int32_t kFree = -1, kAbsent = -2, kEnd = -1;

    // Positions in a chain of links; right-hand node r has the links 2r and 2r + 1.
    struct Cursors {
        int32_t first = kEnd, free = kEnd, unvisited = kEnd;
    };

    template <class Wanted>
    int32_t next_neighbour(int32_t node, int32_t Cursors::* cursor, Wanted wanted) {
        for (int32_t half : left_halves_[node])
            for (int32_t& link = halves_.entries[half].value.*cursor; link != kEnd; link = next_[link])
                if (wanted(link / 2)) return link / 2;
        return kEnd;
    }

    bool augment(int32_t start) {
        path_.clear();  // right-hand nodes, each about to pass to the owner of the one before
        while (true) {
            const int32_t node = path_.empty() ? start : owner_[path_.back()];
            int32_t other = next_neighbour(node, &Cursors::free, [&](int32_t r) { return owner_[r] == kFree; });
            if (other != kEnd) {
                visited_[other] = true;
                path_.push_back(other);
                for (int32_t taken : path_) std::swap(start, owner_[taken]);
                return true;
            }
            other =
                next_neighbour(node, &Cursors::unvisited, [&](int32_t r) { return owner_[r] >= 0 && !visited_[r]; });
            if (other != kEnd) {
                visited_[other] = true;
                path_.push_back(other);
            } else if (path_.empty()) {
                return false;
            } else {
                path_.pop_back();
            }
        }
    }

    const std::vector<Node>*left_ = nullptr, *right_ = nullptr;
    KeyTable<Cursors> halves_;
    std::vector<std::array<int32_t, 2>> left_halves_;
    std::vector<int32_t> next_, owner_, unmatched_, path_;
    std::vector<char> visited_;
};

}  // namespace labdep
