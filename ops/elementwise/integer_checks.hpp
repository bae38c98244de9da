// Refusing the integer operands for which an op has no result.
#pragma once

#include "ops/functors/catalog.hpp"
#include "reel/tensor.hpp"

namespace reel::detail {

/// Throws ValueError for a division by zero or one that overflows, and for a negative power or shift.
/// `a` and `b` have the same integer dtype.
void check_integer_operands(MapKind kind, const Tensor& a, const Tensor& b);

}  // namespace reel::detail
