// Vector error functions and lgamma.
#pragma once

#include <array>
#include <cmath>
#include <numbers>

#include "ops/cpu/simd/exponential.hpp"
#include "ops/cpu/simd/trigonometric.hpp"
#include "ops/functors/coefficients.hpp"

namespace reel::math {

/// The exponential would magnify the rounding of a^2, so that is made up for.
template <class T>
inline Vector<T> times_gaussian(Vector<T> factor, Vector<T> a) {
  const Vector<T> square = a * a;
  Vector<T> lost = multiply_add(a, a, negate(square));
  if constexpr (!simd::has_fused_multiply_add) {
    const Vector<T> high = upper_half(a);
    lost = (high * high - square) + (a - high) * (a + high);
  }
  const auto power = exponential::power_near(at_least(square * Vector<T>(-0.5), -exponential::limit<T>));
  return power.times(multiply_add(lost * Vector<T>(-0.5), factor, factor));
}

template <class T, class Precision = T>
inline Vector<T> scaled_normal_tail(Vector<T> a) {
  const Vector<T> inverse = divide(Vector<T>(1), a + Vector<T>(3));
  return polynomial(multiply_add(a + a, inverse, Vector<T>(-1)), coefficients::normal_tail<Precision>) *
         inverse;
}

template <class T>
inline Vector<T> erf(Vector<T> x) {
  using V = Vector<T>;
  const V a = at_most(abs(x), is_float<T> ? 4 : 6);
  const V near = multiply_add(polynomial(a * a, coefficients::erf_near<T>), a, a);
  const auto rest =
      exponential::power_near(multiply_add(negate(a), a, polynomial(a - V(1), coefficients::erf_far<T>)));
  const V unit = exponential::power_of_two(rest.n);
  return select(a > V(1), V(1) - multiply_add(rest.rest, unit, unit), near) | signed_zero(x);
}

inline Vector<float> erfc(Vector<float> x) {
  using Wide = Vector<double>;
  const auto of_double = [](Wide wide) {
    const Wide a = at_most(abs(wide), 10.5);
    const Wide tail = exponential::power_near<double, float>(negate(a * a))
                          .times(Wide(2) * scaled_normal_tail<double, float>(a * Wide(std::numbers::sqrt2)));
    return select(wide < Wide(0), Wide(2) - tail, tail);
  };
  return in_double(of_double, x);
}

inline Vector<double> erfc(Vector<double> x) {
  return by_lane([](double element) { return std::erfc(element); }, x);
}

/// Stirling's series, after raising a small argument by 8 and reflecting a negative one. Near the zeros it
/// cancels, which the digits of double allow for.
inline Vector<float> lgamma(Vector<float> x) {
  using Wide = Vector<double>;
  const auto of_double = [](Wide wide) {
    constexpr std::array series{1.0 / 12,   -1.0 / 360,      1.0 / 1260, -1.0 / 1680,
                                1.0 / 1188, -691.0 / 360360, 1.0 / 156};
    constexpr double half_log_two_pi = 0.9189385332046728;
    const Wide a = abs(wide);
    const Wide ends = a * (a + Wide(7));  // the eight factors, in pairs
    const Mask<double> small = a < Wide(8);
    const Wide product =
        select(small, ends * (ends + Wide(6)) * (ends + Wide(10)) * (ends + Wide(12)), Wide(1));
    const Wide z = select(small, a + Wide(8), a);
    const Wide inverse = divide(Wide(1), z);
    const Wide stirling = multiply_add(z - Wide(0.5), log(z), negate(z)) +
                          multiply_add(inverse, polynomial(inverse * inverse, series), Wide(half_log_two_pi));
    const Mask<double> negative = wide < Wide(0);
    if (!any(negative)) return stirling - log(product);
    const Wide reflection = select(negative, abs(a * sin_pi(a)) * Wide(std::numbers::inv_pi), Wide(1));
    return (stirling - log(divide(product, reflection))) ^ select(negative, Wide(-0.0), Wide(0));
  };
  const Mask<float> at_zero = either(x == Vector<float>(1), x == Vector<float>(2));
  return select(is_inf(x), abs(x), select(at_zero, Vector<float>(0), in_double(of_double, x)));
}

/// By lgamma_r, as lgamma writes to a global variable.
inline Vector<double> lgamma(Vector<double> x) {
  return by_lane(
      [](double element) {
        int sign = 0;
        return ::lgamma_r(element, &sign);
      },
      x);
}

}  // namespace reel::math
