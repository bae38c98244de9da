// The basic maths that a functor may call, for single numbers; functions.hpp has the rest. The vector forms
// come with REEL_SIMD_ISA.
// A functor uses these in place of `/` and unary `-`, which xsimd does not get right everywhere.
#pragma once

#include <cmath>
#include <complex>
#include <type_traits>

#ifdef REEL_SIMD_ISA
#include "ops/cpu/simd/exponential.hpp"
#else

namespace reel::math {

using std::copysign;
using std::exp;
using std::log;
using std::sqrt;

/// The type of one lane.
template <class V>
using Element = V;

template <class T>
T select(bool condition, T a, T b) {
  return condition ? a : b;
}

template <class T>
T divide(T a, T b) {
  return a / b;
}

template <class T>
T negate(T x) {
  return static_cast<T>(-x);
}

inline bool either(bool a, bool b) { return a || b; }
inline bool both(bool a, bool b) { return a && b; }
inline bool is_not(bool condition) { return !condition; }
/// Whether it holds in any lane.
inline bool any(bool condition) { return condition; }

template <class T>
bool is_nan(T x) {
  return x != x;  // NOLINT(misc-redundant-expression)
}

template <class T>
auto abs(T x) {
  if constexpr (std::is_unsigned_v<T>) {
    return x;
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(x < 0 ? -x : x);
  } else {
    return std::abs(x);
  }
}

template <class T>
bool is_inf(T x) {
  return std::isinf(std::real(x)) || std::isinf(std::imag(x));
}

template <class T>
bool sign_bit(T x) {
  return std::signbit(static_cast<double>(x));
}

template <class T>
T sign(T x) {
  return x > 0 ? T(1) : x == 0 || is_nan(x) ? x : T(-1);
}

template <class T>
std::complex<T> sign(std::complex<T> z) {
  if (z == T(0)) return z;
  const std::complex<T> scaled = z / std::fmax(std::abs(z.real()), std::abs(z.imag()));  // |z| may overflow
  return scaled / std::abs(scaled);
}

/// These two keep NaN.
template <class T>
T at_most(T x, std::type_identity_t<T> limit) {
  return x > limit ? limit : x;
}

template <class T>
T at_least(T x, std::type_identity_t<T> limit) {
  return x < limit ? limit : x;
}

}  // namespace reel::math

#endif
