// The `full` rule, under which two triples may match when they share a half.
//
// The graph of such triples, over all parses at once, falls into small components. Where one half belongs to every
// triple of a component, anything matches anything and that half's tallies give the count. In any other component
// the parses come in a few variants, and each pair of variants is matched once.
#pragma once

#include <vector>

#include "match/bipartite.hpp"
#include "match/pacer.hpp"
#include "match/terms.hpp"

namespace labdep {

class FullRule {
public:
    // The terms hold for the parses in `wanted_*` only.
    void collect(const TripleBlock& hypothesis, Parses wanted_hypothesis, const TripleBlock& reference,
                 Parses wanted_reference, const std::vector<Shared>& shared, Terms& terms, Pacer& pacer) {
        const int32_t count = static_cast<int32_t>(shared.size());
        hypothesis_.number_halves(hypothesis, wanted_hypothesis, shared, &Shared::hypothesis);
        reference_.number_halves(reference, wanted_reference, shared, &Shared::reference);
        find_components(count);
        hypothesis_.group_wholes(component_);
        reference_.group_wholes(component_);

        common_half_.assign(count + 1, 0);
        for (int32_t half = 1; half <= count; ++half) {
            const int32_t component = component_[half];
            const auto [h, r] = shared[half - 1];
            const bool common = (hypothesis.wholes_with_half[h] == hypothesis_.groups[component].size) &
                                (reference.wholes_with_half[r] == reference_.groups[component].size);
            common_half_[component] = common ? half : common_half_[component];
        }
        for (int32_t component = 1; component <= count; ++component) {
            if (component_[component] != component) continue;
            const int32_t common = common_half_[component];
            const auto [h, r] = shared[(common ? common : component) - 1];
            const auto& half = hypothesis.halves.entries[h];
            const Symbol type = triple::type(half.key);
            if (common) {
                terms.add_minimum(type, hypothesis, half.value, reference, reference.halves.entries[r].value);
                continue;
            }
            hypothesis_.find_variants(component);
            reference_.find_variants(component);
            const size_t nodes = std::max(hypothesis_.nodes.size(), reference_.nodes.size());
            if (nodes <= SmallMatching::kMostNodes)
                match_variants(small_, type, terms, pacer);
            else
                match_variants(large_, type, terms, pacer);
        }
    }

private:
    struct Side {
        // The whole triples of a component, as a chain.
        struct Group {
            int32_t size = 0, first = -1;
        };

        const TripleBlock* block;
        Parses wanted;
        std::vector<int32_t> number;                 // of each half: from 1 if shared, else 0
        std::vector<std::array<int32_t, 2>> halves;  // those numbers for each whole triple
        std::vector<Group> groups;
        std::vector<int32_t> next_in_group;
        std::vector<Node> nodes;  // of one component
        Parses variants[kBlockSize + 1];
        int variant_count;

        void number_halves(const TripleBlock& of, Parses wanted_parses, const std::vector<Shared>& shared,
                           int32_t Shared::* side) {
            block = &of;
            wanted = wanted_parses;
            number.assign(of.halves.entries.size(), 0);
            for (size_t at = 0; at < shared.size(); ++at) number[shared[at].*side] = static_cast<int32_t>(at + 1);
            halves.resize(of.halves_of_whole.size());
            for (size_t whole = 0; whole < halves.size(); ++whole)
                halves[whole] = {number[of.halves_of_whole[whole][0]], number[of.halves_of_whole[whole][1]]};
        }

        void group_wholes(const std::vector<int32_t>& component) {
            groups.assign(component.size(), {});
            next_in_group.resize(halves.size());
            for (size_t whole = 0; whole < halves.size(); ++whole) {
                Group& group = groups[component[std::max(halves[whole][0], halves[whole][1])]];
                next_in_group[whole] = group.first;
                group = {group.size + 1, static_cast<int32_t>(whole)};
            }
        }

        // Parses are one variant when they have the same nodes of the component.
        void find_variants(int32_t component) {
            nodes.clear();
            variants[0] = wanted;
            variant_count = 1;
            for (int32_t whole = groups[component].first; whole >= 0; whole = next_in_group[whole])
                for (Tally tally = block->wholes.entries[whole].value; tally.base | tally.level;) {
                    const Parses parses = Terms::take_one(*block, tally);
                    nodes.emplace_back() = {parses, halves[whole]};
                    split_variants(parses);
                }
        }

        void split_variants(Parses parses) {
            int count = variant_count;
            for (int at = 0, before = count; at < before; ++at) {
                const Parses inside = variants[at] & parses, outside = variants[at] & ~parses;
                variants[at] = inside ? inside : outside;
                variants[count] = outside;
                count += (inside != 0) & (outside != 0);
            }
            variant_count = count;
        }
    };

    // Names each component after its lowest half.
    void find_components(int32_t halves) {
        component_.resize(halves + 1);
        for (int32_t half = 0; half <= halves; ++half) component_[half] = half;
        const auto root = [&](int32_t half) {
            while (component_[half] != half) half = component_[half] = component_[component_[half]];
            return half;
        };
        links_.resize(hypothesis_.halves.size() + reference_.halves.size());
        size_t links = 0;
        for (const Side* side : {&hypothesis_, &reference_})
            for (const auto& both : side->halves) {
                links_[links] = both;
                links += (both[0] != 0) & (both[1] != 0);
            }
        for (size_t link = 0; link < links; ++link) {
            const int32_t a = root(links_[link][0]), b = root(links_[link][1]);
            component_[std::max(a, b)] = std::min(a, b);
        }
        for (int32_t& parent : component_) parent = component_[parent];
    }

    template <class Matching>
    void match_variants(Matching& matching, Symbol type, Terms& terms, Pacer& pacer) {
        const int rows = hypothesis_.variant_count, columns = reference_.variant_count;
        matching.set(hypothesis_.nodes, reference_.nodes);
        typename Matching::Choice right[kBlockSize];
        for (int column = 0; column < columns; ++column)
            right[column] = matching.choose(reference_.nodes, __builtin_ctzll(reference_.variants[column]));
        int32_t least = INT32_MAX;
        for (int row = 0; row < rows; ++row) {
            const auto left = matching.choose(hypothesis_.nodes, __builtin_ctzll(hypothesis_.variants[row]));
            for (int column = 0; column < columns; ++column) {
                sizes_[row][column] = matching.solve(left, right[column]);
                least = std::min(least, sizes_[row][column]);
            }
            pacer.tick(hypothesis_.nodes.size() * columns);
        }
        terms.fixed.emplace_back(type, least);
        for (int row = 0; row < rows; ++row)
            for (int32_t level = least;; ++level) {
                Parses above = 0;
                for (int column = 0; column < columns; ++column)
                    above |= reference_.variants[column] & -Parses{sizes_[row][column] > level};
                if (!above) break;
                terms.varying.emplace_back(hypothesis_.variants[row], above, type);
            }
    }

    Side hypothesis_, reference_;
    std::vector<int32_t> component_, common_half_;
    std::vector<std::array<int32_t, 2>> links_;
    SmallMatching small_;
    LargeMatching large_;
    int32_t sizes_[kBlockSize][kBlockSize];
};

}  // namespace labdep
