// References for the functions that the C library lacks, by other methods than the library's own.
#pragma once

#include <cmath>
#include <limits>
#include <numbers>

namespace reel::testing::exact {

template <class T>
T sigmoid(T x) {
  return x < 0 ? std::exp(x) / (1 + std::exp(x)) : 1 / (1 + std::exp(-x));
}

template <class T>
T softplus(T x) {
  return x > 0 ? x + std::log1p(std::exp(-x)) : std::log1p(std::exp(x));
}

/// x times a gate, with its limit at minus infinity.
template <class T>
T gated(T x, T gate) {
  return gate == 0 ? 0 : x * gate;
}

/// The `z` for which gelu_tanh is x sigmoid(z).
template <class T>
T gelu_tanh_exponent(T x) {
  return std::sqrt(8 / std::numbers::pi_v<T>) * x * (1 + T(0.044715L) * x * x);
}

template <class T>
T sin_pi(T x) {
  const T whole = std::nearbyint(x);
  return std::sin(std::numbers::pi_v<T> * (x - whole)) * (std::fmod(whole, T(2)) == 0 ? 1 : -1);
}

template <class T>
T sinc(T x) {
  if (x == 0 || std::isinf(x)) return x == 0 ? 1 : 0;
  return sin_pi(x) / (std::numbers::pi_v<T> * x);
}

template <class T>
T logit(T x) {
  return std::abs(x - T(0.5)) < T(0.25) ? 2 * std::atanh(2 * x - 1) : std::log(x / (1 - x));
}

/// By Newton's method, on the logarithm of erfc in the tail.
template <class T>
T erfinv(T x) {
  const T a = std::abs(x);
  if (!(a < 1)) return a == 1 ? x * std::numeric_limits<T>::infinity() : std::numeric_limits<T>::quiet_NaN();
  T y = a < T(0.5) ? a : std::sqrt(-std::log(1 - a));
  for (int round = 0; round < 7; ++round) {
    const T slope = 2 * std::numbers::inv_sqrtpi_v<T> * std::exp(-y * y);
    y += (a < T(0.5) ? a - std::erf(y) : std::erfc(y) * std::log(std::erfc(y) / (1 - a))) / slope;
  }
  return std::copysign(y, x);
}

/// By the expansion about x - 1/2, far out.
inline long double digamma(long double x) {
  if (x < 0) {
    if (x == std::floor(x)) return std::numeric_limits<long double>::quiet_NaN();
    return digamma(1 - x) - std::numbers::pi_v<long double> * sin_pi(x - std::nearbyint(x) + 0.5L) /
                                sin_pi(x - std::nearbyint(x));
  }
  long double sum = 0;
  while (x < 40) {
    sum -= 1 / x;
    x += 1;
  }
  const long double w = 1 / ((x - 0.5L) * (x - 0.5L));
  return sum + std::log(x - 0.5L) +
         w * (1 / 24.0L - w * (7 / 960.0L - w * (31 / 8064.0L - w * (127 / 30720.0L - w * 511 / 67584))));
}

inline long double trigamma(long double x) {
  if (x < 0) return std::pow(std::numbers::pi_v<long double> / sin_pi(x), 2) - trigamma(1 - x);
  long double sum = 0;
  while (x < 40) {
    sum += 1 / (x * x);
    x += 1;
  }
  const long double w = 1 / ((x - 0.5L) * (x - 0.5L));
  return sum + (1 - w * (1 / 12.0L -
                         w * (7 / 240.0L - w * (31 / 1344.0L - w * (127 / 3840.0L - w * 2555 / 33792))))) /
                   (x - 0.5L);
}

inline long double tetragamma(long double x) {
  if (x < 0) {
    if (x == std::floor(x)) return std::numeric_limits<long double>::quiet_NaN();
    const long double rest = x - std::nearbyint(x);
    return tetragamma(1 - x) -
           2 * sin_pi(0.5L - std::abs(rest)) * std::pow(std::numbers::pi_v<long double> / sin_pi(rest), 3);
  }
  long double sum = 0;
  x = std::abs(x);
  while (x < 40) {
    sum -= 2 / (x * x * x);
    x += 1;
  }
  const long double w = 1 / ((x - 0.5L) * (x - 0.5L));
  return sum - w * (1 - w * (1 / 4.0L -
                             w * (7 / 48.0L - w * (31 / 192.0L - w * (381 / 1280.0L - w * 2555 / 3072)))));
}

}  // namespace reel::testing::exact
