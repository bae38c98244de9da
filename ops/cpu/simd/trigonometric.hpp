// Vector trigonometry. In xsimd's sine and cosine, one lane's result depends on the others.
#pragma once

#include <cmath>
#include <numbers>

#include "ops/cpu/simd/math.hpp"
#include "ops/functors/coefficients.hpp"

namespace reel::math {
namespace trigonometric {

/// r + r^3 P(r^2), given z = r^2.
template <class T, class Coefficients>
inline Vector<T> odd_series(Vector<T> r, Vector<T> z, const Coefficients& coefficients) {
  return multiply_add(polynomial(z, coefficients) * z, r, r);
}

/// -0 where the given bit of the integer `n` is set, and 0 elsewhere.
template <int bit, class T>
inline Vector<T> bit_as_sign(Vector<T> n) {
  constexpr int shift = 8 * sizeof(T) - 1 - bit;
  return signed_zero(simd::reinterpret<T>(simd::reinterpret<Bits<T>>(n + Vector<T>(rounder<T>)) << shift));
}

/// The angle n pi / 2 + r, where |r| <= pi / 4.
template <class T>
struct Angle {
  Vector<T> n, r;

  Mask<T> is_odd() const { return sign_bit(bit_as_sign<0>(n)); }
  Vector<T> sin_r() const { return odd_series(r, r * r, coefficients::sine<T>); }
  Vector<T> cos_r() const {
    const Vector<T> z = r * r;
    return multiply_add(multiply_add(polynomial(z, coefficients::cosine<T>), z, Vector<T>(-0.5)), z,
                        Vector<T>(1));
  }

  Vector<T> sin() const { return select(is_odd(), cos_r(), sin_r()) ^ bit_as_sign<1>(n); }
  Vector<T> cos() const { return Angle{n + Vector<T>(1), r}.sin(); }
  Vector<T> tan() const {
    return divide(select(is_odd(), cos_r(), sin_r()), select(is_odd(), sin_r(), cos_r())) ^ bit_as_sign<0>(n);
  }
};

/// Up to here `n` has at most 20 bits. Larger arguments go to the C library.
inline constexpr double largest_reduced = 0x1p20;

/// Subtracts n pi / 2 in double, in pieces whose products with `n` are exact, but for the last.
template <class T>
inline Angle<T> reduce(Vector<T> a) {
  using Wide = Vector<double>;
  const auto turns = [](Wide x) { return nearest_to_product(x, 2 * std::numbers::inv_pi); };
  const auto rest = [&](Wide x) {
    const Wide n = turns(x);
    const auto less = [&](Wide from, double piece) { return multiply_add(n, Wide(-piece), from); };
    const Wide first = less(x, 0x1.921fb544p0);
    if constexpr (is_float<T>) {
      return less(first, 0x1.0b4611a626331p-34);
    } else {
      return less(less(less(first, 0x1.0b4611a6p-34), 0x1.3198a2ep-69), 0x1.b839a252049c1p-104);
    }
  };
  return {in_double(turns, a), in_double(rest, a)};
}

/// The angle pi x.
template <class T>
inline Angle<T> half_turns(Vector<T> x) {
  const Vector<T> within_turn = x - Vector<T>(2) * round(x * Vector<T>(0.5));
  const Vector<T> n = nearest_to_product(within_turn, T(2));
  return {n, (within_turn - n * Vector<T>(0.5)) * Vector<T>(std::numbers::pi_v<T>)};
}

/// pi / 2 - angle, with the digits of pi that `T` has no room for.
template <class T>
inline Vector<T> complement(Vector<T> angle, T right_angles = 1) {
  constexpr T high = std::numbers::pi_v<T> / 2;
  constexpr auto low = static_cast<T>(std::numbers::pi_v<long double> / 2 - high);
  return Vector<T>(right_angles * high) - (angle - Vector<T>(right_angles * low));
}

/// asin(|x|) up to 1 / 2, and beyond that acos(|x|) / 2.
template <class T>
inline Vector<T> folded_asin(Vector<T> x) {
  const Mask<T> far = abs(x) > Vector<T>(0.5);
  const Vector<T> z = select(far, Vector<T>(0.5) - Vector<T>(0.5) * abs(x), x * x);
  return odd_series(select(far, sqrt(z), abs(x)), z, coefficients::arcsine<T>);
}

}  // namespace trigonometric

template <class T>
inline Vector<T> sin(Vector<T> x) {
  using namespace trigonometric;
  return except_where(
      abs(x) > Vector<T>(largest_reduced), reduce(abs(x)).sin() ^ signed_zero(x),
      [](T huge) { return std::sin(huge); }, x);
}

template <class T>
inline Vector<T> cos(Vector<T> x) {
  using namespace trigonometric;
  return except_where(
      abs(x) > Vector<T>(largest_reduced), reduce(abs(x)).cos(), [](T huge) { return std::cos(huge); }, x);
}

template <class T>
inline Vector<T> tan(Vector<T> x) {
  using namespace trigonometric;
  return except_where(
      abs(x) > Vector<T>(largest_reduced), reduce(abs(x)).tan() ^ signed_zero(x),
      [](T huge) { return std::tan(huge); }, x);
}

template <class T>
inline Vector<T> sin_pi(Vector<T> x) {
  return trigonometric::half_turns(x).sin();
}

template <class T>
inline Vector<T> cos_pi(Vector<T> x) {
  return trigonometric::half_turns(x).cos();
}

template <class T>
inline Vector<T> asin(Vector<T> x) {
  const Vector<T> folded = trigonometric::folded_asin(x);
  return select(abs(x) > Vector<T>(0.5), trigonometric::complement(folded + folded), folded) | signed_zero(x);
}

template <class T>
inline Vector<T> acos(Vector<T> x) {
  using namespace trigonometric;
  const Vector<T> folded = folded_asin(x);
  const Vector<T> far = select(x < Vector<T>(0), complement(folded + folded, T(2)), folded + folded);
  return select(abs(x) > Vector<T>(0.5), far, complement(folded | signed_zero(x)));
}

template <class T>
inline Vector<T> atan2(Vector<T> y, Vector<T> x) {
  using namespace trigonometric;
  const Mask<T> steep = abs(y) > abs(x);
  const Vector<T> quotient = divide(select(steep, abs(x), abs(y)), select(steep, abs(y), abs(x)));
  const Vector<T> r = select(abs(y) == abs(x), sign(abs(y)), quotient);  // two zeros or two infinities
  const Vector<T> least = odd_series(r, r * r, coefficients::arctangent<T>);
  const Vector<T> shallow = select(sign_bit(x), complement(least, T(2)), least);
  return select(steep, complement(least | signed_zero(x)), shallow) | signed_zero(y);
}

template <class T>
inline Vector<T> atan(Vector<T> x) {
  return atan2(x, Vector<T>(1));
}

template <class T>
inline Vector<T> angle(Vector<T> x) {
  return select(is_nan(x), x, select(sign_bit(x), Vector<T>(std::numbers::pi_v<T>), Vector<T>(0)));
}

}  // namespace reel::math
