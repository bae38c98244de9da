// Factorised matrices, which derivatives use again. All have one of LAPACK's dtypes. Nothing here is checked:
// a singular matrix gives infinities or NaN. The members are constants to any tape, apart from the matrix;
// what the methods give is differentiable.
#pragma once

#include <array>

#include "ops/linalg/descriptions.hpp"
#include "reel/tensor.hpp"

namespace reel::linalg {

struct LuFactors {
  static LuFactors of(const Tensor& a);

  Tensor solve(const Tensor& b, bool transposed = false) const;
  /// With the conjugate transpose of the matrix.
  Tensor solve_adjoint(const Tensor& b) const;
  Tensor inverse() const;
  Tensor determinant() const;
  /// For each matrix, whether a pivot is 0.
  Tensor is_singular() const;

  Tensor matrix, packed, pivots;
};

/// `triangle^-1 b`, and `b triangle^-1`.
Tensor divide_from_left(const Tensor& triangle, const Tensor& b, op::Triangular form);
Tensor divide_from_right(const Tensor& b, const Tensor& triangle, op::Triangular form);

struct SvdFactors {
  static SvdFactors of(const Tensor& a, bool full = false);

  Tensor values() const;
  /// u and vh.
  std::array<Tensor, 2> vectors() const;

  Tensor matrix, s, u, vh;
};

/// Skips the vectors, unless a tape needs them.
Tensor singular_values(const Tensor& a);
Tensor pseudo_inverse(const Tensor& a, op::Cutoff cutoff);

}  // namespace reel::linalg
