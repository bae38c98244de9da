// A whole product of two strided matrices.
#pragma once

#include "ops/cpu/products/loops.hpp"
#include "ops/cpu/products/pieces.hpp"

namespace reel::cpu {

/// Chooses the method, by the sizes and the layouts alone. `p` has no tables and no panels, does not
/// accumulate, and has a contiguous C. For float and double.
template <class T>
void multiply(const Product<T>& p, bool threaded);

}  // namespace reel::cpu
