// Och's exact line search (2003), for a corpus score that is the mean of its sentences' scores.
//
// Along a direction in weight space, each hypothesis's model score is a line: intercept + step * slope.
// A sentence's choice changes only at the corners of its lines' upper envelope, so the corpus score is
// a step function, and one sweep over all the corners finds its maximum.
#pragma once

#include <cstdint>

namespace labdep {

// Sentence s owns the rows from offsets[s] up to offsets[s + 1], and has at least one.
struct Sentences {
    const int64_t* offsets;
    int64_t count;
};

struct Columns {
    const double* values;  // [features, rows]
    int64_t features;
    int64_t rows;
};

struct Step {
    double size;   // well inside the best interval
    double score;  // the mean gain of the rows that are chosen there
};

// Of identical lines the first wins. Throws std::domain_error where the envelope is not finite.
Step line_search(Sentences sentences, const double* intercepts, const double* slopes, const double* gains);

// Each sentence's first row with the highest value.
void best_rows(Sentences sentences, const double* values, int64_t* rows);

// values [count, rows] = weights [count, features] @ columns, in one pass over the columns. Unlike BLAS,
// this adds up every row in the same order, so that rows with equal features tie exactly.
void weigh_columns(Columns columns, const double* weights, int64_t count, double* values);

}  // namespace labdep
