// Vector powers and roots. xsimd's pow is 144 ULP off.
#pragma once

#include <cmath>
#include <numbers>

#include "ops/cpu/simd/exponential.hpp"

namespace reel::math {
namespace exponential {

/// |x| to the power `exponent` times `scale`. In double, since exp magnifies the logarithm's rounding.
inline Vector<float> power_of_magnitude(Vector<float> x, Vector<float> exponent, double scale = 1) {
  using Wide = Vector<double>;
  const auto raise = [&](Wide k, Wide f, Wide y) {
    const Octave<double> octave{k, f};
    const Wide log =
        multiply_add(k, Wide(std::numbers::ln2), (f - octave.half_square()) + octave.log_rest<5>());
    const auto power =
        power_near<double, float>(at_least(at_most(log * (y * Wide(scale)), limit<float>), -limit<float>));
    const Wide unit = power_of_two(power.n);
    return multiply_add(power.rest, unit, unit);
  };
  const auto octave = Octave<float>::of(abs(x));
  return in_double(raise, within_domain(abs(x), octave.k), octave.f, exponent);
}

}  // namespace exponential

inline Vector<float> pow(Vector<float> x, Vector<float> y) {
  using V = Vector<float>;
  const V magnitude = select(either(abs(x) == V(1), y == V(0)), V(1), exponential::power_of_magnitude(x, y));
  const Mask<float> whole = round(y) == y;
  const Mask<float> odd = both(whole, is_not(round(y * V(0.5F)) * V(2) == y));
  const Mask<float> undefined = both(both(x < V(0), is_not(is_inf(x))), is_not(whole));
  return select(undefined, V(Limits<float>::quiet_NaN()), magnitude | select(odd, signed_zero(x), V(0)));
}

inline Vector<double> pow(Vector<double> x, Vector<double> y) {
  return by_lane([](double base, double exponent) { return std::pow(base, exponent); }, x, y);
}

inline Vector<float> cbrt(Vector<float> x) {
  return exponential::power_of_magnitude(x, Vector<float>(1), 1.0 / 3) | signed_zero(x);
}

inline Vector<double> cbrt(Vector<double> x) {
  return by_lane([](double element) { return std::cbrt(element); }, x);
}

/// Scales by a power of two where the squares would leave the range.
template <class T>
inline Vector<T> hypot(Vector<T> a, Vector<T> b) {
  using V = Vector<T>;
  constexpr T edge = is_float<T> ? 0x1p50 : 0x1p450;
  constexpr T step = is_float<T> ? 0x1p100 : 0x1p700;
  const V size = abs(a) + abs(b);
  const Mask<T> huge = size > V(edge);
  const Mask<T> tiny = size < V(1 / edge);
  const V scale = select(huge, V(1 / step), select(tiny, V(step), V(1)));
  const V root = sqrt(multiply_add(a * scale, a * scale, (b * scale) * (b * scale)));
  const V result = root * select(huge, V(step), select(tiny, V(1 / step), V(1)));
  return select(either(is_inf(a), is_inf(b)), V(Limits<T>::infinity()), result);
}

}  // namespace reel::math
