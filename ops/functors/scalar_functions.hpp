// The forms of functions.hpp for single numbers: mostly the C library's.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <complex>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <type_traits>

#include "ops/functors/math.hpp"
#include "ops/functors/whole_power.hpp"

namespace reel::math {

using std::acos, std::asin, std::atan, std::atan2, std::cos, std::sin, std::tan;
using std::acosh, std::asinh, std::atanh, std::cosh, std::sinh, std::tanh;
using std::cbrt, std::exp2, std::expm1, std::hypot, std::log10, std::log1p, std::log2;
using std::erf, std::erfc, std::floor, std::lgamma;

template <class T>
T multiply_add(T a, T b, T c) {
  return std::fma(a, b, c);
}

/// The coefficients run from the constant term up.
template <class T, std::size_t count>
T polynomial(T x, const std::array<double, count>& coefficients) {
  T sum = 0;
  for (std::size_t k = count; k-- > 0;) sum = multiply_add(sum, x, static_cast<T>(coefficients[k]));
  return sum;
}

/// The first lane.
template <class T>
T first_of(T x) {
  return x;
}

template <class Function, class T>
T in_double(const Function& function, T x) {
  return static_cast<T>(function(static_cast<double>(x)));
}

template <class T>
T add_to_bits(T x, int amount) {
  return std::bit_cast<T>(std::bit_cast<std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>>(x) +
                          amount);
}

/// Halves go to the even neighbour.
template <class T>
T round(T x) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::nearbyint(x);
  } else {
    return {round(x.real()), round(x.imag())};
  }
}

/// The processor traps on the lowest integer divided by -1, even for the remainder.
template <class T>
T fmod(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return std::is_signed_v<T> && b == T(-1) ? T(0) : T(a % b);
  } else {
    return std::fmod(a, b);
  }
}

template <std::integral T>
T floor_divide(T a, T b) {
  return T(a / b - (a % b != 0 && sign_bit(a) != sign_bit(b) ? 1 : 0));
}

/// An integer exponent is not negative.
template <class T>
T pow(T base, T exponent) {
  if constexpr (std::is_integral_v<T>) {
    return whole_power(base, exponent);
  } else {
    return std::pow(base, exponent);
  }
}

/// std::pow gives NaN for 0 to the 0, and is inexact for i squared.
template <class T>
std::complex<T> pow(std::complex<T> base, std::complex<T> exponent) {
  const T n = exponent.real();
  if (exponent.imag() != 0 || n != std::floor(n) || std::abs(n) > 100) return std::pow(base, exponent);
  return whole_power(n < 0 ? T(1) / base : base, static_cast<std::int64_t>(std::abs(n)));
}

template <class T>
std::complex<T> exp2(std::complex<T> z) {
  if (z.imag() == 0) return {std::exp2(z.real()), z.imag()};  // not 0 times an infinity
  return std::exp(std::complex<T>(0, z.imag() * std::numbers::ln2_v<T>)) * std::exp2(z.real());
}

template <class T>
std::complex<T> expm1(std::complex<T> z) {
  if (!(std::abs(z.real()) < 1) || !std::isfinite(z.imag())) return std::exp(z) - T(1);
  const T half_sine = std::sin(z.imag() / 2);
  return {std::expm1(z.real()) * std::cos(z.imag()) - 2 * half_sine * half_sine,
          std::exp(z.real()) * std::sin(z.imag())};
}

template <class T>
std::complex<T> log2(std::complex<T> z) {
  return std::log(z) / std::numbers::ln2_v<T>;
}

template <class T>
std::complex<T> log1p(std::complex<T> z) {
  if (!(std::norm(z) < T(0.25))) return std::log(z + T(1));
  return {std::log1p(z.real() * (2 + z.real()) + z.imag() * z.imag()) / 2,
          std::atan2(z.imag(), 1 + z.real())};
}

template <class T>
auto angle(T z) {
  return std::arg(z);
}

/// sin(pi x), which is exactly 0 at the integers.
template <class T>
T sin_pi(T x) {
  const T whole = std::nearbyint(x);
  return std::sin(std::numbers::pi_v<T> * (std::fmod(whole, T(2)) == 0 ? x - whole : whole - x));
}

template <class T>
T cos_pi(T x) {
  return sin_pi(T(0.5) - std::abs(std::remainder(x, T(2))));
}

/// factor exp(x), which stays accurate where exp(x) alone would be subnormal.
template <class T>
T times_exp(T factor, T x) {
  const T root = std::exp(x / 2);
  return factor * root * root;
}

/// factor exp(-a^2 / 2)
template <class T>
T times_gaussian(T factor, T a) {
  return times_exp(factor, -a * a / 2);
}

/// The normal distribution's mass beyond `a`, divided by exp(-a^2 / 2). `a` is from 0 to 40.
template <class T>
T scaled_normal_tail(T a) {
  return times_exp(std::erfc(a / std::numbers::sqrt2_v<T>) / 2,
                   at_most(a * a / 2, sizeof(T) == 4 ? 120 : 770));
}

}  // namespace reel::math
