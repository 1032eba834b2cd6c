// Batch k-best MIRA (Cherry and Foster 2012), with averaged weights.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "tuning/mert.hpp"

namespace labdep {

// Compressed sparse rows; each row's columns are distinct and ascending.
struct SparseRows {
    const int64_t* starts;
    const int32_t* columns;
    const double* values;
};

// Borrows the arrays, which must outlive it.
class Mira {
public:
    Mira(Sentences sentences, SparseRows features, const double* gains, std::vector<double> weights,
         double largest_step);

    // Moves the weights so that the sentence's hope (best by model score plus gain) leads its fear (best by
    // model score less gain) by the difference in their gains.
    void visit(int64_t sentence);

    // The mean of the weights after each visit so far.
    void average(double* weights) const;

private:
    double model_score(int64_t row) const;
    void subtract_rows(int64_t hope, int64_t fear);

    Sentences sentences_;
    SparseRows features_;
    const double* gains_;
    double largest_step_;
    int64_t visits_ = 0;
    std::vector<double> weights_;
    // Each update times the visits that came before it. With this the mean costs nothing per untouched feature.
    std::vector<double> lag_;
    std::vector<std::pair<int32_t, double>> difference_;
};

}  // namespace labdep
