// The derivatives of solving, LU and Cholesky.
#include <algorithm>
#include <utility>

#include "autograd/rules/linalg/rules.hpp"

namespace reel::linalg {

using namespace detail;

namespace {

constexpr op::Triangular lower{.upper = false}, upper{.upper = true};
constexpr op::Triangular unit_upper{.upper = true, .unit_diagonal = true};

void lu_solve_gradients(std::span<Tensor> for_inputs, std::span<Tensor> for_results, const Step& s) {
  const bool transposed = s.attributes().as<bool>();
  const LuFactors factors{s.input(0), s.input(2), s.input(3)};
  for_inputs[1] = conj(factors.solve(conj(std::move(for_results[0])), !transposed));
  Tensor for_a = -matmul(for_inputs[1], adjoint(s.output()));
  for_inputs[0] = transposed ? matrix_transpose(std::move(for_a)) : std::move(for_a);
}

Tensor triangular_for_b(Tensor g, const Step& s) {
  const auto form = s.attributes().as<op::Triangular>();
  return divide_from_left(adjoint(s.input(0)), g, {!form.upper, form.unit_diagonal});
}

Tensor triangular_for_a(Tensor g, const Step& s) {
  const auto form = s.attributes().as<op::Triangular>();
  const int unread = form.unit_diagonal ? 1 : 0;
  Tensor whole = -matmul(triangular_for_b(std::move(g), s), adjoint(s.output()));
  return form.upper ? triu(std::move(whole), unread) : tril(std::move(whole), -unread);
}

/// Takes the matrix to change symmetrically, as PyTorch does.
Tensor cholesky_gradient(Tensor g, const Step& s) {
  const Tensor factor_h = adjoint(s.output());
  const Tensor inner = matmul(factor_h, tril(std::move(g)));
  const Tensor symmetric = (tril(inner) + adjoint(tril(inner, -1))) * 0.5;
  return divide_from_right(divide_from_left(factor_h, symmetric, upper), s.output(), lower);
}

// What lies beyond the leading square is a triangular solve with that square's factors.
Tensor lu_gradient(Tensor g, const Step& s) {
  const Tensor& packed = s.output();
  const std::int64_t m = packed.shape(-2);
  const std::int64_t n = packed.shape(-1);
  const std::int64_t k = std::min(m, n);
  const Slice beyond(k, {});
  // Its upper triangle is L^H, and its lower one U^H.
  const Tensor square_h = adjoint(corner(packed, k, k));
  Tensor for_square = corner(g, k, k);
  Tensor for_rest;
  if (m > n) {
    for_rest = divide_from_right(g(ellipsis, beyond, colon), square_h, lower);
    for_square -= triu(matmul(adjoint(packed(ellipsis, beyond, colon)), for_rest));
  } else if (m < n) {
    for_rest = divide_from_left(square_h, g(ellipsis, beyond), unit_upper);
    for_square -= tril(matmul(for_rest, adjoint(packed(ellipsis, beyond))), -1);
  }
  const Tensor inner = tril(matmul(set_diagonal(triu(square_h), 1), tril(for_square, -1)), -1) +
                       triu(matmul(triu(for_square), tril(square_h)));
  Tensor permuted = divide_from_right(divide_from_left(square_h, inner, unit_upper), square_h, lower);
  if (m != n) permuted = concat({permuted, for_rest}, m > n ? -2 : -1);
  return matmul(run(op::permutation, Attributes::of(m), s.output(1)), permuted);
}

}  // namespace

void define_elimination_derivatives() {
  using namespace keep;
  define_specially(op::lu_solve, {.joint = lu_solve_gradients, .keeps_inputs = true, .keeps_results = true});
  define(op::solve_triangular, {first | result, triangular_for_a}, {first, triangular_for_b});
  define(op::cholesky, {result, cholesky_gradient});
  define(op::lu, {result | second_result, lu_gradient});
}

}  // namespace reel::linalg
