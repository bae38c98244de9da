// A device's kernels that follow indices. The conventions of backend.hpp hold.
#pragma once

#include <cstdint>

#include "lib/core/tensor_impl.hpp"

namespace reel::detail {

class IndexingKernels {
 public:
  virtual ~IndexingKernels() = default;

  /// Contiguous `result`, read as [outer, count, inner], = contiguous `x` [outer, length, inner] at the
  /// `count` contiguous int64 `indices`, which lie in [-length, length).
  virtual void gather(const TensorImpl& result, const TensorImpl& x, const TensorImpl& indices) const = 0;
  /// The transpose of gather: adds `values` into `result`, in the order of the indices. The dtype is
  /// floating or complex, and has over 16 bits.
  virtual void scatter_add(const TensorImpl& result, const TensorImpl& values,
                           const TensorImpl& indices) const = 0;
};

}  // namespace reel::detail
