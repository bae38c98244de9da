// What the elementwise derivative rules share.
#pragma once

#include <utility>

#include "autograd/derivative.hpp"
#include "lib/core/element.hpp"
#include "ops/descriptions.hpp"
#include "ops/operands.hpp"
#include "reel/ops/creation.hpp"
#include "reel/ops/elementwise.hpp"

namespace reel::detail::elementwise {

using M = MapKind;

inline const Tensor& a(const Step& s) { return s.input(0); }
inline const Tensor& b(const Step& s) { return s.input(1); }
inline const Tensor& y(const Step& s) { return s.output(); }

/// 16-bit floats in float32, where the steps of a formula neither overflow nor pile up rounding errors.
inline Tensor wide(const Tensor& x) { return converted(x, compute_dtype(impl(x).dtype)); }

/// The value of an operand that was given as a real number.
inline double number_in(const Tensor& operand) {
  const TensorImpl& number = impl(operand);
  return number.dtype == float32 ? *number.as<float>() : *number.as<double>();
}

/// A functor of `g` and the conjugate of a tensor that the step kept. A real one's handle is not even copied.
template <MapKind Kind>
Tensor with_conjugate(Tensor&& g, const Tensor& kept) {
  if (is_complex(impl(kept).dtype)) return run(op::map(Kind), {}, std::move(g), conj(kept));
  return run(op::map(Kind), {}, std::move(g), kept);
}

/// The chain rule, for a function whose derivative is `slope`.
inline Tensor chain(Tensor&& g, Tensor&& slope) {
  if (is_complex(impl(slope).dtype)) slope = conj(std::move(slope));
  return std::move(g) * std::move(slope);
}

/// The same, with the derivative as a function of one tensor.
inline Tensor chain(Tensor&& g, const Tensor& at, Tensor (*slope)(const Tensor&)) {
  return chain(std::move(g), is_half(impl(at).dtype) ? slope(wide(at)) : slope(at));
}

/// A Partial from the derivative as an expression in the argument `x`, or in the result `y`.
#define REEL_SLOPE_IN_X(...)                                                                                \
  Partial {                                                                                                 \
    keep::first, REEL_FORMULA(chain(std::move(g), s.input(0), [](const Tensor& x) { return __VA_ARGS__; })) \
  }
#define REEL_SLOPE_IN_Y(...)                                                                                 \
  Partial {                                                                                                  \
    keep::result, REEL_FORMULA(chain(std::move(g), s.output(), [](const Tensor& y) { return __VA_ARGS__; })) \
  }

inline constexpr Partial unchanged{keep::nothing, pass_on};
/// For a function that is constant between its steps.
inline constexpr Partial flat{keep::nothing, REEL_FORMULA(zeros_like(g))};

/// Adds a fused formula: a functor of `g` and whatever `partial` keeps.
template <MapKind Kind>
Partial fused(Partial partial) {
  if (partial.keep == keep::result) {
    partial.fused = REEL_FORMULA(run(op::map(Kind), {}, std::move(g), y(s)));
  } else if (partial.keep == keep::first) {
    partial.fused = REEL_FORMULA(run(op::map(Kind), {}, std::move(g), a(s)));
  } else {
    partial.fused = REEL_FORMULA(run(op::map(Kind), {}, std::move(g), a(s), b(s)));
  }
  return partial;
}

inline void define_map(MapKind kind, Partial first, Partial second = {}, Partial third = {}) {
  define(op::map(kind), first, second, third);
}

/// `x` with 1 in place of 0, for a quotient that is taken to be 0 there.
inline Tensor nonzero_divisor(const Tensor& x) { return where(x == 0, 1, x); }

void define_arithmetic();
void define_functions();
void define_activations();

}  // namespace reel::detail::elementwise
