#include "ops/cpu/products/with_vector.hpp"

#include <algorithm>

#include "lib/core/allocator.hpp"
#include "lib/core/parallel.hpp"
#include "reel/runtime.hpp"

namespace reel::cpu {
namespace {

using namespace detail;

/// result = the sum of the matrix's contiguous rows, weighted by `x`. Runs of rows are summed apart, and
/// their sums likewise, so that the error does not grow with their number, and each thread reads adjacent
/// memory.
template <class T>
void combine_rows(T* result, const Block<T>& matrix, const T* x) {
  constexpr std::int64_t run = 128;
  const ProductLoops<T>& loops = product_loops<T>();
  const auto combine = matrix.cols * sizeof(T) <= 256 ? loops.combine_short_rows : loops.combine_rows;
  if (matrix.rows <= run && matrix.rows * matrix.cols <= 2 * task_elements) return combine(result, matrix, x);
  const std::int64_t runs = divide_up(matrix.rows, run);
  const Scratch<T> memory(runs > 1 ? runs * matrix.cols : 0);
  T* const sums = runs > 1 ? memory.data() : result;
  // Rows are cut only as far as the threads need, or to keep the sums in the first-level cache.
  const std::int64_t wanted = std::max(divide_up(num_threads(), runs), divide_up(matrix.cols, 4096));
  const std::int64_t width = std::max<std::int64_t>(256, round_up(divide_up(matrix.cols, wanted), 64));
  const std::int64_t bands = divide_up(matrix.cols, width);
  const std::int64_t grain = grain_for(std::min(run, matrix.rows) * std::min(width, matrix.cols) / 2);
  parallel_for(runs * bands, grain, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t task = begin; task < end; ++task) {
      const std::int64_t top = task / bands * run;
      const std::int64_t left = task % bands * width;
      combine(sums + task / bands * matrix.cols + left,
              {matrix.data + top * matrix.row + left, std::min(run, matrix.rows - top),
               std::min(width, matrix.cols - left), matrix.row, 1},
              x + top);
    }
  });
  if (runs > 1) add_rows(result, sums, runs, matrix.cols);
}

/// result[i] = the dot product of `x` with contiguous row i. Rows too few to share out are cut instead.
template <class T>
void dot_rows(T* result, const Block<T>& matrix, const T* x) {
  const auto dot_only_row = [](T* total, const Block<T>& row, const T* factors) {
    *total = product_loops<T>().dot(row.data, factors, row.cols);
  };
  const auto dot = matrix.rows == 1 ? +dot_only_row : product_loops<T>().dot_rows;
  if (matrix.rows * matrix.cols <= 2 * task_elements) return dot(result, matrix, x);
  const std::int64_t terms = std::max<std::int64_t>(2048, round_up(2 * grain_for(matrix.rows), 64));
  const std::int64_t runs = divide_up(matrix.cols, terms);
  if (runs <= divide_up(matrix.rows, 8) || matrix.rows > 512) {
    return parallel_for(
        matrix.rows, round_up(2 * grain_for(matrix.cols), 8), [&](std::int64_t begin, std::int64_t end) {
          dot(result + begin, {matrix.data + begin * matrix.row, end - begin, matrix.cols, matrix.row, 1}, x);
        });
  }
  const Scratch<T> sums(runs * matrix.rows);
  parallel_for(matrix.cols, terms, [&](std::int64_t begin, std::int64_t end) {
    dot(sums.data() + begin / terms * matrix.rows,
        {matrix.data + begin, matrix.rows, end - begin, matrix.row, 1}, x + begin);
  });
  add_rows(result, sums.data(), runs, matrix.rows);
}

}  // namespace

template <class T>
bool try_with_vector(T* result, const Block<T>& matrix, const T* x, std::int64_t x_step) {
  if (matrix.cols < 8 && matrix.rows < 16) return false;
  const bool dots = matrix.col == 1 && (matrix.cols >= 8 || matrix.row != 1);
  if (!dots && matrix.row != 1) return false;
  if (x_step != 1) {
    const Scratch<T> gathered(matrix.cols);
    for (std::int64_t i = 0; i < matrix.cols; ++i) gathered.data()[i] = x[i * x_step];
    return try_with_vector(result, matrix, gathered.data(), 1);
  }
  if (dots) {
    dot_rows(result, matrix, x);
  } else {
    combine_rows<T>(result, {matrix.data, matrix.cols, matrix.rows, matrix.col, 1}, x);
  }
  return true;
}

template <class T>
void add_rows(T* result, const T* rows, std::int64_t count, std::int64_t length) {
  const Scratch<T> ones(count);
  std::fill_n(ones.data(), count, T(1));
  combine_rows<T>(result, {rows, count, length, length, 1}, ones.data());
}

template bool try_with_vector(float*, const Block<float>&, const float*, std::int64_t);
template bool try_with_vector(double*, const Block<double>&, const double*, std::int64_t);
template void add_rows(float*, const float*, std::int64_t, std::int64_t);
template void add_rows(double*, const double*, std::int64_t, std::int64_t);

}  // namespace reel::cpu
