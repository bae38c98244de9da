// Moving numbers between strided memory and packs.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "ops/fft/pack.hpp"

namespace reel::fourier {

/// `W` runs of numbers in memory. Spare lanes repeat a line.
template <class T, int W>
struct Lines {
  std::array<T*, W> starts;
  /// From one number to the next, and from a real part to its imaginary part.
  std::int64_t step, to_imag = 1;

  /// Whether the lines interleave as the columns of a complex matrix do.
  bool are_columns() const {
    bool adjacent = to_imag == 1;
    for (int lane = 1; lane < W; ++lane) adjacent = adjacent && starts[lane] - starts[0] == 2 * lane;
    return adjacent;
  }

  Lines from(std::int64_t first) const {
    Lines rest = *this;
    for (T*& start : rest.starts) start += first * step;
    return rest;
  }

  /// Real lines as complex ones of half the length.
  Lines paired() const { return {starts, 2 * step, step}; }
};

/// Turns a pack that holds whole complex numbers one after another into one of real and imaginary parts.
template <class T, int W>
[[gnu::always_inline]] inline Pack<T, W> separated(const Pack<T, W>& p) {
  if constexpr (W == 8) {
    return {__builtin_shufflevector(p.re, p.im, 0, 2, 4, 6, 8, 10, 12, 14),
            __builtin_shufflevector(p.re, p.im, 1, 3, 5, 7, 9, 11, 13, 15)};
  } else if constexpr (W == 4) {
    return {__builtin_shufflevector(p.re, p.im, 0, 2, 4, 6), __builtin_shufflevector(p.re, p.im, 1, 3, 5, 7)};
  } else {
    return p;
  }
}

/// The reverse of separated().
template <class T, int W>
[[gnu::always_inline]] inline Pack<T, W> interleaved(const Pack<T, W>& p) {
  if constexpr (W == 8) {
    return {__builtin_shufflevector(p.re, p.im, 0, 8, 1, 9, 2, 10, 3, 11),
            __builtin_shufflevector(p.re, p.im, 4, 12, 5, 13, 6, 14, 7, 15)};
  } else if constexpr (W == 4) {
    return {__builtin_shufflevector(p.re, p.im, 0, 4, 1, 5), __builtin_shufflevector(p.re, p.im, 2, 6, 3, 7)};
  } else {
    return p;
  }
}

/// `imag_sign` is 1, or -1 to conjugate.
template <class T, int W>
void load(Pack<T, W>* to, const Lines<T, W>& lines, std::int64_t count, T imag_sign = 1) {
  if (lines.are_columns()) {
    for_each(0, count, [=, first = lines.starts[0], step = lines.step](std::int64_t i) {
      Pack<T, W> pack;
      std::memcpy(&pack.re, first + i * step, sizeof pack.re);
      std::memcpy(&pack.im, first + i * step + W, sizeof pack.im);
      pack = separated(pack);
      to[i] = {pack.re, pack.im * imag_sign};
    });
    return;
  }
  for_each(0, count, [=](std::int64_t i) {
    const auto pack = Pack<T, W>::of([&](int lane) {
      const T* number = lines.starts[lane] + i * lines.step;
      return Complex<T>{number[0], number[lines.to_imag]};
    });
    to[i] = {pack.re, pack.im * imag_sign};
  });
}

template <class T, int W>
void load_reals(Pack<T, W>* to, const Lines<T, W>& lines, std::int64_t count) {
  for_each(0, count, [=](std::int64_t i) {
    to[i] = Pack<T, W>::of([&](int lane) { return Complex<T>{lines.starts[lane][i * lines.step], 0}; });
  });
}

/// Writes `value(i)` as number `i`. Where lanes repeat a line, the first of them is what stays.
template <class T, int W, class Value>
void store(const Lines<T, W>& lines, std::int64_t count, const Value& value) {
  if (lines.are_columns()) {
    for_each(0, count, [=, first = lines.starts[0], step = lines.step](std::int64_t i) {
      const Pack<T, W> pack = interleaved(value(i));
      std::memcpy(first + i * step, &pack.re, sizeof pack.re);
      std::memcpy(first + i * step + W, &pack.im, sizeof pack.im);
    });
    return;
  }
  if (lines.to_imag == 1) {
    for_each(0, count, [=](std::int64_t i) {
      const auto numbers = std::bit_cast<std::array<Complex<T>, W>>(interleaved(value(i)));
#pragma GCC unroll 8
      for (int lane = W - 1; lane >= 0; --lane)
        std::memcpy(lines.starts[lane] + i * lines.step, &numbers[lane], sizeof(Complex<T>));
    });
    return;
  }
  for_each(0, count, [=](std::int64_t i) {
    const Pack<T, W> pack = value(i);
#pragma GCC unroll 8
    for (int lane = W - 1; lane >= 0; --lane) {
      T* number = lines.starts[lane] + i * lines.step;
      number[0] = pack.get(lane).re;
      number[lines.to_imag] = pack.get(lane).im;
    }
  });
}

template <class T, int W>
void store_reals(const Lines<T, W>& lines, std::int64_t count, const Pack<T, W>* from, T scale) {
  for_each(0, count, [=](std::int64_t i) {
    const Pack<T, W> pack = from[i] * scale;
#pragma GCC unroll 8
    for (int lane = 0; lane < W; ++lane) lines.starts[lane][i * lines.step] = pack.get(lane).re;
  });
}

}  // namespace reel::fourier
