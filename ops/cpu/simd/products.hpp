// The parts of ProductLoops that packing.cpp and dots.cpp define, for float and double.
#pragma once

#include <cstdint>

#include "ops/cpu/products/loops.hpp"
#include "ops/cpu/simd/vector.hpp"

namespace reel::simd {

/// The micro-kernel's sums take three quarters of the registers.
inline constexpr int panel_vectors = register_count / 8;

template <class T>
inline constexpr std::int64_t panel_width = panel_vectors * lanes<T>;

/// So with AVX-512. AVX2's masked loads can take as long as all the multiply-adds beside them.
inline constexpr bool masks_are_free = lanes<float> == line<float>;

template <class T>
void pack_panels(T* to, std::int64_t panel_step, const cpu::Block<T>& given);
template <class T>
void pack_tiles(T* to, const cpu::Block<T>& given);
template <class T>
void transpose(T* to, std::int64_t row_step, const cpu::Block<T>& from);
/// The same, and fills the rows up to a whole vector with zeros.
template <class T>
void pad_and_transpose(T* to, std::int64_t row_step, const cpu::Block<T>& from);

template <class T>
void multiply_dots(const cpu::Product<T>& p);
template <class T>
T dot(const T* a, const T* b, std::int64_t length);
template <class T>
void dot_rows(T* result, const cpu::Block<T>& given, const T* x);
template <class T>
void combine_rows(T* result, const cpu::Block<T>& given, const T* x);
template <class T>
void combine_short_rows(T* result, const cpu::Block<T>& given, const T* x);

}  // namespace reel::simd
