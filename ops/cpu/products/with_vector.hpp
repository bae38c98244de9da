// Products of a matrix with a vector, on the threads. These are for float and double.
#pragma once

#include <cstdint>

#include "ops/cpu/products/loops.hpp"

namespace reel::cpu {

/// result = the matrix times `x`. Returns false, having done nothing, where the micro-kernel suits its
/// layout and sizes better.
template <class T>
bool try_with_vector(T* result, const Block<T>& matrix, const T* x, std::int64_t x_step);

/// result = the sum of `count` adjacent rows, with an error that does not grow with their number.
template <class T>
void add_rows(T* result, const T* rows, std::int64_t count, std::int64_t length);

}  // namespace reel::cpu
