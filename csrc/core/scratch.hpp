// Scratch space that a thread keeps from one piece of work to the next, unless that work is huge.
#pragma once

#include <cstddef>
#include <memory>

namespace labdep {

// A segment takes up to 600 bytes of scratch space for each character.
constexpr size_t kLongestOrdinaryText = 1 << 13;

// The calling thread's Space, or for a longer text a new one that is freed with this object.
template <class Space>
class Borrowed {
public:
    explicit Borrowed(size_t characters)
        : own_(characters > kLongestOrdinaryText ? new Space() : nullptr), space_(own_ ? own_.get() : &kept()) {}

    Space* get() const { return space_; }
    Space& operator*() const { return *space_; }
    Space* operator->() const { return space_; }

private:
    // Were it inlined, the compiler would ask the loader for the address again inside hot loops.
    __attribute__((noinline)) static Space& kept() {
        thread_local Space space;
        return space;
    }

    std::unique_ptr<Space> own_;
    Space* space_;
};

}  // namespace labdep
