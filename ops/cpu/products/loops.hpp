// The inner loops that each instruction set's variant supplies to this family.
#pragma once

#include <cstdint>

#include "ops/cpu/kernel_table.hpp"

namespace reel::cpu {

/// The rows of the micro-kernel's tile of C. Its columns are one panel of B.
inline constexpr std::int64_t tile_rows = 6;

/// How a product is computed. Its bits depend on that, so it is chosen before any cutting for threads.
enum class Method : std::uint8_t {
  tiles,     // the micro-kernel, on blocks that fit the caches
  streamed,  // the same for a few rows of A, on a few whole rows of B at a time
  dots,      // the vectors run along k, which is contiguous in both factors
  split      // on the matrix unit, with each float32 as three bfloat16
};

/// C [m, n] = A [m, k] B [k, n] + bias [n], or C += A B.
template <class T>
struct Product {
  std::int64_t m = 0, n = 0, k = 0;

  /// A(i, p) is a[i * a_row + p * a_col]; or with the tables, as convolution has them, a[a_rows[i] +
  /// a_cols[p]].
  const T* a = nullptr;
  std::int64_t a_row = 0, a_col = 0;
  const std::int64_t* a_rows = nullptr;
  const std::int64_t* a_cols = nullptr;
  /// If A is packed, the step from one tile's rows to the next's.
  std::int64_t a_tile = 0;

  /// B(p, j) is b[p * b_row + j * b_col].
  const T* b = nullptr;
  std::int64_t b_row = 0, b_col = 1;
  /// If B is packed, the step from one panel's columns to the next's.
  std::int64_t b_panel = 0;

  /// C(i, j) is c[i * c_row + j]; or with the table, c[c_rows[i] + j].
  T* c = nullptr;
  std::int64_t c_row = 0;
  const std::int64_t* c_rows = nullptr;

  const T* bias = nullptr;
  bool accumulate = false;
  Method method = Method::tiles;
};

/// A block of a matrix: element (i, j) is data[i * row + j * col].
template <class T>
struct Block {
  const T* data;
  std::int64_t rows, cols, row, col;
};

template <class T>
struct ProductLoops {
  std::int64_t lanes, panel_width;
  /// Whether `multiply` stops at the end of B's rows, and not at the end of their last vector.
  bool reads_ragged_rows;
  /// B is packed, or has contiguous rows.
  void (*multiply)(const Product<T>& product);
  /// For Method::dots, without tables.
  void (*multiply_dots)(const Product<T>& product);
  /// Copies B into panels `panel_step` apart, whose rows are panel_width long and padded with zeros.
  void (*pack_panels)(T* to, std::int64_t panel_step, const Block<T>& b);
  /// Copies A into tiles of tile_rows times its columns, each stored column by column.
  void (*pack_tiles)(T* to, const Block<T>& a);
  /// result[i] = the dot product of x with row i; x and the rows are contiguous. A row's bits do not depend
  /// on the others, so callers may cut the rows anywhere.
  void (*dot_rows)(T* result, const Block<T>& matrix, const T* x);
  /// Quicker for a single row. It sums in another order.
  T (*dot)(const T* a, const T* b, std::int64_t length);
  /// result = the sum of the contiguous rows, row i weighted by x[i].
  void (*combine_rows)(T* result, const Block<T>& matrix, const T* x);
  /// The same for rows of a few vectors at most. It sums in another order.
  void (*combine_short_rows)(T* result, const Block<T>& matrix, const T* x);
  /// Copies the block, whose columns are contiguous, to contiguous rows that are `row_step` apart.
  void (*transpose)(T* to, std::int64_t row_step, const Block<T>& from);
};

template <class T>
const ProductLoops<T>& product_loops() {
  return *kernels<T>().products;
}

}  // namespace reel::cpu
