// Compares two analysed segments: a fault of each kind for each word, summed into features, and placed as errors.
//
// A word's fault is how far it differs from its partner in one respect, from 0 to 1, times the cost that the encoder
// gave it for that respect. Equal texts have no faults. labdep_fast/encoder/training/faults.py repeats the sums.
#pragma once

#include <vector>

#include "encoder/encoder.hpp"
#include "faults/alignment.hpp"
#include "faults/categories.hpp"

namespace labdep::faults {

// The respects in which a word can differ. labdep_fast/encoder/layout.py names them, and the features, in this order.
enum Respect { kSense, kFar, kWord, kLetters, kPhrase, kShared, kOrder, kArc, kRelation, kNovel, kCase, kForeign };

constexpr int kGist = 2 * encoder::kCosts - 1;  // after each side's respects; no word of a reference is foreign
constexpr int kShort = kGist + 1, kLong = kGist + 2;
constexpr int kFirstConflict = kGist + 3;
constexpr int kFeatures = kFirstConflict + kConflictCategories;

// What turns faults into errors.
struct Judge {
    float weights[kFeatures];
    float least_error, least_major, least_omission;  // of a word's weighted faults
};

struct Error {
    Category category;
    bool major;
    float share;         // of the segment's loss
    int32_t spans[2][2];  // by Side, in characters; -1 where it has no place
};

// Each feature is 0 less a rate of faults, so that higher is better. Given a judge, it appends the errors, costliest first.
void compare(const encoder::Encoder& encoder, const encoder::Analysis& hypothesis, const encoder::Analysis& reference,
             double* features, const Judge* judge = nullptr, std::vector<Error>* errors = nullptr);

// The features of `one` against `other`, and of `other` against `one`, for less than two calls of `compare`.
void compare_both_ways(const encoder::Encoder& encoder, const encoder::Analysis& one, const encoder::Analysis& other, double* forth, double* back);

}  // namespace labdep::faults
