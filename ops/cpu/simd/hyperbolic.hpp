// Vector hyperbolic functions and their inverses.
#pragma once

#include <numbers>

#include "ops/cpu/simd/exponential.hpp"

namespace reel::math {
namespace hyperbolic {

/// exp(x) / 2, which overflows later than exp(x).
template <class T>
inline Vector<T> half_of(exponential::Power<T> power) {
  return exponential::Power<T>{power.n - Vector<T>(1), power.rest}.value();
}

/// log(1 + excess), or log(2 a) where `a` is so large that the excess may have overflowed.
template <class T>
inline Vector<T> inverse(Vector<T> a, Vector<T> excess) {
  const Mask<T> large = a > Vector<T>(1 / Limits<T>::epsilon());
  return log1p(select(large, a, excess)) + select(large, Vector<T>(std::numbers::ln2_v<T>), Vector<T>(0));
}

}  // namespace hyperbolic

template <class T>
inline Vector<T> sinh(Vector<T> x) {
  const auto power = exponential::power_near(at_most(abs(x), exponential::limit<T>));
  const Vector<T> grown = power.minus_one();
  const Vector<T> small = Vector<T>(0.5) * (grown + divide(grown, grown + Vector<T>(1)));
  return select(abs(x) > Vector<T>(40), hyperbolic::half_of(power), small) | signed_zero(x);
}

template <class T>
inline Vector<T> cosh(Vector<T> x) {
  const Vector<T> half = hyperbolic::half_of(exponential::power_near(at_most(abs(x), exponential::limit<T>)));
  return half + divide(Vector<T>(0.25), half);
}

template <class T>
inline Vector<T> tanh(Vector<T> x) {
  const Vector<T> grown = exponential::power_near(at_most(abs(x) + abs(x), 40)).minus_one();
  return divide(grown, grown + Vector<T>(2)) | signed_zero(x);
}

template <class T>
inline Vector<T> asinh(Vector<T> x) {
  const Vector<T> one(1);
  const Vector<T> a = abs(x);
  return hyperbolic::inverse(a, a + divide(a * a, one + sqrt(multiply_add(a, a, one)))) | signed_zero(x);
}

template <class T>
inline Vector<T> acosh(Vector<T> x) {
  const Vector<T> t = x - Vector<T>(1);
  return select(t < Vector<T>(0), Vector<T>(Limits<T>::quiet_NaN()),
                hyperbolic::inverse(x, t + sqrt(multiply_add(t, t, t + t))));
}

template <class T>
inline Vector<T> atanh(Vector<T> x) {
  const Vector<T> a = abs(x);
  const Vector<T> twice = a + a;
  const Vector<T> excess = twice + divide(twice * a, Vector<T>(1) - a);
  return select(a > Vector<T>(1), Vector<T>(Limits<T>::quiet_NaN()), Vector<T>(0.5) * log1p(excess)) |
         signed_zero(x);
}

}  // namespace reel::math
