// Derivatives of the activations. Far out, the formulas clip their argument so as not to multiply 0 by
// infinity.
#include <numbers>
#include <utility>

#include "autograd/rules/elementwise/rules.hpp"
#include "ops/functors/activation.hpp"

namespace reel::detail::elementwise {
namespace {

using namespace keep;
using functor::exponential_limit, functor::normal_limit;

Tensor gelu_slope(const Tensor& x) {
  const Tensor scaled = clip(x, -normal_limit, normal_limit) * (std::numbers::sqrt2 / 2);
  return erfc(-scaled) * 0.5 + scaled * exp(-square(scaled)) * std::numbers::inv_sqrtpi;
}

/// Of x sigmoid(z), given x times the derivative of z.
Tensor gated_slope(const Tensor& z, const Tensor& x_times_slope) {
  return sigmoid(z) * (1 + x_times_slope * sigmoid(-z));
}

Tensor gelu_tanh_slope(const Tensor& x) {
  using Form = functor::GeluTanh;
  const Tensor near = clip(x, -normal_limit, normal_limit);
  const Tensor cubic = square(near) * Form::cubic;
  return gated_slope(near * (cubic + Form::linear), near * (cubic * 3 + Form::linear));
}

Tensor mish_slope(const Tensor& x) {
  const Tensor near = clip(x, -exponential_limit, functor::Mish::saturation);
  const Tensor gate = tanh(softplus(near));
  return gate + near * sigmoid(near) * (1 - square(gate));
}

Tensor elu_slope(const Tensor& x, double alpha) {
  const Tensor above = x > 0;
  return where(above, 1, exp(where(above, 0, x)) * alpha);
}

/// `g` where `x` lies strictly between the bounds.
template <class Bound>
Tensor between(Tensor&& g, const Tensor& x, const Bound& low, const Bound& high) {
  return where((x <= low) | (x >= high), 0, std::move(g));
}

Tensor hard_swish_gradient(Tensor g, const Step& s) {
  return where(a(s) >= 3, g, between(g * (clip(wide(a(s)), -3, 3) / 3 + 0.5), a(s), -3, 3));
}

}  // namespace

void define_activations() {
  define_map(M::sigmoid, fused<M::sigmoid_gradient>(REEL_SLOPE_IN_Y(y * (1 - y))));
  define_map(M::log_sigmoid, REEL_SLOPE_IN_X(sigmoid(-x)));
  define_map(M::softplus, fused<M::softplus_gradient>(
                              {first | second, REEL_FORMULA(std::move(g) * sigmoid(wide(a(s)) * b(s)))}));
  define_map(M::softsign, REEL_SLOPE_IN_X(pow(abs(x) + 1, -2)));

  define_map(M::relu, fused<M::relu_gradient>({result, REEL_FORMULA(where(y(s) <= 0, 0, std::move(g)))}));
  define_map(M::relu6, fused<M::relu6_gradient>({result, REEL_FORMULA(between(std::move(g), y(s), 0, 6))}));
  define_map(M::leaky_relu,
             fused<M::leaky_relu_gradient>({first | second, REEL_FORMULA(where(a(s) > 0, g, g * b(s)))}));
  define_map(M::elu,
             fused<M::elu_gradient>(
                 {first | second, REEL_FORMULA(std::move(g) * elu_slope(wide(a(s)), number_in(b(s))))}));
  define_map(M::celu,
             {first | second, REEL_FORMULA(std::move(g) * exp(where(a(s) > 0, 0, wide(a(s)) / b(s))))});
  define_map(M::selu, REEL_SLOPE_IN_X(elu_slope(x, functor::Selu::alpha) * functor::Selu::scale));

  define_map(M::gelu, fused<M::gelu_gradient>(REEL_SLOPE_IN_X(gelu_slope(x))));
  define_map(M::gelu_tanh, fused<M::gelu_tanh_gradient>(REEL_SLOPE_IN_X(gelu_tanh_slope(x))));
  define_map(M::silu, fused<M::silu_gradient>(
                          REEL_SLOPE_IN_X(gated_slope(x, clip(x, -exponential_limit, exponential_limit)))));
  define_map(M::mish, fused<M::mish_gradient>(REEL_SLOPE_IN_X(mish_slope(x))));

  define_map(M::hard_sigmoid, {first, REEL_FORMULA(between(std::move(g) / 6, a(s), -3, 3))});
  define_map(M::hard_swish, fused<M::hard_swish_gradient>({first, hard_swish_gradient}));
  define_map(M::hardtanh,
             {first | second | third, REEL_FORMULA(between(std::move(g), a(s), b(s), s.input(2)))});
}

}  // namespace reel::detail::elementwise
