// The loop that runs a functor on vectors.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "ops/cpu/simd/vector.hpp"
#include "ops/functors/signature.hpp"

namespace reel::simd {

/// Stands for WholeVector or PartialVector at run time, so that a long functor is compiled once.
struct AnyVector {
  std::int64_t count;

  template <class T>
  Vector<T> load(const T* from) const {
    if (count >= lanes<T>) [[likely]]
      return simd::load(from);
    return load_first(from, count);
  }
  template <class T>
  void store(T* to, Vector<T> values) const {
    if (count >= lanes<T>) [[likely]] {
      simd::store(to, values);
    } else {
      store_first(to, values, count);
    }
  }
};

/// Each pattern of eight bits, as eight bools.
inline constexpr auto spread_bits = [] {
  std::array<std::array<bool, 8>, 256> table{};
  for (unsigned bits = 0; bits < table.size(); ++bits) {
    for (unsigned lane = 0; lane < 8; ++lane) table[bits][lane] = ((bits >> lane) & 1U) != 0;
  }
  return table;
}();

template <class T>
inline void store_truths(bool* to, Mask<T> mask, WholeVector /*access*/) {
  constexpr std::int64_t piece = lanes<T> < 8 ? lanes<T> : 8;
  const unsigned bits = lane_bits<T>(mask);
  for (std::int64_t at = 0; at < lanes<T>; at += piece)
    std::memcpy(to + at, spread_bits[(bits >> at) & 255U].data(), piece);
}

template <class T>
inline void store_truths(bool* to, Mask<T> mask, PartialVector access) {
  unsigned bits = lane_bits<T>(mask);
  for (std::int64_t lane = 0; lane < access.count; ++lane, bits >>= 1) to[lane] = (bits & 1U) != 0;
}

/// How many vectors the kernel takes at a time. A functor that is one long chain leaves the processor waiting
/// unless the compiler interleaves several, and the copies are worth their size only for the commonest.
template <class F>
inline constexpr int vectors_at_once = 1;

template <class F, class T, std::size_t... I>
[[gnu::flatten]] void map(void* result, const void* const* operands, std::int64_t count) {
  const std::array inputs{static_cast<const T*>(operands[I])...};
  // On the processors that have AVX-512, the hardware's own fetching falls behind a long functor.
  constexpr std::int64_t ahead = 2048 / sizeof(T);
  const bool fetches = lanes<T> == line<T> && count > 4 * ahead;
  const auto compute = [&](std::int64_t at, auto access) {
    if (fetches) {
      (__builtin_prefetch(inputs[I] + at + ahead), ...);
      if constexpr (F::yields != functor::Yields::truth)
        __builtin_prefetch(static_cast<T*>(result) + at + ahead);
    }
    return F::apply(access.load(inputs[I] + at)...);
  };
  const auto step = [&](std::int64_t at, auto access) {
    const auto values = compute(at, access);
    if constexpr (F::yields == functor::Yields::truth) {
      store_truths<T>(static_cast<bool*>(result) + at, values, access);
    } else {
      access.store(static_cast<T*>(result) + at, values);
    }
  };
  if constexpr (F::is_long) {
    std::int64_t at = 0;
    if constexpr (constexpr int many = vectors_at_once<F>; many > 1) {
      for (; at + many * lanes<T> <= count; at += many * lanes<T>) {
        std::array<Vector<T>, many> values;
        REEL_UNROLLED
        for (int i = 0; i < many; ++i) values[i] = compute(at + i * lanes<T>, WholeVector{});
        REEL_UNROLLED
        for (int i = 0; i < many; ++i) store(static_cast<T*>(result) + at + i * lanes<T>, values[i]);
      }
    }
    for (; at < count; at += lanes<T>) step(at, AnyVector{count - at});
  } else {
    for_each_vector<T>(count, step);
  }
}

/// For a whole number of cache lines, at the start of one.
template <class F, class T, std::size_t... I>
[[gnu::flatten]] void map_streaming(void* result, const void* const* operands, std::int64_t count) {
  const std::array inputs{static_cast<const T*>(operands[I])...};
  for (std::int64_t at = 0; at < count; at += lanes<T>)
    store_streaming<T>(static_cast<T*>(result) + at, F::apply(load(inputs[I] + at)...));
}

}  // namespace reel::simd
