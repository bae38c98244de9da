// The ops on sparse matrices, and the way into one.
#pragma once

#include <cstdint>
#include <utility>

#include "lib/core/fail.hpp"
#include "lib/core/op.hpp"
#include "reel/sparse.hpp"

namespace reel::op {

struct SparseShape {
  std::int64_t rows, columns;
};

// The attribute of each is a SparseShape, and the last input a SparsePattern's tensor.

/// From the stored values and a matrix [columns, k].
extern const detail::Op sparse_matmul;
/// From the stored values and a matrix [rows, k].
extern const detail::Op sparse_transposed_matmul;
/// One value for each entry, from matrices [rows, k] and [columns, k].
extern const detail::Op sampled_matmul;

}  // namespace reel::op

namespace reel::detail {

struct SparseAccess {
  static SparseMatrix make(const Shape& shape, Tensor pattern, Tensor values) {
    SparseMatrix matrix;
    matrix.shape_ = shape;
    matrix.pattern_ = std::move(pattern);
    matrix.values_ = std::move(values);
    return matrix;
  }
  static const Tensor& pattern(const SparseMatrix& matrix) { return matrix.pattern_; }
};

inline const SparseMatrix& checked(const char* op, const SparseMatrix& matrix) {
  if (!matrix.defined())
    fail<ValueError>(op, "a sparse matrix is undefined: it was never assigned, or was moved from");
  return matrix;  // NOLINT(bugprone-return-const-ref-from-parameter): the caller's own argument
}

}  // namespace reel::detail
