#include "reel/ops/elementwise.hpp"

#include <numbers>
#include <utility>

#include "autograd/derivative.hpp"
#include "lib/core/observer.hpp"
#include "ops/descriptions.hpp"
#include "reel/ops/creation.hpp"

namespace reel::detail {
namespace {

const Tensor& x(const Step& s) { return s.input(0); }
const Tensor& a(const Step& s) { return s.input(0); }
const Tensor& b(const Step& s) { return s.input(1); }
const Tensor& y(const Step& s) { return s.output(); }

Tensor negate(Tensor g, const Step& /*step*/) { return -std::move(g); }

template <MapKind Kind>
Tensor fused_with_result(Tensor g, const Step& s) {
  return run(op::map(Kind), {}, std::move(g), y(s));
}

/// exp(-x^2) 2 / sqrt(pi)
Tensor erf_slope(const Tensor& at) { return exp(-square(at)) * (2 * std::numbers::inv_sqrtpi); }

Tensor gelu_slope(const Tensor& at) {
  const Tensor scaled = at * (std::numbers::sqrt2 / 2);
  const Tensor density = erf_slope(scaled);
  return (erfc(-scaled) + where(density == 0, 0, scaled) * density) * 0.5;
}

/// The power 0 is constant, but near a base of 0 the general formula gives 0 times infinity. The base is kept
/// out of it, unless a mixed derivative may need its reciprocal.
Tensor pow_for_base(Tensor g, const Step& s) {
  Tensor constant = b(s) == 0;
  if (is_followed(b(s))) constant = logical_and(std::move(constant), logical_not(isfinite(1 / a(s))));
  const Tensor base = where(std::move(constant), 1, a(s));
  return std::move(g) * (b(s) * pow(base, b(s) - 1));
}

/// So is 0 to any power that is not negative.
Tensor pow_for_exponent(Tensor g, const Step& s) {
  return std::move(g) * (y(s) * log(where(logical_and(a(s) == 0, b(s) >= 0), 1, a(s))));
}

/// All of `g` unless `own` lost, and half of it in a tie. A NaN passes `g` to both.
template <bool Largest>
Tensor share_of(const Tensor& g, const Tensor& own, const Tensor& other) {
  return where(Largest ? own < other : own > other, 0, where(own == other, g * 0.5, g));
}

template <bool Largest>
void define_extreme(MapKind kind) {
  constexpr auto both = keep::first | keep::second;
  define(op::map(kind), {both, REEL_FORMULA(share_of<Largest>(g, a(s), b(s)))},
         {both, REEL_FORMULA(share_of<Largest>(g, b(s), a(s)))});
}

void define_map(MapKind kind, Partial first, Partial second = {}, Partial third = {}) {
  define(op::map(kind), first, second, third);
}

}  // namespace

void define_elementwise_derivatives() {
  using namespace keep;
  using M = MapKind;

  define_map(M::negative, {nothing, negate});
  define_map(M::abs, {first, REEL_FORMULA(std::move(g) * (is_complex(x(s).dtype())
                                                              ? x(s) / where(x(s) == 0, 1, abs(x(s)))
                                                              : sign(x(s))))});
  define_map(M::sign, {nothing, REEL_FORMULA(zeros_like(g))});
  define_map(M::square, {first, REEL_FORMULA(std::move(g) * conj(x(s)) * 2)});
  define_map(M::sqrt, {result, REEL_FORMULA(std::move(g) / conj(y(s)) * 0.5)});
  define_map(M::exp, {result, REEL_FORMULA(std::move(g) * conj(y(s)))});
  define_map(M::log, {first, REEL_FORMULA(std::move(g) / conj(x(s)))});
  define_map(M::sin, {first, REEL_FORMULA(std::move(g) * cos(x(s)))});
  define_map(M::cos, {first, REEL_FORMULA(std::move(g) * -sin(x(s)))});
  define_map(M::tanh,
             {result, REEL_FORMULA(std::move(g) * (1 - square(y(s)))), fused_with_result<M::tanh_gradient>});
  define_map(M::erf, {first, REEL_FORMULA(std::move(g) * erf_slope(x(s)))});
  define_map(M::erfc, {first, REEL_FORMULA(std::move(g) * -erf_slope(x(s)))});
  define_map(M::sigmoid, {result, REEL_FORMULA(std::move(g) * (y(s) * (1 - y(s)))),
                          fused_with_result<M::sigmoid_gradient>});
  define_map(M::log_sigmoid, {first, REEL_FORMULA(std::move(g) * sigmoid(-x(s)))});
  define_map(M::relu,
             {result, REEL_FORMULA(where(y(s) <= 0, 0, std::move(g))), fused_with_result<M::relu_gradient>});
  define_map(M::gelu, {first, REEL_FORMULA(std::move(g) * gelu_slope(x(s)))});

  define_map(M::real, {nothing, pass_on});
  define_map(M::imag, {nothing, REEL_FORMULA(std::move(g) * std::complex(0.0, 1.0))});
  define_map(M::conj, {nothing, REEL_FORMULA(conj(std::move(g)))});

  define_map(M::add, {nothing, pass_on}, {nothing, pass_on});
  define_map(M::subtract, {nothing, pass_on}, {nothing, negate});
  define_map(M::multiply, {second, REEL_FORMULA(std::move(g) * conj(b(s)))},
             {first, REEL_FORMULA(std::move(g) * conj(a(s)))});
  define_map(M::divide, {second, REEL_FORMULA(std::move(g) / conj(b(s)))},
             {second | result, REEL_FORMULA(std::move(g) * -conj(y(s) / b(s)))});
  define_map(M::pow, {first | second, pow_for_base}, {first | second | result, pow_for_exponent});
  define_extreme<true>(M::maximum);
  define_extreme<false>(M::minimum);
  define_map(M::where, {}, {first, REEL_FORMULA(where(s.input(0), std::move(g), 0))},
             {first, REEL_FORMULA(where(s.input(0), 0, std::move(g)))});
  define(op::cast, {nothing, pass_on});
}

}  // namespace reel::detail
