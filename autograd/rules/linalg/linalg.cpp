// The derivatives of norms and of least squares.
#include <utility>

#include "autograd/rules/linalg/rules.hpp"

namespace reel::linalg {

using namespace detail;

namespace {

/// 0 wherever the element or the norm is.
Tensor norm_gradient(Tensor g, const Step& s) {
  const auto order = s.attributes().as<double>();
  const Tensor& x = s.input(0);
  const Tensor& length = s.output();
  if (order == 0) return zeros_like(x);
  const Tensor vanishes = length == 0;
  const Tensor divisor = where(vanishes, 1, length);
  g = where(vanishes, 0, std::move(g));
  if (order == 2) return x / divisor * std::move(g);
  const Tensor flat = logical_or(x == 0, vanishes);
  const Tensor sizes = where(flat, divisor, abs(x));
  // A root of the ratio may be in range though the ratio is not.
  const Tensor slope = order > 0 && order < 1 ? pow(divisor, 1 - order) / pow(sizes, 1 - order)
                                              : pow(sizes / divisor, order - 1);
  return where(flat, 0, x / sizes * slope) * std::move(g);
}

// These two take the rank as constant (Golub and Pereyra, 1973). They form no product larger than the matrix.

Tensor gradient_through_pinv(const Tensor& a, const Tensor& inverse, const Tensor& g) {
  if (a.shape(-2) < a.shape(-1))
    return adjoint(gradient_through_pinv(adjoint(a), adjoint(inverse), adjoint(g)));
  const Tensor inverse_h = adjoint(inverse);
  const Tensor in_range = matmul(adjoint(g), matmul(inverse, inverse_h));
  const Tensor in_null_space = g - matmul(matmul(inverse, a), g);
  return matmul(inverse_h, matmul(inverse, adjoint(in_null_space)) - matmul(g, inverse_h)) + in_range -
         matmul(a, matmul(inverse, in_range));
}

void lstsq_gradients(std::span<Tensor> for_inputs, std::span<Tensor> for_results, const Step& s) {
  const Tensor& a = s.input(0);
  const Tensor& x = s.output();
  const Tensor& g = for_results[0];
  const Tensor inverse = pseudo_inverse(a, s.attributes().as<op::Cutoff>());
  const Tensor inverse_h = adjoint(inverse);
  const Tensor for_b = matmul(inverse_h, g);
  for_inputs[0] = matmul(s.input(1) - matmul(a, x), adjoint(matmul(inverse, for_b))) +
                  matmul(matmul(inverse_h, x), adjoint(g - matmul(adjoint(a), for_b))) -
                  matmul(for_b, adjoint(x));
  for_inputs[1] = for_b;
}

void define_least_squares_and_norm_derivatives() {
  using namespace keep;
  define(op::norm, {first | result, norm_gradient});
  define(op::pinv, {first | result, REEL_FORMULA(gradient_through_pinv(s.input(0), s.output(), g))});
  define_specially(op::lstsq, {.joint = lstsq_gradients, .keeps_inputs = true, .keeps_results = true});
}

}  // namespace
}  // namespace reel::linalg

void reel::detail::define_linalg_derivatives() {
  linalg::define_determinant_derivatives();
  linalg::define_elimination_derivatives();
  linalg::define_least_squares_and_norm_derivatives();
  linalg::define_orthogonal_derivatives();
}
