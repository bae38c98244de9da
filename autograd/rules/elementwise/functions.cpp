// Derivatives of the elementary and special functions.
#include <numbers>
#include <utility>

#include "autograd/rules/elementwise/rules.hpp"
#include "lib/core/observer.hpp"

namespace reel::detail::elementwise {
namespace {

using namespace keep;
using std::numbers::inv_sqrtpi, std::numbers::ln10, std::numbers::ln2, std::numbers::pi;

/// The power 0 is constant, but near a base of 0 the general formula gives 0 times infinity. The base is kept
/// out of it, unless a mixed derivative may need its reciprocal.
Tensor pow_for_base(Tensor g, const Step& s) {
  if (impl(b(s)).is_number && is_floating(impl(b(s)).dtype)) {
    const double exponent = number_in(b(s));
    if (exponent == 0) return zeros_like(g);
    if (exponent == 2) return std::move(g) * a(s) * 2;
    return std::move(g) * (pow(wide(a(s)), exponent - 1) * exponent);
  }
  Tensor constant = b(s) == 0;
  if (is_followed(b(s))) constant &= ~isfinite(1 / a(s));
  const Tensor base = where(std::move(constant), 1, wide(a(s)));
  return chain(std::move(g), b(s) * pow(base, wide(b(s)) - 1));
}

/// So is 0 to any power that is not negative.
Tensor pow_for_exponent(Tensor g, const Step& s) {
  return chain(std::move(g), y(s) * log(where((a(s) == 0) & (real(b(s)) >= 0), 1, wide(a(s)))));
}

/// Two infinities have no difference. They share the gradient if positive, and as in logsumexp get none if
/// not.
Tensor logaddexp_slope(const Tensor& own, const Tensor& other) {
  return sigmoid(where(isinf(own) & (own == other), minimum(own, 0), wide(own) - other));
}

/// `side` over the square of the point's distance from the origin, which itself may overflow.
Tensor over_square_distance(const Tensor& side, const Step& s) {
  const Tensor distance = nonzero_divisor(hypot(wide(a(s)), b(s)));
  return side / distance / distance;
}

/// Near 0 the quotient cancels, so there it is the derivative of Taylor's series.
Tensor sinc_slope(const Tensor& x) {
  const Tensor is_near = abs(x) < 0.25;
  const Tensor u = where(is_near, x, 0) * pi;
  const Tensor u_squared = square(u);
  Tensor series = ones_like(u);
  for (int k = 8; k >= 1; --k) series = 1 - std::move(series) * u_squared / (2 * k * (2 * k + 3));
  const Tensor far = where(is_near, 1, x);
  const Tensor phase = fmod(where(isinf(far), 0, far), 2) * pi;
  return where(is_near, std::move(series) * u * (-pi / 3), (cos(phase) - sinc(far)) / far);
}

Tensor tanh_fused(Tensor g, const Step& s) {
  if (is_complex(impl(g).dtype)) return chain(std::move(g), 1 - square(y(s)));
  return run(op::map(M::tanh_gradient), {}, std::move(g), y(s));
}

void define_powers_and_logarithms() {
  define_map(M::pow, {first | second, pow_for_base}, {first | second | result, pow_for_exponent});
  define_map(M::sqrt, {result, REEL_FORMULA(with_conjugate<M::divide>(std::move(g) * 0.5, y(s)))});
  define_map(M::rsqrt, REEL_SLOPE_IN_Y(pow(y, 3) * -0.5));
  define_map(M::cbrt, REEL_SLOPE_IN_Y((1.0 / 3) / square(y)));
  define_map(M::hypot, {first | result, REEL_FORMULA(std::move(g) * (a(s) / nonzero_divisor(y(s))))},
             {second | result, REEL_FORMULA(std::move(g) * (b(s) / nonzero_divisor(y(s))))});

  define_map(M::exp, {result, REEL_FORMULA(with_conjugate<M::multiply>(std::move(g), y(s)))});
  define_map(M::exp2, REEL_SLOPE_IN_Y(y * ln2));
  define_map(M::expm1, REEL_SLOPE_IN_X(exp(x)));
  define_map(M::log, {first, REEL_FORMULA(with_conjugate<M::divide>(std::move(g), a(s)))});
  define_map(M::log2, {first, REEL_FORMULA(with_conjugate<M::divide>(std::move(g), a(s)) / ln2)});
  define_map(M::log10, {first, REEL_FORMULA(with_conjugate<M::divide>(std::move(g) / ln10, a(s)))});
  define_map(M::log1p, REEL_SLOPE_IN_X(reciprocal(x + 1)));
  define_map(M::logaddexp, {first | second, REEL_FORMULA(std::move(g) * logaddexp_slope(a(s), b(s)))},
             {first | second, REEL_FORMULA(std::move(g) * logaddexp_slope(b(s), a(s)))});
}

void define_trigonometry() {
  define_map(M::sin, REEL_SLOPE_IN_X(cos(x)));
  define_map(M::cos, REEL_SLOPE_IN_X(-sin(x)));
  define_map(M::tan, REEL_SLOPE_IN_Y(square(y) + 1));
  define_map(M::asin, REEL_SLOPE_IN_X(rsqrt((1 - x) * (1 + x))));
  define_map(M::acos, REEL_SLOPE_IN_X(-rsqrt((1 - x) * (1 + x))));
  define_map(M::atan, REEL_SLOPE_IN_X(reciprocal(square(x) + 1)));
  define_map(M::atan2, {first | second, REEL_FORMULA(std::move(g) * over_square_distance(b(s), s))},
             {first | second, REEL_FORMULA(std::move(g) * -over_square_distance(a(s), s))});
  define_map(M::deg2rad, {nothing, REEL_FORMULA(deg2rad(std::move(g)))});
  define_map(M::rad2deg, {nothing, REEL_FORMULA(rad2deg(std::move(g)))});

  define_map(M::sinh, REEL_SLOPE_IN_X(cosh(x)));
  define_map(M::cosh, REEL_SLOPE_IN_X(sinh(x)));
  define_map(M::tanh, {result, REEL_SLOPE_IN_Y(1 - square(y)).formula, tanh_fused});
  define_map(M::asinh,
             REEL_SLOPE_IN_X(is_complex(x.dtype()) ? rsqrt(square(x) + 1) : reciprocal(hypot(x, 1))));
  define_map(M::acosh, REEL_SLOPE_IN_X(rsqrt(x - 1) * rsqrt(x + 1)));
  define_map(M::atanh, REEL_SLOPE_IN_X(reciprocal((1 - x) * (1 + x))));
}

void define_special_functions() {
  define_map(M::erf, REEL_SLOPE_IN_X(exp(-square(x)) * (2 * inv_sqrtpi)));
  define_map(M::erfc, REEL_SLOPE_IN_X(exp(-square(x)) * (-2 * inv_sqrtpi)));
  define_map(M::erfinv, REEL_SLOPE_IN_Y(exp(square(y)) * (0.5 / inv_sqrtpi)));
  define_map(M::lgamma, REEL_SLOPE_IN_X(digamma(x)));
  define_map(M::digamma, REEL_SLOPE_IN_X(polygamma(1, x)));
  define_map(M::polygamma,
             {first | second,
              REEL_FORMULA(std::move(g) * polygamma(static_cast<int>(number_in(b(s))) + 1, wide(a(s))))});
  // Where a is 0 the function is 0 whatever b is, even if log(b) is not finite.
  define_map(M::xlogy,
             {first | second, REEL_FORMULA(std::move(g) * log(where((a(s) == 0) & (b(s) <= 0), 1, b(s))))},
             {first | second,
              REEL_FORMULA(std::move(g) * (wide(a(s)) / where((a(s) == 0) & (b(s) == 0), 1, b(s))))});
  define_map(M::logit, REEL_SLOPE_IN_X(reciprocal(x * (1 - x))));
  define_map(M::sinc, REEL_SLOPE_IN_X(sinc_slope(x)));
}

}  // namespace

void define_functions() {
  define_powers_and_logarithms();
  define_trigonometry();
  define_special_functions();
}

}  // namespace reel::detail::elementwise
