// Run-time choice of vector instructions for a kernel that is written once.
//
// A kernel is a struct with `template <Isa isa> static LABDEP_INLINE R run(...)`, written with Vector<T, bytes>.
// dispatch<Kernel>(isa, ...) inlines it into a function compiled for that instruction set. Whatever it calls
// and does not inline is ordinary baseline code, so no wide instruction leaks into a shared symbol; for the same
// reason, a helper that takes or returns vectors must be LABDEP_INLINE.
#pragma once

#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <string>
#include <utility>

#define LABDEP_INLINE inline __attribute__((always_inline))

#if defined(__x86_64__)
#define LABDEP_TARGET_AVX2 __attribute__((target("avx2,fma,bmi,bmi2,popcnt")))
#define LABDEP_TARGET_AVX512 __attribute__((target("avx2,fma,bmi,bmi2,popcnt,avx512f,avx512bw,avx512vl,avx512vnni")))
#endif

namespace labdep {

enum class Isa { kBaseline, kAvx2, kAvx512 };

constexpr const char* kIsaNames[] = {"baseline", "avx2", "avx512"};

constexpr int vector_bytes(Isa isa) { return 16 << static_cast<int>(isa); }

template <class T, int bytes>
struct VectorOf {
    typedef T type __attribute__((vector_size(bytes)));
};

template <class T, int bytes>
using Vector = typename VectorOf<T, bytes>::type;

// Neither needs aligned memory.
template <class V>
LABDEP_INLINE V load(const void* from) {
    V vector;
    std::memcpy(&vector, from, sizeof vector);
    return vector;
}

template <class V>
LABDEP_INLINE void store(void* to, const V& vector) {
    std::memcpy(to, &vector, sizeof vector);
}

// The widest set that both the CPU and the operating system support.
inline Isa widest_isa() {
#if defined(__x86_64__)
    if (!(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2")))
        return Isa::kBaseline;
    const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vnni");
    return avx512 ? Isa::kAvx512 : Isa::kAvx2;
#else
    return Isa::kBaseline;
#endif
}

// The widest set, capped by LABDEP_SIMD. Objects ask once, in their constructor, while the GIL guards the environment.
inline Isa chosen_isa() {
    const char* cap = std::getenv("LABDEP_SIMD");
    if (!cap || !*cap) return widest_isa();
    for (Isa isa : {Isa::kBaseline, Isa::kAvx2, Isa::kAvx512})
        if (std::strcmp(cap, kIsaNames[static_cast<int>(isa)]) == 0) return isa < widest_isa() ? isa : widest_isa();
    throw std::invalid_argument("LABDEP_SIMD must be baseline, avx2 or avx512, not '" + std::string(cap) + "'");
}

#if defined(__x86_64__)
// Never inlined, so that a kernel which another one calls has the registers to itself.
template <class Kernel, class... Args>
LABDEP_TARGET_AVX2 __attribute__((noinline)) auto run_avx2(Args&&... args) {
    return Kernel::template run<Isa::kAvx2>(std::forward<Args>(args)...);
}

template <class Kernel, class... Args>
LABDEP_TARGET_AVX512 __attribute__((noinline)) auto run_avx512(Args&&... args) {
    return Kernel::template run<Isa::kAvx512>(std::forward<Args>(args)...);
}
#endif

// From within a kernel.
template <class Kernel, Isa isa, class... Args>
LABDEP_INLINE auto call(Args&&... args) {
#if defined(__x86_64__)
    if constexpr (isa == Isa::kAvx512) return run_avx512<Kernel>(std::forward<Args>(args)...);
    else if constexpr (isa == Isa::kAvx2) return run_avx2<Kernel>(std::forward<Args>(args)...);
    else
#endif
        return Kernel::template run<isa>(std::forward<Args>(args)...);
}

template <class Kernel, class... Args>
auto dispatch([[maybe_unused]] Isa isa, Args&&... args) {
#if defined(__x86_64__)
    if (isa == Isa::kAvx512) return run_avx512<Kernel>(std::forward<Args>(args)...);
    if (isa == Isa::kAvx2) return run_avx2<Kernel>(std::forward<Args>(args)...);
#endif
    return Kernel::template run<Isa::kBaseline>(std::forward<Args>(args)...);
}

}  // namespace labdep
