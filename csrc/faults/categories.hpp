// The kinds of error that users see, and a place in the two texts.
#pragma once

#include <cstdint>

namespace labdep::faults {

// The first kConflictCategories are those that csrc/meaning finds, and each of them is a feature.
enum class Category : uint8_t {
    kNumber, kNegation, kOpposite, kName, kPerson, kRoles, kMarkup, kRepetition,
    kOmission, kAddition, kUntranslated, kMistranslation, kForm,
};

constexpr int kConflictCategories = 11, kCategories = 13;
constexpr const char* kCategoryNames[kCategories] = {
    "number", "negation", "opposite", "name", "person", "roles", "markup", "repetition",
    "omission", "addition", "untranslated", "mistranslation", "form",
};

// Words `first` to `last`, which is one past. It is empty where the error has no place on that side.
struct Range {
    int32_t first = 0, last = 0;

    bool empty() const { return first == last; }
};

struct Conflict {
    Category category;
    Range words[2];  // by Side
    float weight;    // 1 for one sure error of meaning, and less as it is doubtful or slight. A loop can weigh more
};

}  // namespace labdep::faults
