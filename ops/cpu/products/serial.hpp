// A product on one thread. These are for float and double.
#pragma once

#include <algorithm>
#include <cstdint>

#include "ops/cpu/products/loops.hpp"

namespace reel::cpu {

/// Rows from `top` and columns from `left`. If B has panels, the part starts with one or lies within one.
template <class T>
Product<T> part_of(Product<T> p, std::int64_t top, std::int64_t rows, std::int64_t left, std::int64_t cols) {
  p.m = std::min(rows, p.m - top);
  p.n = std::min(cols, p.n - left);
  p.a += top * p.a_row;
  p.c += top * p.c_row + left;
  if (left != 0 && p.b_panel != 0) {
    const std::int64_t width = product_loops<T>().panel_width;
    p.b += left / width * p.b_panel + left % width;
  } else {
    p.b += left * p.b_col;
  }
  if (p.a_rows != nullptr) p.a_rows += top;
  if (p.c_rows != nullptr) p.c_rows += top;
  if (p.bias != nullptr) p.bias += left;
  return p;
}

/// The terms from `start` on, to be added to the earlier ones.
template <class T>
Product<T> terms_of(Product<T> p, std::int64_t start, std::int64_t count) {
  p.k = std::min(count, p.k - start);
  p.a += start * p.a_col;
  p.b += start * p.b_row;
  if (p.a_cols != nullptr) p.a_cols += start;
  p.accumulate = p.accumulate || start > 0;
  return p;
}

/// Whether the micro-kernel can read an unpacked B at full speed. Rows shorter than a vector need masks,
/// which only a few rows of A should pay for.
template <class T>
bool reads_b_in_vectors(const ProductLoops<T>& loops, const Product<T>& p) {
  const bool takes_ragged_rows = loops.reads_ragged_rows && (p.n > loops.lanes || p.m <= 4 * tile_rows);
  return p.b_col == 1 && (takes_ragged_rows || p.n % loops.lanes == 0);
}

/// Method::split where there is a matrix unit and the sizes repay the splitting, and otherwise Method::tiles.
template <class T>
Method tiles_or_split(std::int64_t m, std::int64_t n, std::int64_t k);

/// How many columns of B make a block. A is read once for each.
template <class T>
std::int64_t block_columns(Method method, std::int64_t k);

template <class T>
void multiply_serially(const Product<T>& whole);

}  // namespace reel::cpu
