// The further features. Each runs from 0 to 1, and is 1 for equal text.
#pragma once

#include <iterator>
#include <string_view>

namespace labdep {

// Most come in twos: the precision, and right after it the recall.
enum Value {
    kChars = 0, kShort = 2, kLong,
    kContent, kFunction = kContent + 2, kNumbers = kFunction + 2, kNames = kNumbers + 2, kNegation = kNames + 2,
    kConfidence,
    kExpected,
    kSoft = kExpected + 2, kSquared = kSoft + 2, kMutual = kSquared + 2,
    kArcs = kMutual + 2, kTriples = kArcs + 2, kRoles = kTriples + 2,
    kValues = kRoles + 2
};

constexpr std::string_view kValueNames[] = {
    "chars:precision", "chars:recall", "length:short", "length:long",
    "words:content-precision", "words:content-recall", "words:function-precision", "words:function-recall",
    "facts:number-precision", "facts:number-recall", "facts:name-precision", "facts:name-recall", "facts:negation",
    "confidence:parse",
    "expected:precision", "expected:recall",
    "soft:precision", "soft:recall", "soft:squared-precision", "soft:squared-recall",
    "soft:mutual-precision", "soft:mutual-recall",
    "softdep:arc-precision", "softdep:arc-recall", "softdep:triple-precision", "softdep:triple-recall",
    "softdep:role-precision", "softdep:role-recall",
};
static_assert(std::size(kValueNames) == kValues);

// A side with nothing to match is right only if the other has nothing either.
inline double share(double matches, double own, double other) { return own > 0 ? matches / own : other <= 0; }

// Faults are weighed against the reference's length, so that padding a hypothesis cannot dilute them.
inline double despite(double faults, int reference_words) {
    return faults > 0 ? reference_words / (reference_words + faults) : 1.0;
}

}  // namespace labdep
