// The derivatives of determinants. That of det is the adjugate, a polynomial, which singular matrices have
// too.
#include <cmath>
#include <complex>
#include <utility>

#include "autograd/rules/linalg/rules.hpp"
#include "lib/core/observer.hpp"

namespace reel::linalg {

using namespace detail;

namespace {

/// Constant unitary bases in which a matrix's nearly vanishing part is a block of its own.
struct Splitting {
  /// Only the `flagged` matrices have such a block.
  Splitting(const Tensor& a, const Tensor& flagged) {
    const Pause constant;
    const SvdFactors factors = SvdFactors::of(a);
    const Tensor threshold = factors.s(ellipsis, Slice(0, 1)) * std::sqrt(epsilon_of(a.dtype()));
    vanishes = logical_and(factors.s <= threshold, as_column(flagged));
    u = where(per_matrix(flagged), factors.u, identity_for(a));
    vh = where(per_matrix(flagged), factors.vh, identity_for(a));
  }

  Tensor u, vh;
  /// For each basis vector.
  Tensor vanishes;
};

struct Cofactors {
  Tensor adjugate, determinant;
};

/// Of the block of `w` that `projector` picks, which has `order` rows. Faddeev and LeVerrier's recurrence
/// never divides by an element, and its rounding errors are as small as the block is.
Cofactors cofactors_of_block(const Tensor& w, const Tensor& projector, const Tensor& order) {
  Cofactors found{zeros_like(w), ones_like(order, w.dtype())};
  const auto largest = max(order).item<std::int64_t>();
  for (std::int64_t k = 1; k <= largest; ++k) {
    const Tensor goes_on = order >= k;
    const Tensor adjugate = found.determinant * projector - matmul(w, found.adjugate);
    const Tensor determinant = sum(w * matrix_transpose(adjugate), {-2, -1}, true) / k;
    found = {where(goes_on, adjugate, found.adjugate), where(goes_on, determinant, found.determinant)};
    // Zeros stay so, though their derivatives may not.
    if (!is_followed(w) && !any(logical_and(goes_on, adjugate != 0))) break;
  }
  return found;
}

// Inverts only the block that is far from singular; the rest is its Schur complement. The formula holds for
// all matrices nearby, so its derivatives of every order are right too.
Tensor adjugate_near_singular(const Tensor& a, const Tensor& flagged) {
  const Splitting splitting(a, flagged);
  const Tensor m = matmul(matmul(adjoint(splitting.u), a), adjoint(splitting.vh));
  const Tensor in_row = as_column(splitting.vanishes);
  const Tensor in_column = as_row(splitting.vanishes);
  const Tensor outside_regular = logical_or(in_row, in_column);
  const Tensor projector = diag_embed(splitting.vanishes.to(a.dtype()));

  const LuFactors regular = LuFactors::of(where(outside_regular, projector, m));
  const Tensor inverse = where(outside_regular, 0, regular.inverse());
  const Tensor inverse_m = matmul(inverse, m);
  const Tensor complement = where(logical_and(in_row, in_column), m - matmul(m, inverse_m), 0);
  const Cofactors block = cofactors_of_block(complement, projector, sum(in_row, -2, true));
  const Tensor spread = matmul(matmul(projector - inverse_m, block.adjugate), projector - matmul(m, inverse));

  const Tensor phase = LuFactors::of(splitting.u).determinant() * LuFactors::of(splitting.vh).determinant();
  const Tensor rotated = per_matrix(regular.determinant() * phase) * (block.determinant * inverse + spread);
  return matmul(matmul(adjoint(splitting.vh), rotated), adjoint(splitting.u));
}

/// The determinant times the inverse is accurate for any pivots that can be inverted. Its own derivatives
/// cancel, and lose as many digits as the pivots differ by.
Tensor needs_splitting(const LuFactors& factors) {
  const bool differentiated_again = is_followed(factors.matrix);
  const Pause constant;
  const DType dtype = factors.matrix.dtype();
  const Tensor pivots = abs(diagonal(factors.packed));
  const double tiny = least_normal_of(dtype) / epsilon_of(dtype);
  if (!differentiated_again) return any(pivots <= tiny, -1);
  return any(pivots <= maximum(max(pivots, -1, true) * std::sqrt(epsilon_of(dtype)), tiny), -1);
}

LuFactors factors_of(const Step& s) { return {s.input(0), s.input(1), s.input(2)}; }

Tensor det_gradient(Tensor g, const Step& s) {
  const LuFactors factors = factors_of(s);
  if (factors.matrix.size() == 0) return zeros_like(factors.matrix);
  const Tensor flagged = needs_splitting(factors);
  Tensor adjugate = any(flagged) ? adjugate_near_singular(factors.matrix, flagged)
                                 : factors.inverse() * per_matrix(s.output());
  return adjoint(std::move(adjugate)) * per_matrix(std::move(g));
}

void slogdet_gradient(std::span<Tensor> for_inputs, std::span<Tensor> for_results, const Step& s) {
  Tensor g = std::move(for_results[1]);
  if (is_complex(s.output().dtype()))
    g = g + imag(for_results[0] * conj(s.output())) * std::complex(0.0, 1.0);
  for_inputs[0] = adjoint(factors_of(s).inverse()) * per_matrix(std::move(g));
}

}  // namespace

void define_determinant_derivatives() {
  using namespace keep;
  define(op::det, {first | second | third | result, det_gradient});
  define_specially(op::slogdet, {.joint = slogdet_gradient, .keeps_inputs = true, .keeps_results = true});
}

}  // namespace reel::linalg
