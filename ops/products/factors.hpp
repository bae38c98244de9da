// What the dense and sparse matrix products ask of their factors.
#pragma once

#include "reel/shape.hpp"

namespace reel::detail {

/// Throws unless matmul's rules let the shapes multiply.
void check_factors(const char* caller, const Shape& a, const Shape& b);

}  // namespace reel::detail
