// The kernel of where(), in a form that compilers vectorise.
#pragma once

#include <cstdint>

/// A result may be one of the operands, but never overlaps one in any other way.
#ifdef __clang__
#define REEL_INDEPENDENT_ITERATIONS
#else
#define REEL_INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#endif

namespace reel::cpu {

template <class T>
void where_loop(void* result, const void* const* operands, std::int64_t count) {
  const auto* condition = static_cast<const std::uint8_t*>(operands[0]);
  const T* a = static_cast<const T*>(operands[1]);
  const T* b = static_cast<const T*>(operands[2]);
  REEL_INDEPENDENT_ITERATIONS
  for (std::int64_t i = 0; i < count; ++i) {
    const T if_true = a[i];  // both are read, so that the choice needs no branch
    const T if_false = b[i];
    static_cast<T*>(result)[i] = condition[i] != 0 ? if_true : if_false;
  }
}

}  // namespace reel::cpu
