// The derivatives of QR, singular values and eigenvalues.
#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>
#include <utility>

#include "autograd/rules/linalg/rules.hpp"
#include "lib/core/fail.hpp"
#include "lib/core/observer.hpp"
#include "ops/linalg/vectors.hpp"

namespace reel::linalg {

using namespace detail;

namespace {

/// The gradient for the first `k` columns. The others are any basis of what is left, and have no derivative.
Tensor without_extra_columns(const char* op, const char* cure, const Tensor& g, std::int64_t k) {
  if (g.shape(-1) == k) return g;
  // Under jvp the gradient is a followed placeholder, whose zeros say nothing.
  if (is_followed(g) || any(g(ellipsis, Slice(k, {})) != 0)) {
    fail<GradientError>(op, "the vectors past the first {} are not unique, and have no derivative: {}", k,
                        cure);
  }
  return corner(g, g.shape(-2), k);
}

/// A complex vector may come with any phase. `drift` is the gradient for each one's phase, which must be no
/// more than rounding, beside the vectors' gradient `g`.
void require_free_phases(const char* op, const Tensor& drift, const Tensor& g) {
  const Pause constant;
  const Tensor size = norm_along(op, g, std::numeric_limits<double>::infinity(), {-2, -1});
  if (any(as_row(abs(drift)) > maximum(size * 0.01, std::sqrt(epsilon_of(g.dtype()))))) {
    fail<GradientError>(op, "the result depends on the phases of complex vectors, which are arbitrary");
  }
}

Tensor diagonal_mask(const Tensor& a) { return identity(a.shape(-1), bool_, a); }

/// Zeros on the diagonal.
Tensor reciprocal_off_diagonal(const Tensor& a) {
  const Tensor mask = diagonal_mask(a);
  return where(mask, 0, 1 / where(mask, 1, a));
}

/// 1 / (values[j] - values[i]).
Tensor inverse_gaps(const Tensor& values) {
  return reciprocal_off_diagonal(as_row(values) - as_column(values));
}

Tensor twice_skew_part(const Tensor& a) { return a - adjoint(a); }

/// For a square `r`.
Tensor gradient_through_qr(const Tensor& q, const Tensor& r, const Tensor& for_q, const Tensor& for_r) {
  const Tensor r_h = adjoint(r);
  const Tensor half = triu(matmul(triu(for_r), r_h) - matmul(adjoint(q), for_q));
  const Tensor hermitian = where(diagonal_mask(r), real(half), half + adjoint(half));
  return divide_from_right(matmul(q, hermitian) + for_q, r_h, {.upper = false});
}

void qr_gradient(std::span<Tensor> for_inputs, std::span<Tensor> for_results, const Step& s) {
  const std::int64_t m = s.output(0).shape(-2);
  const std::int64_t n = s.output(1).shape(-1);
  const std::int64_t k = std::min(m, n);
  const Tensor q = corner(s.output(0), m, k);
  const Tensor r = corner(s.output(1), k, k);
  const Tensor for_q = without_extra_columns(op::qr.name, "leave out {.complete = true}", for_results[0], k);
  const Tensor for_r = corner(for_results[1], k, k);
  if (m >= n) {
    for_inputs[0] = gradient_through_qr(q, r, for_q, for_r);
    return;
  }
  // The other columns of r are q^H times those of the matrix.
  const Tensor rest = matmul(q, s.output(1)(ellipsis, Slice(k, {})));
  const Tensor for_rest = for_results[1](ellipsis, Slice(k, {}));
  for_inputs[0] = concat(
      {gradient_through_qr(q, r, for_q + matmul(rest, adjoint(for_rest)), for_r), matmul(q, for_rest)}, -1);
}

SvdFactors reduced_factors(const Step& s) {
  const Tensor& a = s.input(0);
  const std::int64_t k = s.input(1).shape(-1);
  return {a, s.input(1), corner(s.input(2), a.shape(-2), k), corner(s.input(3), k, a.shape(-1))};
}

void svd_values_gradient(std::span<Tensor> for_inputs, std::span<Tensor> for_results, const Step& s) {
  const auto [u, vh] = reduced_factors(s).vectors();
  for_inputs[0] = matmul(u * as_row(std::move(for_results[0])), vh);
}

void svd_vectors_gradient(std::span<Tensor> for_inputs, std::span<Tensor> for_results, const Step& s) {
  constexpr const char* cure = "ask for {.full_matrices = false}";
  const char* name = op::svd.name;
  const SvdFactors factors = reduced_factors(s);
  const Tensor values = factors.values();
  const std::int64_t k = values.shape(-1);
  // The op's own results, so that at the next order the phases cancel within one record.
  const Tensor u = corner(s.output(0), factors.u.shape(-2), k);
  const Tensor vh = corner(s.output(1), k, factors.vh.shape(-1));
  const Tensor for_u = without_extra_columns(name, cure, for_results[0], k);
  const Tensor for_v = without_extra_columns(name, cure, adjoint(for_results[1]), k);
  const Tensor along_u = matmul(adjoint(u), for_u);
  const Tensor along_v = matmul(vh, for_v);

  const Tensor row = as_row(values);
  const Tensor column = as_column(values);
  // Two factors, since the squares of the values could overflow.
  Tensor inner = (twice_skew_part(along_u) * row + column * twice_skew_part(along_v)) *
                 reciprocal_off_diagonal(row + column) * inverse_gaps(values);
  if (is_complex(u.dtype())) {
    const Tensor turn = imag(diagonal(along_u));
    require_free_phases(name, turn + imag(diagonal(along_v)), concat({for_u, for_v}, -2));
    inner += diag_embed(turn / values * std::complex(0.0, 1.0));
  }
  Tensor left = matmul(u, inner);
  if (u.shape(-2) > k) left += (for_u - matmul(u, along_u)) / row;
  for_inputs[0] = matmul(left, vh);
  if (vh.shape(-1) > k) for_inputs[0] += matmul(u / row, adjoint(for_v - matmul(adjoint(vh), along_v)));
}

/// The other half of a decomposition, as a function of the matrix.
Tensor again(const Op& op, const Step& s) { return run(op, {}, s.input(0), s.input(1), s.input(2)); }

// Those for eigh take the matrix to change symmetrically, as PyTorch's do.

Tensor eigh_values_gradient(Tensor g, const Step& s) {
  const Tensor vectors = again(op::eigh_vectors, s);
  return matmul(vectors * as_row(std::move(g)), adjoint(vectors));
}

Tensor eigh_vectors_gradient(Tensor g, const Step& s) {
  const Tensor vectors_h = adjoint(s.output());
  const Tensor along = matmul(vectors_h, g);
  if (is_complex(g.dtype())) require_free_phases(op::eigh.name, imag(diagonal(along)), g);
  const Tensor inner = twice_skew_part(along) * (inverse_gaps(again(op::eigh_values, s)) * 0.5);
  return matmul(matmul(s.output(), inner), vectors_h);
}

Tensor eig_values_gradient(Tensor g, const Step& s) {
  const Tensor vectors = again(op::eig_vectors, s);
  return LuFactors::of(vectors).solve_adjoint(as_column(std::move(g)) * adjoint(vectors));
}

Tensor eig_vectors_gradient(Tensor g, const Step& s) {
  const Tensor& vectors = s.output();
  const Tensor vectors_h = adjoint(vectors);
  const Tensor along = matmul(vectors_h, g);
  require_free_phases(op::eig.name, imag(diagonal(along)), g);
  // The vectors keep their lengths.
  const Tensor across = along - matmul(vectors_h, vectors * as_row(real(diagonal(along))));
  const Tensor inner = across * conj(inverse_gaps(again(op::eig_values, s)));
  return LuFactors::of(vectors).solve_adjoint(matmul(inner, vectors_h));
}

}  // namespace

void define_orthogonal_derivatives() {
  using namespace keep;
  define_specially(op::qr, {.joint = qr_gradient, .keeps_results = true});
  define_specially(op::svd_values, {.joint = svd_values_gradient, .keeps_inputs = true});
  define_specially(op::svd_vectors,
                   {.joint = svd_vectors_gradient, .keeps_inputs = true, .keeps_results = true});
  constexpr std::uint8_t inputs = first | second | third;
  define(op::eigh_values, {inputs, eigh_values_gradient});
  define(op::eigh_vectors, {inputs | result, eigh_vectors_gradient});
  define(op::eig_values, {inputs, eig_values_gradient});
  define(op::eig_vectors, {inputs | result, eig_vectors_gradient});
}

}  // namespace reel::linalg
