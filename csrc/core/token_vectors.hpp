// The layout of an Encoding from the built-in parser.
#pragma once

namespace labdep {

constexpr int kVectorWidth = 128;

// Encoding::scalars holds these for each word. The costs are those of leaving it unmatched on either side.
enum WordScalar { kInverseLength, kHypothesisCost, kReferenceCost, kWordScalars };

}  // namespace labdep
