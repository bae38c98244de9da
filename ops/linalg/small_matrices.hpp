// Elimination for matrices so small that a call to LAPACK would cost more than the arithmetic.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "ops/linalg/descriptions.hpp"
#include "ops/linalg/matrices.hpp"

namespace reel::linalg::small {

/// The most rows and columns.
inline constexpr std::int64_t longest = 16;

template <class T>
void swap_rows(const Matrix<T>& a, std::int64_t first, std::int64_t second) {
  if (first == second) return;
  for (std::int64_t j = 0; j < a.columns; ++j) std::swap(a(first, j), a(second, j));
}

/// In place, choosing pivots as LAPACK does. `a` is column-major.
template <class T>
void lu(const Matrix<T>& a, std::int32_t* pivots) {
  const auto size = [](T value) { return std::abs(std::real(value)) + std::abs(std::imag(value)); };
  for (std::int64_t step = 0; step < std::min(a.rows, a.columns); ++step) {
    T* column = &a(0, step);
    std::int64_t best = step;
    for (std::int64_t i = step + 1; i < a.rows; ++i) best = size(column[i]) > size(column[best]) ? i : best;
    pivots[step] = static_cast<std::int32_t>(best);
    swap_rows(a, step, best);
    const T pivot = column[step];
    if (pivot == T{}) continue;
    for (std::int64_t i = step + 1; i < a.rows; ++i) column[i] /= pivot;
    for (std::int64_t j = step + 1; j < a.columns; ++j) {
      T* later = &a(0, j);
      const T factor = later[step];
      for (std::int64_t i = step + 1; i < a.rows; ++i) later[i] -= column[i] * factor;
    }
  }
}

/// In place, in the lower triangle. Returns 0, or the order of the first minor that is not positive.
template <class T>
int cholesky(const Matrix<T>& a) {
  for (std::int64_t i = 0; i < a.rows; ++i) {
    for (std::int64_t j = 0; j <= i; ++j) {
      T rest = a(i, j);
      for (std::int64_t k = 0; k < j; ++k) rest -= a(i, k) * conjugate(a(j, k));
      if (j == i && !(std::real(rest) > 0)) return static_cast<int>(i + 1);
      a(i, j) = j == i ? T(std::sqrt(std::real(rest))) : rest / std::real(a(j, j));
    }
  }
  return 0;
}

/// Overwrites the row-major `x` with the solution.
template <class T>
void substitute(const Matrix<T>& a, op::Triangular form, const Matrix<T>& x) {
  constexpr std::int64_t band = 256;  // of columns, which stay in the first-level cache
  for (std::int64_t left = 0; left < x.columns; left += band) {
    const std::int64_t width = std::min(band, x.columns - left);
    for (std::int64_t step = 0; step < a.rows; ++step) {
      const std::int64_t i = form.upper ? a.rows - 1 - step : step;
      T* __restrict row = &x(i, left);
      for (std::int64_t k = form.upper ? i + 1 : 0; k < (form.upper ? a.rows : i); ++k) {
        const T factor = a(i, k);
        const T* __restrict solved = &x(k, left);
        for (std::int64_t j = 0; j < width; ++j) row[j] -= factor * solved[j];
      }
      if (form.unit_diagonal) continue;
      const T diagonal = a(i, i);
      for (std::int64_t j = 0; j < width; ++j) row[j] /= diagonal;
    }
  }
}

}  // namespace reel::linalg::small
