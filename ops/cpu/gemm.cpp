// Matrix products: the choice of path, batches and threads.
#include <algorithm>
#include <complex>
#include <optional>

#include "lib/core/parallel.hpp"
#include "ops/cpu/blocked_product.hpp"
#include "ops/cpu/cpu_backend.hpp"
#include "reel/runtime.hpp"

namespace reel::cpu {
namespace {

/// Multiply-adds that make a task worth handing to another thread.
constexpr std::int64_t task_products = 1 << 18;

/// Where matrix `index` of the result's batch finds its factor.
std::int64_t batch_offset(const TensorImpl& factor, const Shape& result, std::int64_t index) {
  std::int64_t offset = 0;
  for (int axis = -3; axis >= -static_cast<int>(factor.ndim()); index /= result[axis--]) {
    if (factor.shape[axis] != 1) offset += index % result[axis] * factor.strides[axis];
  }
  return offset;
}

template <class T>
struct Batch {
  const TensorImpl& result;
  const TensorImpl& a;
  const TensorImpl& b;
  const T* bias;

  Product<T> operator[](std::int64_t index) const {
    const std::int64_t m = result.shape[-2];
    const std::int64_t n = result.shape[-1];
    return {.m = m,
            .n = n,
            .k = a.shape[-1],
            .a = a.as<T>() + batch_offset(a, result.shape, index),
            .a_row = a.strides[-2],
            .a_col = a.strides[-1],
            .b = b.as<T>() + batch_offset(b, result.shape, index),
            .b_row = b.strides[-2],
            .b_col = b.strides[-1],
            .c = result.as<T>() + index * m * n,
            .c_row = n,
            .bias = bias};
  }
};

/// For integers and bools.
template <class T>
void multiply_plainly(const Product<T>& p) {
  parallel_for(p.m, grain_for(p.n * p.k), [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i) {
      T* row = p.c + i * p.c_row;
      for (std::int64_t j = 0; j < p.n; ++j) row[j] = p.bias != nullptr ? p.bias[j] : T{};
      for (std::int64_t k = 0; k < p.k; ++k) {
        const T left = p.a[i * p.a_row + k * p.a_col];
        const T* right = p.b + k * p.b_row;
        for (std::int64_t j = 0; j < p.n; ++j)
          row[j] = functor::Add::apply(row[j], functor::Multiply::apply(left, right[j * p.b_col]));
      }
    }
  });
}

/// A product with one row or one column, as `matrix` times a vector.
template <class T>
struct VectorProduct {
  Block<T> matrix;
  const T* x;
  std::int64_t x_step;

  static std::optional<VectorProduct> of(const Product<T>& p) {
    if (p.k < 8 || (p.m > 1 && p.n > 1)) return std::nullopt;
    const VectorProduct product = p.n == 1 ? VectorProduct{{p.a, p.m, p.k, p.a_row, p.a_col}, p.b, p.b_row}
                                           : VectorProduct{{p.b, p.n, p.k, p.b_col, p.b_row}, p.a, p.a_col};
    if (product.matrix.col != 1 && product.matrix.row != 1) return std::nullopt;
    return product;
  }
};

/// A long sum is split in halves, so that its error does not grow with it.
template <class T>
void combine_columns(T* result, const Block<T>& matrix, const T* x) {
  constexpr std::int64_t block = 1024;
  if (matrix.cols <= block) {
    kernels<T>().combine_rows(result, {matrix.data, matrix.cols, matrix.rows, matrix.col, 1}, x);
    return;
  }
  const std::int64_t half = round_up(divide_up(matrix.cols, 2), block);
  const Scratch<T> rest(matrix.rows);
  combine_columns(result, {matrix.data, matrix.rows, half, matrix.row, matrix.col}, x);
  combine_columns(rest.data(),
                  {matrix.data + half * matrix.col, matrix.rows, matrix.cols - half, matrix.row, matrix.col},
                  x + half);
  for (std::int64_t i = 0; i < matrix.rows; ++i) result[i] += rest.data()[i];
}

template <class T>
void multiply_by_vector(const Product<T>& p, const VectorProduct<T>& product) {
  const Block<T>& matrix = product.matrix;
  const Scratch<T> gathered(product.x_step != 1 ? p.k : 0);
  for (std::int64_t i = 0; product.x_step != 1 && i < p.k; ++i)
    gathered.data()[i] = product.x[i * product.x_step];
  const T* x = product.x_step != 1 ? gathered.data() : product.x;
  const std::int64_t grain = round_up(2 * grain_for(p.k), matrix.col == 1 ? 8 : 512);
  parallel_for(matrix.rows, grain, [&](std::int64_t begin, std::int64_t end) {
    const Block<T> rows{matrix.data + begin * matrix.row, end - begin, matrix.cols, matrix.row, matrix.col};
    if (matrix.col == 1) {
      kernels<T>().dot_rows(p.c + begin, rows, x);
    } else {
      combine_columns(p.c + begin, rows, x);
    }
    for (std::int64_t i = begin; p.bias != nullptr && i < end; ++i) p.c[i] += p.bias[p.n == 1 ? 0 : i];
  });
}

/// Tasks never split k, so how they split the rest may follow the thread count without changing a bit.
template <class T>
void multiply_in_tasks(const Batch<T>& batch, std::int64_t count, const Product<T>& first) {
  const std::int64_t products = first.m * first.n * first.k;
  const std::int64_t worthwhile = products / task_products;
  const std::int64_t threads = worthwhile > 1 ? num_threads() : 1;
  const std::int64_t wanted = threads > 1 ? std::min(worthwhile, divide_up(4 * threads, count)) : 1;
  const std::int64_t width = kernels<T>().panel_width;
  std::int64_t rows = first.m;
  std::int64_t cols = first.n;
  // Each piece of rows packs B again, which costs more than each piece of columns reading A again.
  for (std::int64_t pieces = 1; 2 * pieces <= wanted; pieces *= 2) {
    const bool threads_idle = pieces < threads;
    const bool prefers_columns =
        cols >= 128 && 8 * cols >= rows && (cols >= 256 || rows < 256 || threads_idle);
    const bool can_split_rows = rows >= 256 || (rows >= 4 * tile_rows && threads_idle);
    if (can_split_rows && !prefers_columns) {
      rows = round_up(divide_up(rows, 2), tile_rows);
    } else if (prefers_columns || (cols >= 2 * width && threads_idle)) {
      cols = round_up(divide_up(cols, 2), width);
    }
  }
  const std::int64_t row_pieces = divide_up(first.m, rows);
  const std::int64_t pieces = row_pieces * divide_up(first.n, cols);
  parallel_for(count * pieces, divide_up(task_products, products), [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t task = begin; task < end; ++task) {
      const std::int64_t piece = task % pieces;
      multiply_serially(
          part_of(batch[task / pieces], piece % row_pieces * rows, rows, piece / row_pieces * cols, cols));
    }
  });
}

template <class T>
void multiply_batch(const Batch<T>& batch) {
  const Product<T> first = batch[0];
  const std::int64_t count = batch.result.size / (first.m * first.n);
  if constexpr (std::is_floating_point_v<T>) {
    if (!VectorProduct<T>::of(first)) {
      if (count == 1 && first.m * first.n * first.k < 2 * task_products) {
        multiply_serially(first);
      } else {
        multiply_in_tasks(batch, count, first);
      }
      return;
    }
  }
  parallel_for(count, grain_for(first.m * first.n * first.k), [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t index = begin; index < end; ++index) {
      const Product<T> p = batch[index];
      if constexpr (std::is_floating_point_v<T>) {
        if (const auto product = VectorProduct<T>::of(p)) multiply_by_vector(p, *product);
      } else {
        multiply_plainly(p);
      }
    }
  });
}

/// The parts of complex elements as a real tensor, whose last axis is twice as long. That axis has no gaps.
Tensor parts_of(const TensorImpl& x) {
  Shape shape = x.shape;
  Shape strides = x.strides;
  for (std::int64_t& stride : strides) stride *= 2;
  shape[-1] *= 2;
  strides[-1] = 1;
  Tensor parts = new_view(x, shape, strides);
  impl(parts).dtype = real_dtype(x.dtype);
  return parts;
}

/// One real product, with no more multiplications than the complex one: a row of A is (re, im, re, im, ...)
/// as it lies, and each element of B becomes the block [[re, im], [-im, re]], so that C comes out
/// interleaved.
template <class T>
void multiply_complex(const TensorImpl& result, const TensorImpl& a, const TensorImpl& b, const T* bias) {
  const std::int64_t n = b.shape[-1];
  const Tensor blocks = new_tensor(splice(b.shape, b.ndim() - 2, 1, {2 * b.shape[-2]}), b.dtype, b.device);
  Shape alternate_rows = blocks.strides();
  alternate_rows[-2] *= 2;
  cpu_backend().copy(impl(new_view(impl(blocks), b.shape, alternate_rows)), b);
  parallel_for(b.size / n, grain_for(n), [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t row = begin; row < end; ++row) {
      std::complex<T>* upper = impl(blocks).as<std::complex<T>>() + 2 * row * n;
      for (std::int64_t j = 0; j < n; ++j) upper[n + j] = {-upper[j].imag(), upper[j].real()};
    }
  });
  const Tensor rows = a.strides[-1] == 1 ? new_alias(a) : materialize(a, a.dtype);
  multiply_batch(
      Batch<T>{impl(parts_of(result)), impl(parts_of(impl(rows))), impl(parts_of(impl(blocks))), bias});
}

}  // namespace

void CpuBackend::gemm(const TensorImpl& result, const TensorImpl& a, const TensorImpl& b,
                      const TensorImpl* bias) {
  in_compute_dtype(result, [&](const TensorImpl& target) {
    const bool widens = is_half(a.dtype);
    const Tensor wide_a = widens ? materialize(a, float32) : Tensor();
    const Tensor wide_b = widens ? materialize(b, float32) : Tensor();
    const Tensor shift = bias != nullptr ? materialize(*bias, target.dtype) : Tensor();
    visit_dtype(target.dtype, [&]<class T>() {
      if constexpr (ComplexElement<T>) {
        multiply_complex(target, a, b, bias != nullptr ? impl(shift).as<typename T::value_type>() : nullptr);
      } else if constexpr (!HalfElement<T>) {
        multiply_batch(Batch<T>{target, widens ? impl(wide_a) : a, widens ? impl(wide_b) : b,
                                bias != nullptr ? impl(shift).as<T>() : nullptr});
      }
    });
  });
}

}  // namespace reel::cpu
