// Moving values between the lanes of vectors: transposing, and combining a vector's lanes.
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "ops/cpu/simd/vector.hpp"

namespace reel::simd {

/// Lane `i` of the result is lane `Source::of(i)` of `a` and `b` side by side. In the compiler's portable
/// shuffles: xsimd's changed meaning between versions.
template <class Source, class T>
inline Vector<T> rearrange(Vector<T> a, Vector<T> b) {
  using Register = typename Vector<T>::register_type;
  return [&]<int... lane>(std::integer_sequence<int, lane...>) -> Register {
    return __builtin_shufflevector(Register(a), Register(b), Source::of(lane)...);
  }(std::make_integer_sequence<int, lanes<T>>{});
}

/// Of two vectors taken as runs of `run` lanes: their even runs in turn, or their odd ones.
template <int width, int run, bool odd>
struct Runs {
  static constexpr int of(int lane) {
    return (lane & ~run) + (odd ? run : 0) + ((lane & run) != 0 ? width : 0);
  }
};

template <int run>
struct SwappedRuns {
  static constexpr int of(int lane) { return lane ^ run; }
};

/// Swaps the odd runs of `a` with the even runs of `b`.
template <int run, class T>
inline void exchange_runs(Vector<T>& a, Vector<T>& b) {
  const Vector<T> evens = rearrange<Runs<lanes<T>, run, false>, T>(a, b);
  b = rearrange<Runs<lanes<T>, run, true>, T>(a, b);
  a = evens;
}

template <class T>
using Square = std::array<Vector<T>, lanes<T>>;

template <class T, int run = lanes<T> / 2>
[[gnu::always_inline]] inline void transpose_square(Square<T>& rows) {
  REEL_UNROLLED
  for (int i = 0; i < lanes<T>; ++i) {
    if ((i & run) == 0) exchange_runs<run, T>(rows[i], rows[i + run]);
  }
  if constexpr (run > 1) transpose_square<T, run / 2>(rows);
}

/// The transpose of the square whose rows are `step` apart. With AVX2 the loads place the halves, which
/// leaves only shuffles within them: half as many, and the quick ones.
template <class T>
[[gnu::always_inline]] inline void load_transposed(Square<T>& square, const T* corner, std::int64_t step) {
#if defined(__AVX2__) && !defined(__AVX512F__)
  constexpr int half = lanes<T> / 2;
  REEL_UNROLLED
  for (int left = 0; left < lanes<T>; left += half) {
    const auto rows = [&](int i) {
      const T* upper = corner + i * step + left;
      if constexpr (std::is_same_v<T, float>) {
        return _mm256_loadu2_m128(upper + half * step, upper);
      } else {
        return _mm256_loadu2_m128d(upper + half * step, upper);
      }
    };
    if constexpr (std::is_same_v<T, float>) {
      REEL_UNROLLED
      for (int pair = 0; pair < 4; pair += 2) {
        const __m256 top =
            pair == 0 ? _mm256_unpacklo_ps(rows(0), rows(1)) : _mm256_unpackhi_ps(rows(0), rows(1));
        const __m256 bottom =
            pair == 0 ? _mm256_unpacklo_ps(rows(2), rows(3)) : _mm256_unpackhi_ps(rows(2), rows(3));
        square[left + pair] = _mm256_shuffle_ps(top, bottom, _MM_SHUFFLE(1, 0, 1, 0));
        square[left + pair + 1] = _mm256_shuffle_ps(top, bottom, _MM_SHUFFLE(3, 2, 3, 2));
      }
    } else {
      square[left] = _mm256_unpacklo_pd(rows(0), rows(1));
      square[left + 1] = _mm256_unpackhi_pd(rows(0), rows(1));
    }
  }
#else
  REEL_UNROLLED
  for (int i = 0; i < lanes<T>; ++i) square[i] = load(corner + i * step);
  transpose_square<T>(square);
#endif
}

/// Combines the lanes as a tree, with a function of two vectors.
template <class T, int run = lanes<T> / 2, class Combine>
inline T fold_lanes(Vector<T> values, const Combine& combine) {
  values = combine(values, rearrange<SwappedRuns<run>, T>(values, values));
  if constexpr (run > 1) return fold_lanes<T, run / 2>(values, combine);
  return to_array(values)[0];
}

template <class T>
inline T sum_lanes(Vector<T> values) {
  return fold_lanes(values, [](Vector<T> a, Vector<T> b) { return a + b; });
}

/// Lane `i` of the result combines the lanes of vector `i`, by the same tree. It overwrites the vectors.
template <class T, int run = lanes<T> / 2, class Combine>
[[gnu::always_inline]] inline Vector<T> fold_each(Vector<T>* rows, const Combine& combine) {
  REEL_UNROLLED
  for (int i = 0; i < run; ++i) {
    exchange_runs<run, T>(rows[i], rows[i + run]);
    rows[i] = combine(rows[i], rows[i + run]);
  }
  if constexpr (run > 1) return fold_each<T, run / 2>(rows, combine);
  return rows[0];
}

}  // namespace reel::simd
