// A device's kernels that follow indices. The conventions of backend.hpp hold.
#pragma once

#include <cstdint>

#include "lib/core/tensor_impl.hpp"

namespace reel::detail {

/// Some of a tensor's elements: element `i` lies `positions[i] * step` elements past `view[i]`.
struct Picked {
  /// Has the stride 0 along the axes where only the positions differ, and nowhere else if it is written.
  const TensorImpl& view;
  /// Contiguous int64, which broadcast to the view.
  const TensorImpl& positions;
  std::int64_t step;
};

enum class ScatterKind : std::uint8_t {
  set,
  add,
  multiply,
  min,
  max,
  exchange  // as set, but each value is replaced by what it overwrote; for contiguous int64 values
};

/// The positions that occur often. Both tensors are contiguous int64, or undefined if there are none.
struct FrequentPositions {
  /// Each of them from entry 1 on. Entry 0 repeats entry 1.
  Tensor listed;
  /// For each position that was given, its entry in `listed`, or 0 if it is rare.
  Tensor entries;
};

/// Which entries of a matrix are stored, in compressed rows. It has at least one.
struct SparsePattern {
  /// Contiguous int64: `rows + 1` offsets, then each entry's column.
  const TensorImpl& packed;
  std::int64_t rows, columns;
};

class IndexingKernels {
 public:
  virtual ~IndexingKernels() = default;

  /// `result` is contiguous.
  virtual void gather(const TensorImpl& result, const Picked& from) const = 0;
  /// Writes to one element take effect in row-major order. `values` broadcast to the view and have its dtype,
  /// or for add perhaps half its precision. Only set takes 16-bit floats. Never throws.
  virtual void scatter(ScatterKind kind, const Picked& to, const TensorImpl& values) const = 0;

  // The indices and positions of the next five are contiguous int64.

  /// Whether all lie in [0, length).
  virtual bool all_below(const TensorImpl& indices, std::int64_t length) const = 0;
  /// Adds `length` to the negative ones.
  virtual void wrap(const TensorImpl& result, const TensorImpl& indices, std::int64_t length) const = 0;
  /// Turns row-major positions in `shape` into offsets for `strides`.
  virtual void restride(const TensorImpl& result, const TensorImpl& positions, const Shape& shape,
                        const Shape& strides) const = 0;
  /// Those that occur more than `times` times.
  virtual FrequentPositions find_frequent(const TensorImpl& positions, std::int32_t times) const = 0;
  /// Where the contiguous `mask` holds, in ascending order.
  virtual void find_true(const TensorImpl& positions, const TensorImpl& mask) const = 0;
  virtual std::int64_t count_true(const TensorImpl& mask) const = 0;

  // The numbers of a sparse product share one dtype: int64, or an inexact one of over 16 bits. Results and
  // stored values are contiguous.

  /// `result` [rows, k] = the sparse matrix times `dense` [columns, k].
  virtual void sparse_multiply(const TensorImpl& result, const SparsePattern& pattern,
                               const TensorImpl& values, const TensorImpl& dense) const = 0;
  /// `result` [columns, k] = its transpose times `dense` [rows, k].
  virtual void sparse_multiply_transposed(const TensorImpl& result, const SparsePattern& pattern,
                                          const TensorImpl& values, const TensorImpl& dense) const = 0;
  /// For each entry, the sum over k of `left` [rows, k] at its row times `right` [columns, k] at its column.
  virtual void sparse_sample(const TensorImpl& result, const SparsePattern& pattern, const TensorImpl& left,
                             const TensorImpl& right) const = 0;
  /// Writes the transpose's pattern, and for each of its entries, which one that is in `pattern`.
  virtual void sparse_transpose(const TensorImpl& packed, const TensorImpl& origins,
                                const SparsePattern& pattern) const = 0;
};

}  // namespace reel::detail
