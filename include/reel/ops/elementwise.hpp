// Functions of each element, with NumPy's broadcasting. Arguments come by value so that a temporary's
// buffer can hold the result. A function that needs floating point converts integers to default_dtype().
#pragma once

#include "reel/api.hpp"
#include "reel/scalar.hpp"
#include "reel/tensor.hpp"

namespace reel {

REEL_API Tensor negative(Tensor x);
REEL_API Tensor operator-(Tensor x);
/// Real for a complex argument.
REEL_API Tensor abs(Tensor x);
/// -1, 0, 1 or NaN.
REEL_API Tensor sign(Tensor x);
REEL_API Tensor square(Tensor x);
REEL_API Tensor sqrt(Tensor x);
REEL_API Tensor exp(Tensor x);
REEL_API Tensor log(Tensor x);
REEL_API Tensor sin(Tensor x);
REEL_API Tensor cos(Tensor x);
REEL_API Tensor tanh(Tensor x);
REEL_API Tensor erf(Tensor x);
REEL_API Tensor erfc(Tensor x);

/// For a real argument these are `x` itself, zeros and `x` itself.
REEL_API Tensor real(Tensor x);
REEL_API Tensor imag(Tensor x);
REEL_API Tensor conj(Tensor x);

REEL_API Tensor sigmoid(Tensor x);
REEL_API Tensor log_sigmoid(Tensor x);
/// Keeps NaN. The gradient at 0 is 0.
REEL_API Tensor relu(Tensor x);
/// The exact form, x times the normal distribution function.
REEL_API Tensor gelu(Tensor x);

REEL_API Tensor isnan(Tensor x);
REEL_API Tensor isfinite(Tensor x);
REEL_API Tensor logical_not(Tensor x);

// Every binary op takes a number on either side.
#define REEL_BINARY(name)                   \
  REEL_API Tensor name(Tensor a, Tensor b); \
  REEL_API Tensor name(Tensor a, Scalar b); \
  REEL_API Tensor name(Scalar a, Tensor b)

REEL_BINARY(add);
REEL_BINARY(operator+);
REEL_BINARY(subtract);
REEL_BINARY(operator-);
REEL_BINARY(multiply);
REEL_BINARY(operator*);
/// True division: integers give a floating result.
REEL_BINARY(divide);
REEL_BINARY(operator/);
/// An integer to a negative integer power throws ValueError.
REEL_BINARY(pow);
/// NaN if either is. Equal values share the gradient evenly.
REEL_BINARY(maximum);
REEL_BINARY(minimum);

REEL_BINARY(equal);
REEL_BINARY(operator==);
REEL_BINARY(not_equal);
REEL_BINARY(operator!=);
REEL_BINARY(less);
REEL_BINARY(operator<);
REEL_BINARY(less_equal);
REEL_BINARY(operator<=);
REEL_BINARY(greater);
REEL_BINARY(operator>);
REEL_BINARY(greater_equal);
REEL_BINARY(operator>=);
REEL_BINARY(logical_and);
REEL_BINARY(logical_or);

#undef REEL_BINARY

/// These rebind `a`, as `a = a + b` does: no other holder sees a change. An error leaves `a` as it was.
REEL_API Tensor& operator+=(Tensor& a, Tensor b);
REEL_API Tensor& operator+=(Tensor& a, Scalar b);
REEL_API Tensor& operator-=(Tensor& a, Tensor b);
REEL_API Tensor& operator-=(Tensor& a, Scalar b);
REEL_API Tensor& operator*=(Tensor& a, Tensor b);
REEL_API Tensor& operator*=(Tensor& a, Scalar b);
REEL_API Tensor& operator/=(Tensor& a, Tensor b);
REEL_API Tensor& operator/=(Tensor& a, Scalar b);

/// `a` where the bool_ `condition` holds, and `b` elsewhere.
REEL_API Tensor where(Tensor condition, Tensor a, Tensor b);
REEL_API Tensor where(Tensor condition, Tensor a, Scalar b);
REEL_API Tensor where(Tensor condition, Scalar a, Tensor b);
REEL_API Tensor where(Tensor condition, Scalar a, Scalar b);

}  // namespace reel
