// The layout of an Encoding from the built-in parser.
#pragma once

namespace labdep {

constexpr int kVectorWidth = 128;

// Encoding::scalars holds these for each word.
enum WordScalar { kInverseLength, kWordScalars };

}  // namespace labdep
