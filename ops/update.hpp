// What writes to some rows of a variable share with gradients for some rows.
#pragma once

#include "reel/variable.hpp"

namespace reel::detail {

/// The shape of the rows at `indices`. Throws unless those are integers and the variable has rows.
Shape shape_of_rows(const char* op, const Variable& variable, const Tensor& indices);

}  // namespace reel::detail
