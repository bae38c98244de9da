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

/// The dtype in which a tensor is compared with a number. Integers meet it at its full width. Floats round
/// it to their own dtype, unless that would make it 0 or infinite.
DType compared_dtype(DType given, const Scalar& value);

}  // namespace reel::detail
