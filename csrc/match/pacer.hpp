// Lets long work be interrupted.
#pragma once

#include <chrono>
#include <exception>

namespace labdep {

struct Interrupted : std::exception {};

class Pacer {
public:
    using Check = int (*)();  // returns non-zero to stop the work; may be null

    explicit Pacer(Check check) : check_(check) {}

    // `work` is roughly the number of words handled since the last call. Throws Interrupted.
    void tick(size_t work) {
        if (!check_ || (work_ += work + 1) < kWorkBetweenClocks) return;
        work_ = 0;
        const auto now = std::chrono::steady_clock::now();
        if (now - checked_ < std::chrono::milliseconds(50)) return;
        checked_ = now;
        if (check_()) throw Interrupted();
    }

private:
    static constexpr size_t kWorkBetweenClocks = 4096;

    Check check_;
    size_t work_ = 0;
    std::chrono::steady_clock::time_point checked_ = std::chrono::steady_clock::now();
};

}  // namespace labdep
