// Memory in whole cache lines, since a vector that straddles two takes twice as long to load.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace labdep {

template <class T = uint8_t>
class Lines {
public:
    // It only grows, and keeps what it holds.
    T* reserve(size_t count) {
        if (lines_.size() * sizeof(Line) < count * sizeof(T)) lines_.resize((count * sizeof(T) + sizeof(Line) - 1) / sizeof(Line));
        return data();
    }

    T* data() { return reinterpret_cast<T*>(lines_.data()); }
    const T* data() const { return reinterpret_cast<const T*>(lines_.data()); }

private:
    struct alignas(64) Line {
        uint8_t bytes[64];
    };

    std::vector<Line> lines_;
};

}  // namespace labdep
