// The list of elementwise functors, from which the ops and every device's kernels are made. The functors
// themselves come with all.hpp, which few sources need.
#pragma once

#include <cstddef>
#include <cstdint>

// clang-format off

/// Those whose public function takes one tensor and does nothing but run them.
#define REEL_UNARY_MAPS(X)                                                                                  \
  X(positive, Positive) X(negative, Negative) X(abs, Abs) X(sign, Sign) X(square, Square)                   \
  X(reciprocal, Reciprocal) X(sqrt, Sqrt) X(rsqrt, Rsqrt) X(cbrt, Cbrt)                                     \
  X(exp, Exp) X(exp2, Exp2) X(expm1, Expm1) X(log, Log) X(log2, Log2) X(log10, Log10) X(log1p, Log1p)       \
  X(sin, Sin) X(cos, Cos) X(tan, Tan) X(asin, Asin) X(acos, Acos) X(atan, Atan)                             \
  X(deg2rad, Deg2Rad) X(rad2deg, Rad2Deg)                                                                   \
  X(sinh, Sinh) X(cosh, Cosh) X(tanh, Tanh) X(asinh, Asinh) X(acosh, Acosh) X(atanh, Atanh)                 \
  X(erf, Erf) X(erfc, Erfc) X(erfinv, Erfinv) X(lgamma, Lgamma) X(digamma, Digamma)                         \
  X(logit, Logit) X(sinc, Sinc)                                                                             \
  X(sigmoid, Sigmoid) X(log_sigmoid, LogSigmoid) X(softsign, Softsign) X(relu, Relu) X(relu6, Relu6)        \
  X(selu, Selu) X(gelu, Gelu) X(gelu_tanh, GeluTanh) X(silu, Silu) X(mish, Mish)                            \
  X(hard_sigmoid, HardSigmoid) X(hard_swish, HardSwish)                                                     \
  X(isnan, IsNan) X(isinf, IsInf) X(isfinite, IsFinite) X(signbit, SignBit)                                 \
  X(logical_not, LogicalNot) X(bitwise_invert, BitwiseInvert) X(angle, Angle)

/// The same with two tensors, or a tensor and a number.
#define REEL_BINARY_MAPS(X)                                                                                 \
  X(add, Add) X(subtract, Subtract) X(multiply, Multiply) X(divide, Divide)                                 \
  X(floor_divide, FloorDivide) X(remainder, Remainder) X(fmod, Fmod)                                        \
  X(copysign, CopySign) X(nextafter, NextAfter)                                                             \
  X(maximum, Maximum) X(minimum, Minimum) X(fmax, Fmax) X(fmin, Fmin)                                       \
  X(pow, Pow) X(hypot, Hypot) X(logaddexp, LogAddExp) X(atan2, Atan2) X(xlogy, XLogY)                       \
  X(equal, Equal) X(not_equal, NotEqual) X(less, Less) X(less_equal, LessEqual)                             \
  X(greater, Greater) X(greater_equal, GreaterEqual)                                                        \
  X(logical_and, LogicalAnd) X(logical_or, LogicalOr) X(logical_xor, LogicalXor)                            \
  X(bitwise_and, BitwiseAnd) X(bitwise_or, BitwiseOr) X(bitwise_xor, BitwiseXor)                            \
  X(bitwise_left_shift, LeftShift) X(bitwise_right_shift, RightShift) X(make_complex, MakeComplex)

/// Those whose public function is written by hand.
#define REEL_WRAPPED_MAPS(X)                                                                                \
  X(floor, Floor) X(ceil, Ceil) X(trunc, Trunc) X(round, Round) X(clip, Clip)                               \
  X(real, Real) X(imag, Imag) X(conj, Conj) X(polygamma, Polygamma)                                         \
  X(softplus, Softplus) X(leaky_relu, LeakyRelu) X(elu, Elu) X(celu, Celu) X(hardtanh, Clip)

/// Those that a back end runs in place of pow or nextafter.
#define REEL_STAND_IN_MAPS(X)                                                                               \
  X(cube, Cube) X(inverse_square, InverseSquare) X(pow_half, PowHalf) X(pow_minus_half, PowMinusHalf)       \
  X(next_float16, NextFloat16) X(next_bfloat16, NextBFloat16)

/// Fused backward steps.
#define REEL_GRADIENT_MAPS(X)                                                                               \
  X(tanh_gradient, TanhGradient) X(sigmoid_gradient, SigmoidGradient) X(relu_gradient, ReluGradient)        \
  X(relu6_gradient, Relu6Gradient) X(leaky_relu_gradient, LeakyReluGradient) X(elu_gradient, EluGradient)   \
  X(softplus_gradient, SoftplusGradient) X(gelu_gradient, GeluGradient)                                     \
  X(gelu_tanh_gradient, GeluTanhGradient) X(silu_gradient, SiluGradient) X(mish_gradient, MishGradient)     \
  X(hard_swish_gradient, HardSwishGradient)

// clang-format on

/// Calls `X(op_name, Functor)` for each.
#define REEL_MAPS(X) \
  REEL_UNARY_MAPS(X) REEL_BINARY_MAPS(X) REEL_WRAPPED_MAPS(X) REEL_STAND_IN_MAPS(X) REEL_GRADIENT_MAPS(X)

namespace reel::detail {

#define REEL_ENUMERATOR(name, Functor) name,
/// `where` has no functor: it only moves elements, and its first operand is bool whatever the others are.
enum class MapKind : std::uint8_t { REEL_MAPS(REEL_ENUMERATOR) where };
#undef REEL_ENUMERATOR

inline constexpr std::size_t map_count = static_cast<std::size_t>(MapKind::where) + 1;

}  // namespace reel::detail
