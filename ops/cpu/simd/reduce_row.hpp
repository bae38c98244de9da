// The sum, product or extreme of adjacent elements.
#pragma once

#include <array>
#include <cstdint>
#include <limits>

#include "ops/cpu/simd/shuffles.hpp"
#include "ops/cpu/simd/vector.hpp"
#include "ops/functors/binary.hpp"

namespace reel::simd {

template <class F, class T>
constexpr T identity() {
  if constexpr (std::is_same_v<F, functor::Add>) return 0;
  if constexpr (std::is_same_v<F, functor::Multiply>) return 1;
  return std::is_same_v<F, functor::Minimum> ? std::numeric_limits<T>::infinity()
                                             : -std::numeric_limits<T>::infinity();
}

/// How many totals a long row keeps side by side, to hide the latency of each.
inline constexpr std::int64_t row_chains = 4;

template <class F, class T>
T reduce_row(const T* x, std::int64_t length) {
  Vector<T> total(identity<F, T>());
  std::int64_t done = 0;
  if (length >= row_chains * lanes<T>) {
    std::array<Vector<T>, row_chains> partial{total, total, total, total};
    for (; done + row_chains * lanes<T> <= length; done += row_chains * lanes<T>) {
      for (std::int64_t i = 0; i < row_chains; ++i)
        partial[i] = F::apply(partial[i], load(x + done + i * lanes<T>));
    }
    total = F::apply(F::apply(partial[0], partial[1]), F::apply(partial[2], partial[3]));
  }
  for_each_vector<T>(length - done, [&](std::int64_t at, auto access) {
    total = F::apply(total, access.load(x + done + at, identity<F, T>()));
  });
  return fold_lanes(total, [](Vector<T> a, Vector<T> b) { return F::apply(a, b); });
}

}  // namespace reel::simd
