// Products of unsigned bytes and small signed weights, summed exactly in 32 bits, and the rounding back to bytes.
//
// A strip is 64 columns of weights, stored as [depth / 4][part][lane][4 steps of depth]. Each run of 16 columns gives
// four lanes to each of the four parts, since that is how x86 packs four vectors into one, at any vector width.
#pragma once

#if defined(__x86_64__)
// GCC 12 warns of its own header's undefined vectors.
#pragma GCC diagnostic push
#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>
#pragma GCC diagnostic pop
#include <cpuid.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "core/simd.hpp"

namespace labdep::byte_products {

constexpr int kStrip = 64, kParts = 4, kPartLanes = kStrip / kParts;
// Without VNNI two products are added in 16 bits, which larger weights could overflow.
constexpr int kLargestWeight = 63;
// Adding this to a small float rounds it to the nearest whole number, or the even one, and leaves that in its low bits.
constexpr float kRounder = 3 << 22;

// Where a column's values lie within its strip, in lanes.
constexpr int place_of(int column) { return column / 4 % kParts * kPartLanes + column % kStrip / 16 * 4 + column % 4; }

// What differs between instruction sets. Vectors pass by reference, since callers are compiled for the baseline too.
template <Isa isa>
struct Ops {
    using Ints = Vector<int32_t, 16>;
    using Floats = Vector<float, 16>;
#if defined(__aarch64__)
    static constexpr int kRows = 6;  // whose sums fit in registers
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

    // A bit for each lane that is not 0.
    static uint32_t used_lanes(const uint8_t* bytes) {
        const Ints bits = (load<Ints>(bytes) != 0) & Ints{1, 2, 4, 8};
        return bits[0] | bits[1] | bits[2] | bits[3];
    }

    static void load_part(Floats& values, const uint8_t* bytes, int part) {
        for (int lane = 0; lane < 4; ++lane) values[lane] = bytes[4 * part + lane];
    }

    // The lanes in order, each as a byte from 0 to 255.
    static void narrow(uint8_t* bytes, const Ints (&parts)[kParts]) {
        int32_t values[kParts * 4];
        std::memcpy(values, parts, sizeof values);
        for (int at = 0; at < kParts * 4; ++at) bytes[at] = uint8_t(std::min(std::max(values[at], 0), 255));
    }

    // The nearest byte to each value plus `zero`, which is 0 or 128.
    static void store_bytes(uint8_t* bytes, const Floats (&parts)[kParts], int zero) {
        int32_t rounded[kParts * 4];
        for (int part = 0; part < kParts; ++part) store(rounded + 4 * part, parts[part] + (kRounder + zero));
        // Positive floats are ordered as their bits are.
        const int32_t lowest = load<int32_t>(&kRounder);
        for (int at = 0; at < kParts * 4; ++at)
            bytes[at] = uint8_t(std::min(std::max(rounded[at], lowest), lowest + 255));
    }
};

// Where it is faster, each lane holds two sums of 16 bits that wrap round.
template <Isa isa>
struct PairOps : Ops<isa> {};

#if defined(__x86_64__)
// For a byte shuffle that widens one part of each 16 bytes. A set top bit gives 0.
constexpr int32_t widening(int part, int lane) { return ~0xff | (4 * part + lane); }

template <>
struct Ops<Isa::kAvx2> {
    using Ints = Vector<int32_t, 32>;
    using Floats = Vector<float, 32>;
    static constexpr Isa kIsa = Isa::kAvx2;
    static constexpr int kRows = 2;

    LABDEP_TARGET_AVX2 static void fill(Ints& all, int32_t value) { all = Ints(_mm256_set1_epi32(value)); }
    LABDEP_TARGET_AVX2 static void add_products(Ints& sums, const Ints& bytes, const Ints& weights) {
        sums += Ints(_mm256_madd_epi16(_mm256_maddubs_epi16(__m256i(bytes), __m256i(weights)), _mm256_set1_epi16(1)));
    }
    LABDEP_TARGET_AVX2 static void add_widened(Ints& sums, const Ints& pairs) {
        sums += Ints(_mm256_madd_epi16(__m256i(pairs), _mm256_set1_epi16(1)));
    }
    // At least a quarter of the sum of squares of the bytes less `zero`, for the first two of every four bytes and for
    // the last two: over each half of the 32, and over all. It stops at 65,535.
    LABDEP_TARGET_AVX2 static void quarter_energies(Vector<uint16_t, 32> (&quarters)[2], const uint8_t* bytes, int zero) {
        const __m256i values = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(bytes)), none = _mm256_setzero_si256();
        const __m256i sizes = zero ? _mm256_abs_epi8(values ^ _mm256_set1_epi8(-128)) : values;
        __m256i sums = _mm256_maddubs_epi16(sizes, _mm256_avg_epu8(_mm256_avg_epu8(sizes, none), none));
        sums = _mm256_adds_epu16(sums, _mm256_shuffle_epi32(sums, 0x4E));
        sums = _mm256_adds_epu16(sums, _mm256_shuffle_epi32(sums, 0xB1));
        quarters[0] = Vector<uint16_t, 32>(sums);
        quarters[1] = Vector<uint16_t, 32>(_mm256_adds_epu16(sums, _mm256_permute2x128_si256(sums, sums, 1)));
    }
    LABDEP_TARGET_AVX2 static void add_fused(Floats& sums, const Floats& bytes, float factor) {
        sums = _mm256_fmadd_ps(bytes, _mm256_set1_ps(factor), sums);
    }
    LABDEP_TARGET_AVX2 static uint32_t used_lanes(const uint8_t* bytes) {
        const __m256i values = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(bytes));
        return 0xff ^ _mm256_movemask_ps(__m256(_mm256_cmpeq_epi32(values, _mm256_setzero_si256())));
    }
    LABDEP_TARGET_AVX2 static void load_part(Floats& values, const uint8_t* bytes, int part) {
        const int32_t a = widening(part, 0), b = a + 1, c = a + 2, d = a + 3;
        const __m256i all = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(bytes));
        values = _mm256_cvtepi32_ps(_mm256_shuffle_epi8(all, _mm256_setr_epi32(a, b, c, d, a, b, c, d)));
    }
    LABDEP_TARGET_AVX2 static void narrow(uint8_t* bytes, const Ints (&parts)[kParts]) {
        const __m256i low = _mm256_packs_epi32(__m256i(parts[0]), __m256i(parts[1]));
        const __m256i all = _mm256_packus_epi16(low, _mm256_packs_epi32(__m256i(parts[2]), __m256i(parts[3])));
        const __m256i order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
        _mm256_storeu_si256(reinterpret_cast<__m256i*>(bytes), _mm256_permutevar8x32_epi32(all, order));
    }
    LABDEP_TARGET_AVX2 static void store_bytes(uint8_t* bytes, const Floats (&parts)[kParts], int zero) {
        const __m256i low = _mm256_packs_epi32(_mm256_cvtps_epi32(parts[0]), _mm256_cvtps_epi32(parts[1]));
        const __m256i high = _mm256_packs_epi32(_mm256_cvtps_epi32(parts[2]), _mm256_cvtps_epi32(parts[3]));
        const __m256i all =
            zero ? _mm256_packs_epi16(low, high) ^ _mm256_set1_epi8(-128) : _mm256_packus_epi16(low, high);
        _mm256_storeu_si256(reinterpret_cast<__m256i*>(bytes), all);
    }
};

template <>
struct PairOps<Isa::kAvx2> {
    using Ints = Ops<Isa::kAvx2>::Ints;

    LABDEP_TARGET_AVX2 static void add_products(Ints& sums, const Ints& bytes, const Ints& weights) {
        const __m256i pairs = _mm256_maddubs_epi16(__m256i(bytes), __m256i(weights));
        asm("vpaddw %1, %0, %0" : "+x"(sums) : "x"(pairs));  // as below, the intrinsic costs a copy
    }
};

// Many laptops have AVX-512's dot product without the rest of it.
struct AvxVnniOps : Ops<Isa::kAvx2> {
    static bool available() {
        unsigned features, unused;
        return __get_cpuid_count(7, 1, &features, &unused, &unused, &unused) && features >> 4 & 1;
    }
    LABDEP_TARGET_AVX2 static void add_products(Ints& sums, const Ints& bytes, const Ints& weights) {
        asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums) : "x"(bytes), "x"(weights));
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
    LABDEP_TARGET_AVX512 static uint32_t used_lanes(const uint8_t* bytes) {
        const __m512i values = _mm512_loadu_si512(bytes);
        return _mm512_test_epi32_mask(values, values);
    }
    LABDEP_TARGET_AVX512 static void load_part(Floats& values, const uint8_t* bytes, int part) {
        const int32_t a = widening(part, 0);
        const __m512i order = _mm512_set4_epi32(a + 3, a + 2, a + 1, a);
        values = _mm512_cvtepi32_ps(_mm512_shuffle_epi8(_mm512_loadu_si512(bytes), order));
    }
    LABDEP_TARGET_AVX512 static void narrow(uint8_t* bytes, const Ints (&parts)[kParts]) {
        const __m512i low = _mm512_packs_epi32(__m512i(parts[0]), __m512i(parts[1]));
        const __m512i all = _mm512_packus_epi16(low, _mm512_packs_epi32(__m512i(parts[2]), __m512i(parts[3])));
        const __m512i order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
        _mm512_storeu_si512(bytes, _mm512_permutexvar_epi32(order, all));
    }
    LABDEP_TARGET_AVX512 static void store_bytes(uint8_t* bytes, const Floats (&parts)[kParts], int zero) {
        const __m512i low = _mm512_packs_epi32(_mm512_cvtps_epi32(parts[0]), _mm512_cvtps_epi32(parts[1]));
        const __m512i high = _mm512_packs_epi32(_mm512_cvtps_epi32(parts[2]), _mm512_cvtps_epi32(parts[3]));
        const __m512i all =
            zero ? _mm512_packs_epi16(low, high) ^ _mm512_set1_epi8(-128) : _mm512_packus_epi16(low, high);
        _mm512_storeu_si512(bytes, all);
    }
};
#endif

template <class Ops>
LABDEP_INLINE void fill(typename Ops::Floats& all, float value) {
    typename Ops::Ints bits;
    Ops::fill(bits, load<int32_t>(&value));
    all = typename Ops::Floats(bits);
}

#define LABDEP_EACH_OF_TILE(r, rows, v, vectors) \
    _Pragma("GCC unroll 8") for (int r = 0; r < rows; ++r) _Pragma("GCC unroll 8") for (int v = 0; v < vectors; ++v)

// Adds the products of four bytes of each row, from row_at(r) + at, with some vectors of weights.
template <class Ops, class Adder = Ops, class Ints, int rows, int vectors, class RowAt>
LABDEP_INLINE void add_step(Ints (&sums)[rows][vectors], const Ints (&weights)[vectors], RowAt row_at, ptrdiff_t at) {
    Ints four;
    LABDEP_EACH_OF_TILE(r, rows, v, vectors) {
        if (!v) Ops::fill(four, load<int32_t>(row_at(r) + at));
        Ints sum = sums[r][v];  // a copy, since GCC keeps an array in memory once a part has its address taken
        Adder::add_products(sum, four, Ints(weights[v]));
        sums[r][v] = sum;
    }
}

}  // namespace labdep::byte_products
