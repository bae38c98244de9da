// The norms of vectors, on which those of matrices are built.
#pragma once

#include "reel/tensor.hpp"

namespace reel::linalg {

/// vector_norm() for the function `op`, of an `x` in one of LAPACK's dtypes. It keeps the axes.
Tensor norm_along(const char* op, const Tensor& x, double order, const Axes& axes);

}  // namespace reel::linalg
