// Grows decision trees on binned features, best split first.
//
// A split's gain is the second-order one of gradient boosting. With labels as gradients, unit weights and no
// regularisation that is half the fall in Gini impurity, so one grower serves single trees and boosting.
// Most counts in a sentence are zero, so histograms visit only the bins that are not a feature's commonest, and only
// for the smaller child: the rest follows by subtraction.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <vector>

namespace labdep {

struct GrowthLimits {
    int max_leaves;
    int min_cases_to_split;
    double min_leaf_weight;  // above 0
    double regularisation;
};

// Split number k turns `node` into nodes 2k + 1 (bins up to `bin`) and 2k + 2.
struct Split {
    int32_t node, feature, bin;
    double gain;
};

class TreeGrower {
public:
    // `bins` is [features, rows] and must outlive the grower.
    TreeGrower(const uint8_t* bins, int features, int32_t rows) : bins_(bins), rows_(rows), row_starts_(rows + size_t{1}) {
        slot_starts_.push_back(0);
        for (int feature = 0; feature < features; ++feature) {
            std::array<int32_t, 256> counts{};
            const uint8_t* bin = column(feature);
            for (int32_t row = 0; row < rows; ++row) ++counts[bin[row]];
            const uint8_t commonest = std::max_element(counts.begin(), counts.end()) - counts.begin();
            commonest_.push_back(commonest);
            slot_starts_.push_back(slot_starts_.back() + (rows ? *std::max_element(bin, bin + rows) : 0) + 1);
            for (int32_t row = 0; row < rows; ++row) row_starts_[row + 1] += bin[row] != commonest;
        }
        std::partial_sum(row_starts_.begin(), row_starts_.end(), row_starts_.begin());
        slots_.resize(row_starts_.back());
        std::vector<size_t> next = row_starts_;
        for (int feature = 0; feature < features; ++feature) {
            const uint8_t* bin = column(feature);
            for (int32_t row = 0; row < rows; ++row)
                if (bin[row] != commonest_[feature]) slots_[next[row]++] = slot_starts_[feature] + bin[row];
        }
    }

    // Learns from the rows whose weight is above 0, and writes the leaf of every row.
    std::vector<Split> grow(const double* gradients, const double* weights, const uint8_t* allowed,
                            const GrowthLimits& limits, int32_t* leaf_of_row) {
        order_.resize(rows_);
        std::iota(order_.begin(), order_.end(), 0);
        const int32_t cases = partition({0, rows_}, [&](int32_t row) { return weights[row] > 0; });
        histograms_.resize(std::max<size_t>(histograms_.size(), limits.max_leaves));

        std::vector<Leaf> leaves{{0, {0, cases}, {cases, rows_}}};
        fill_histogram(leaves[0], histograms_[0], gradients, weights);
        choose_split(leaves[0], histograms_[0], allowed, limits);
        std::vector<Split> splits;
        while (static_cast<int>(leaves.size()) < limits.max_leaves) {
            const size_t best = std::max_element(leaves.begin(), leaves.end(), has_less_gain) - leaves.begin();
            const Leaf parent = leaves[best];
            if (parent.split.gain <= 0) break;
            splits.push_back(parent.split);
            auto [smaller, larger] = divide(parent, 2 * static_cast<int32_t>(splits.size()) - 1);
            Histogram &inherited = histograms_[best], &fresh = histograms_[leaves.size()];
            fill_histogram(smaller, fresh, gradients, weights);
            for (size_t slot = 0; slot < fresh.size(); ++slot) inherited[slot] -= fresh[slot];
            larger.total = parent.total;
            larger.total -= smaller.total;
            choose_split(smaller, fresh, allowed, limits);
            choose_split(larger, inherited, allowed, limits);
            leaves[best] = larger;
            leaves.push_back(smaller);
        }
        for (const Leaf& leaf : leaves)
            for (const Range& range : {leaf.cases, leaf.others})
                for (int32_t at = range.begin; at < range.end; ++at) leaf_of_row[order_[at]] = leaf.node;
        return splits;
    }

private:
    // Gains that differ by less are rounding errors, which must not choose between features.
    static constexpr double kTolerance = 1e-9;

    struct Sum {
        double gradient = 0, weight = 0;

        void operator+=(const Sum& other) { gradient += other.gradient, weight += other.weight; }
        void operator-=(const Sum& other) { gradient -= other.gradient, weight -= other.weight; }
        double merit(double regularisation) const { return gradient * gradient / (weight + regularisation); }
    };
    using Histogram = std::vector<Sum>;

    struct Range {
        int32_t begin, end;  // in order_

        int32_t size() const { return end - begin; }
    };

    struct Leaf {
        int32_t node;
        Range cases, others;
        Sum total{};
        Split split{};
    };

    static bool has_less_gain(const Leaf& a, const Leaf& b) { return a.split.gain < b.split.gain; }

    const uint8_t* column(int feature) const { return bins_ + static_cast<size_t>(feature) * rows_; }

    // Stable, so that rows are always read forwards, and without the branch that the data would mispredict.
    template <class Predicate>
    int32_t partition(Range range, Predicate goes_left) {
        spare_.resize(rows_);
        int32_t left = range.begin, right = 0;
        for (int32_t at = range.begin; at < range.end; ++at) {
            const int32_t row = order_[at];
            const bool is_left = goes_left(row);
            order_[left] = spare_[right] = row;
            left += is_left;
            right += !is_left;
        }
        std::copy_n(spare_.begin(), right, order_.begin() + left);
        return left;
    }

    // The child with fewer cases comes first.
    std::pair<Leaf, Leaf> divide(const Leaf& parent, int32_t first_child) {
        auto goes_left = [bin = column(parent.split.feature), last = parent.split.bin](int32_t row) {
            return bin[row] <= last;
        };
        const int32_t cases = partition(parent.cases, goes_left), others = partition(parent.others, goes_left);
        const Leaf left{first_child, {parent.cases.begin, cases}, {parent.others.begin, others}};
        const Leaf right{first_child + 1, {cases, parent.cases.end}, {others, parent.others.end}};
        return left.cases.size() <= right.cases.size() ? std::pair{left, right} : std::pair{right, left};
    }

    void fill_histogram(Leaf& leaf, Histogram& histogram, const double* gradients, const double* weights) const {
        histogram.assign(slot_starts_.back(), {});
        for (int32_t at = leaf.cases.begin; at < leaf.cases.end; ++at) {
            const int32_t row = order_[at];
            const Sum sum{gradients[row], weights[row]};
            leaf.total += sum;
            for (size_t entry = row_starts_[row]; entry < row_starts_[row + 1]; ++entry) histogram[slots_[entry]] += sum;
        }
    }

    void choose_split(Leaf& leaf, const Histogram& histogram, const uint8_t* allowed, const GrowthLimits& limits) const {
        leaf.split = {leaf.node, 0, 0, 0};
        if (leaf.cases.size() < limits.min_cases_to_split) return;
        const double unsplit = leaf.total.merit(limits.regularisation);
        for (int32_t feature = 0; feature < static_cast<int32_t>(commonest_.size()); ++feature) {
            if (!allowed[feature]) continue;
            const Sum* sums = histogram.data() + slot_starts_[feature];
            const int32_t bins = slot_starts_[feature + 1] - slot_starts_[feature];
            Sum in_commonest = leaf.total, left;
            for (int32_t bin = 0; bin < bins; ++bin) in_commonest -= sums[bin];
            for (int32_t bin = 0; bin + 1 < bins; ++bin) {
                left += bin == commonest_[feature] ? in_commonest : sums[bin];
                Sum right = leaf.total;
                right -= left;
                if (right.weight < limits.min_leaf_weight) break;
                if (left.weight < limits.min_leaf_weight) continue;
                const double gain = left.merit(limits.regularisation) + right.merit(limits.regularisation) - unsplit;
                if (gain > leaf.split.gain + kTolerance) leaf.split = {leaf.node, feature, bin, gain};
            }
        }
    }

    const uint8_t* bins_;
    int32_t rows_;
    std::vector<size_t> row_starts_;     // into slots_
    std::vector<uint32_t> slots_;        // for each row, its histogram slots, but for the commonest bins
    std::vector<uint32_t> slot_starts_;  // for each feature
    std::vector<uint8_t> commonest_;
    std::vector<int32_t> order_, spare_;
    std::vector<Histogram> histograms_;  // one per leaf
};

}  // namespace labdep
