// Products of unsigned bytes and small signed weights, summed exactly in 32 bits, and the rounding back to bytes.
//
// A strip is 64 columns of weights, stored as [depth / 4][part][lane][4 steps of depth], where a lane's four parts are
// neighbouring columns. So four vectors of sums become one vector of bytes by shifts alone, at any vector width.
#pragma once

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#include <cmath>
#include <cstdint>

#include "core/simd.hpp"

namespace labdep::byte_products {

constexpr int kStrip = 64, kParts = 4;
// Without VNNI two products are added in 16 bits, which larger weights could overflow.
constexpr int kLargestWeight = 63;

// Where a column's values lie within its strip, in lanes.
constexpr int place_of(int column) { return column % kParts * (kStrip / kParts) + column % kStrip / kParts; }

// What differs between instruction sets. Vectors pass by reference, since callers are compiled for the baseline too.
template <Isa isa>
struct Ops {
    using Ints = Vector<int32_t, 16>;
    using Floats = Vector<float, 16>;
#if defined(__aarch64__)
    static constexpr int kRows = 4;  // whose sums fit in registers
#else
    static constexpr int kRows = 2;
#endif

    // GCC 12 fills a wide vector lane by lane, unless that happens in a function for its instruction set.
    static void fill(Ints& all, int32_t value) { all = Ints{} + value; }

    // Each lane gains the dot product of its four bytes with its four weights.
    static void add_products(Ints& sums, const Ints& bytes, const Ints& weights) {
        using Shorts = Vector<int16_t, 16>;
        using Unsigned = Vector<uint16_t, 16>;
        const Shorts even = Shorts(Unsigned(bytes) & 255) * (Shorts(Unsigned(weights) << 8) >> 8);
        const Shorts pairs = even + Shorts(Unsigned(bytes) >> 8) * (Shorts(weights) >> 8);
#if defined(__x86_64__)
        sums += Ints(_mm_madd_epi16(__m128i(pairs), _mm_set1_epi16(1)));
#elif defined(__aarch64__)
        sums = Ints(vpadalq_s16(int32x4_t(sums), int16x8_t(pairs)));
#else
        sums += (Ints(Vector<uint32_t, 16>(pairs) << 16) >> 16) + (Ints(pairs) >> 16);
#endif
    }

    // sums += bytes * factor, rounded once.
    static void add_fused(Floats& sums, const Floats& bytes, float factor) {
#if defined(__x86_64__)
        // A byte times a float, plus a float of like size, is exact in a double.
        using Doubles = Vector<double, 32>;
        const Doubles products = __builtin_convertvector(bytes, Doubles) * double{factor};
        sums = __builtin_convertvector(products + __builtin_convertvector(sums, Doubles), Floats);
#else
        for (int lane = 0; lane < 4; ++lane) sums[lane] = std::fma(bytes[lane], factor, sums[lane]);
#endif
    }
};

#if defined(__x86_64__)
template <>
struct Ops<Isa::kAvx2> {
    using Ints = Vector<int32_t, 32>;
    using Floats = Vector<float, 32>;
    static constexpr int kRows = 2;

    LABDEP_TARGET_AVX2 static void fill(Ints& all, int32_t value) { all = Ints(_mm256_set1_epi32(value)); }
    LABDEP_TARGET_AVX2 static void add_products(Ints& sums, const Ints& bytes, const Ints& weights) {
        sums += Ints(_mm256_madd_epi16(_mm256_maddubs_epi16(__m256i(bytes), __m256i(weights)), _mm256_set1_epi16(1)));
    }
    LABDEP_TARGET_AVX2 static void add_fused(Floats& sums, const Floats& bytes, float factor) {
        sums = _mm256_fmadd_ps(bytes, _mm256_set1_ps(factor), sums);
    }
};

template <>
struct Ops<Isa::kAvx512> {
    using Ints = Vector<int32_t, 64>;
    using Floats = Vector<float, 64>;
    static constexpr int kRows = 6;

    LABDEP_TARGET_AVX512 static void fill(Ints& all, int32_t value) { all = Ints(_mm512_set1_epi32(value)); }
    LABDEP_TARGET_AVX512 static void add_products(Ints& sums, const Ints& bytes, const Ints& weights) {
        // With the intrinsic, GCC 12 copies every sum to another register and back.
        asm("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(bytes), "v"(weights));
    }
    LABDEP_TARGET_AVX512 static void add_fused(Floats& sums, const Floats& bytes, float factor) {
        sums = _mm512_fmadd_ps(bytes, _mm512_set1_ps(factor), sums);
    }
};
#endif

// Adding this to a small float rounds it to the nearest whole number, or the even one, and leaves that in its low bits.
constexpr float kRounder = 3 << 22;

template <Isa isa>
LABDEP_INLINE typename Ops<isa>::Floats all_lanes(float value) {
    typename Ops<isa>::Ints bits;
    Ops<isa>::fill(bits, load<int32_t>(&value));
    return typename Ops<isa>::Floats(bits);
}

// The nearest byte to each value plus `zero`, as a float above kRounder. `zero` is even, so ties round alike.
template <Isa isa, int zero, class Floats>
LABDEP_INLINE Floats rounded_byte(const Floats& values) {
    using Ints = typename Ops<isa>::Ints;
    // Positive floats are ordered as their bits are, and whole numbers compare faster.
    const auto lowest = Ints(all_lanes<isa>(kRounder)), highest = Ints(all_lanes<isa>(kRounder + 255));
    Ints bits = Ints(values + (kRounder + zero));
    bits = bits > lowest ? bits : lowest;
    return Floats(bits < highest ? bits : highest);
}

template <Isa isa, int zero, class Floats>
LABDEP_INLINE void store_bytes(uint8_t* to, const Floats (&parts)[kParts]) {
    using Words = Vector<uint32_t, sizeof(Floats)>;
    Words bytes[kParts];
    for (int part = 0; part < kParts; ++part) bytes[part] = Words(rounded_byte<isa, zero>(parts[part]));
    const Words packed = ((bytes[0] | bytes[1] << 8) & 0xffff) | bytes[2] << 16 | bytes[3] << 24;
    store(to, packed);
}

}  // namespace labdep::byte_products
