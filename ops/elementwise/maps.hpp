// Running a functor on tensors and numbers, for the public functions that are written by hand.
#pragma once

#include "ops/functors/catalog.hpp"
#include "reel/scalar.hpp"
#include "reel/tensor.hpp"

namespace reel::detail {

/// Converts `x` to a dtype that the functor takes, if need be, and runs it.
Tensor run_map(MapKind kind, Tensor&& x);

/// The same for a floating functor whose second operand is a setting.
Tensor run_map(MapKind kind, Tensor&& x, double setting);

/// `value` as an operand of `op`, in the dtype in which it is combined with `x`.
Tensor number_beside(const char* op, const Tensor& x, const Scalar& value);

}  // namespace reel::detail
