// Complex numbers of several transforms side by side, and loops over them.
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "lib/core/parallel.hpp"

namespace reel::fourier {

/// How many transforms make a panel.
template <class T>
inline constexpr int panel_width = 32 / sizeof(T);

using FloatVector = float __attribute__((vector_size(32)));
using DoubleVector = double __attribute__((vector_size(32)));

/// One complex number from each of `W` transforms; `W` is 1 or panel_width.
template <class T, int W>
struct alignas(W * sizeof(T)) Pack {
  using Part =
      std::conditional_t<W == 1, T, std::conditional_t<std::is_same_v<T, float>, FloatVector, DoubleVector>>;
  Part re, im;

  /// From `number(lane)`, a Pack of width 1.
  template <class Number>
  [[gnu::always_inline]] static Pack of(const Number& number) {
    return [&]<int... lane>(std::integer_sequence<int, lane...> /*lanes*/) {
      const std::array<Pack<T, 1>, W> numbers{number(lane)...};
      return Pack{Part{numbers[lane].re...}, Part{numbers[lane].im...}};
    }(std::make_integer_sequence<int, W>());
  }

  [[gnu::always_inline]] Pack<T, 1> get([[maybe_unused]] int lane) const {
    if constexpr (W == 1) {
      return *this;
    } else {
      return {re[lane], im[lane]};
    }
  }

  [[gnu::always_inline]] Pack operator+(const Pack& other) const { return {re + other.re, im + other.im}; }
  [[gnu::always_inline]] Pack operator-(const Pack& other) const { return {re - other.re, im - other.im}; }
  [[gnu::always_inline]] Pack operator*(T factor) const { return {re * factor, im * factor}; }
  template <int V>
  [[gnu::always_inline]] Pack operator*(const Pack<T, V>& other) const {
    return {re * other.re - im * other.im, re * other.im + im * other.re};
  }
  [[gnu::always_inline]] Pack conj() const { return {re, -im}; }
  [[gnu::always_inline]] Pack plus_i_times(const Pack& other) const { return {re - other.im, im + other.re}; }
  [[gnu::always_inline]] Pack minus_i_times(const Pack& other) const {
    return {re + other.im, im - other.re};
  }
};

template <class T>
using Complex = Pack<T, 1>;
template <class T>
using Wide = Pack<T, panel_width<T>>;

#ifdef __x86_64__
/// Whether the active instruction set includes AVX2.
bool may_use_avx2();

template <class Loop>
[[gnu::target("avx2"), gnu::flatten]] void run_with_avx2(const Loop& loop) {
  loop();
}
#endif

/// Runs `loop` as compiled for the widest registers that it can use. Nothing is fused, so the bits are alike.
template <class Loop>
void vectorised(const Loop& loop) {
#ifdef __x86_64__
  if (may_use_avx2()) {
    run_with_avx2(loop);
    return;
  }
#endif
  loop();
}

/// Calls `body(i)` for each `i` from `first` up to `last`, on several threads if they are many.
template <class Body>
void for_each(std::int64_t first, std::int64_t last, const Body& body) {
  detail::parallel_for(last - first, detail::task_elements, [&](std::int64_t begin, std::int64_t end) {
    vectorised([body, from = first + begin, to = first + end] {
      for (std::int64_t i = from; i < to; ++i) body(i);
    });
  });
}

}  // namespace reel::fourier
