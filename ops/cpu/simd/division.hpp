// Vector division with a remainder, as if the quotient were exact.
#pragma once

#include <cmath>

#include "ops/cpu/simd/math.hpp"

namespace reel::math {

/// In double, a quotient of floats below 2^28 never rounds up to a whole number.
inline Vector<float> floor_divide(Vector<float> a, Vector<float> b) {
  return in_double([](Vector<double> x, Vector<double> y) { return floor(divide(x, y)); }, a, b);
}

inline Vector<double> floor_divide(Vector<double> a, Vector<double> b) {
  const auto exactly = [](double x, double y) {
    const double quotient = x / y;
    const double rest = std::fma(-quotient, y, x);
    return (y > 0 ? rest < 0 : rest > 0) && std::isfinite(quotient) ? std::floor(quotient - 1) : quotient;
  };
  const Vector<double> quotient = divide(a, b);
  return except_where(floor(quotient) == quotient, floor(quotient), exactly, a, b);
}

/// The product of such a quotient and the divisor is exact too.
inline Vector<float> fmod(Vector<float> a, Vector<float> b) {
  const Vector<float> rest = in_double(
      [](Vector<double> x, Vector<double> y) { return x - floor(divide(x, y)) * y; }, abs(a), abs(b));
  return except_where(
      abs(a) > abs(b) * Vector<float>(0x1p28F), select(abs(a) < abs(b), a, copysign(rest, a)),
      [](float x, float y) { return std::fmod(x, y); }, a, b);
}

inline Vector<double> fmod(Vector<double> a, Vector<double> b) {
  return by_lane([](double x, double y) { return std::fmod(x, y); }, a, b);
}

}  // namespace reel::math
