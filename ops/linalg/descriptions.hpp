// The ops of linear algebra. They take float32, float64 and their complex forms, in shapes that fit.
//
// Many take a matrix together with its factors or with their own result, found while the tapes were paused.
// The matrix is then there only to receive the gradient, whose formula uses those factors again.
#pragma once

#include <cstdint>

#include "lib/core/op.hpp"

namespace reel::linalg::op {

using detail::Op;

/// Gives L and U in one matrix, and int32 pivots: the row that each row in turn was swapped with.
extern const Op lu;
/// From the pivots, the matrix P as bools. Attribute: its number of rows, as int64.
extern const Op permutation;
/// Inputs: a, b, and lu's results for a. Attribute: a bool, to solve with the transpose of a.
extern const Op lu_solve;
/// Inputs: a, and lu's results for it.
extern const Op det, slogdet;

struct Triangular {
  bool upper = false;
  bool unit_diagonal = false;
};
/// Inputs: a and b. Attribute: Triangular.
extern const Op solve_triangular;
/// From the lower triangle, the lower factor.
extern const Op cholesky;
/// Attribute: a bool, for the complete factors.
extern const Op qr;

/// These have no derivatives. They give the values, and the vectors too if there are outputs for them.
extern const Op eigh, eig;
extern const Op svd;  // s, u, vh. Attribute: a bool, for full matrices

/// Inputs: a, and all the results of the op above. They pass on the values or the vectors. Being apart,
/// the vectors' derivative, which is infinite where values repeat, runs only if the vectors were used.
extern const Op eigh_values, eigh_vectors, eig_values, eig_vectors, svd_values, svd_vectors;

struct Cutoff {
  double relative, absolute;
};
/// Inputs: a, and the result.
extern const Op pinv;
/// Inputs: a, b, and the result. Attribute: Cutoff.
extern const Op lstsq;
/// Inputs: x, and the result with its axes kept. Attribute: the order, a finite double.
extern const Op norm;

}  // namespace reel::linalg::op
