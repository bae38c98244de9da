// Elementwise arithmetic, rounding and bounds.
#pragma once

#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "reel/ops/binary_forms.hpp"

namespace reel {

REEL_API Tensor positive(Tensor x);
REEL_API Tensor operator+(Tensor x);
REEL_API Tensor negative(Tensor x);
REEL_API Tensor operator-(Tensor x);
/// Real for a complex argument.
REEL_API Tensor abs(Tensor x);
/// -1, 0, 1 or NaN. For a complex number, x / |x| or 0.
REEL_API Tensor sign(Tensor x);
REEL_API Tensor square(Tensor x);
REEL_API Tensor reciprocal(Tensor x);

REEL_BINARY(add);
REEL_BINARY(operator+);
REEL_BINARY(subtract);
REEL_BINARY(operator-);
REEL_BINARY(multiply);
REEL_BINARY(operator*);
/// True division: integers give a floating result.
REEL_BINARY(divide);
REEL_BINARY(operator/);
/// Rounds the exact quotient down. For integers, a divisor of 0 or a quotient too large throws ValueError.
REEL_BINARY(floor_divide);
/// What floor_divide() leaves, with the sign of `b` as in Python. An integer divisor of 0 throws ValueError.
REEL_BINARY(remainder);
REEL_BINARY(operator%);
/// The same with the sign of `a`, as in C.
REEL_BINARY(fmod);

REEL_ASSIGNMENT(operator+=);
REEL_ASSIGNMENT(operator-=);
REEL_ASSIGNMENT(operator*=);
REEL_ASSIGNMENT(operator/=);
REEL_ASSIGNMENT(operator%=);

/// The sum of one or more tensors.
REEL_API Tensor add_n(const std::vector<Tensor>& terms);

/// The magnitude of `a` with the sign of `b`.
REEL_BINARY(copysign);
/// The dtype's next value after `a` in the direction of `b`.
REEL_BINARY(nextafter);

/// These four keep the dtype, and leave integers as they are.
REEL_API Tensor floor(Tensor x);
REEL_API Tensor ceil(Tensor x);
REEL_API Tensor trunc(Tensor x);
/// Halves go to the even neighbour.
REEL_API Tensor round(Tensor x);
/// To a multiple of 10 to the power `-decimals`.
REEL_API Tensor round(Tensor x, int decimals);
template <class T, class = detail::IfFloatingOrBool<T>>
Tensor round(Tensor x, T not_a_count) = delete;

/// NaN if either is. Equal values share the gradient evenly.
REEL_BINARY(maximum);
REEL_BINARY(minimum);
/// NaN only if both are.
REEL_BINARY(fmax);
REEL_BINARY(fmin);

/// A number, a tensor, or `{}` for no bound.
struct ClipBound {
  ClipBound() = default;
  ClipBound(std::nullopt_t /*none*/) {}
  ClipBound(Scalar value) : number(value) {}
  template <class T, class = detail::IfNumber<T>>
  ClipBound(T value) : number(value) {}
  template <class T, std::enable_if_t<std::is_convertible<T, Tensor>::value, int> = 0>
  ClipBound(T values) : tensor(static_cast<Tensor>(std::move(values))) {}

  std::optional<Scalar> number;
  std::optional<Tensor> tensor;
};

/// minimum(maximum(x, min), max), but an element that lies on a bound keeps its whole gradient.
REEL_API Tensor clip(Tensor x, const ClipBound& min, const ClipBound& max = {});

struct NanToNumOptions {
  double nan = 0;
  /// The dtype's largest and lowest finite values unless told.
  std::optional<double> posinf = {};
  std::optional<double> neginf = {};
};
/// Replaces NaN and the infinities, in each part of a complex number.
REEL_API Tensor nan_to_num(Tensor x, const NanToNumOptions& options = {});

}  // namespace reel
