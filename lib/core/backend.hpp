// What a device supplies: memory, and one entry per family of kernels. Ops have checked the arguments and
// allocated the results, which are never empty. Inputs may have any strides unless a comment says otherwise.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "lib/core/axes.hpp"
#include "lib/core/tensor_impl.hpp"

namespace reel::detail {

class IndexingKernels;
class SamplingKernels;
class SequenceKernels;
class UpdateKernels;

/// Enumerated in ops/functors/catalog.hpp, beside the functors.
enum class MapKind : std::uint8_t;

enum class ReduceKind : std::uint8_t { sum, prod, min, max, argmin, argmax };

/// A sliding window. Fewer than three spatial axes take the last entries.
struct Window {
  using PerAxis = std::array<std::int64_t, 3>;
  PerAxis size{1, 1, 1}, stride{1, 1, 1}, padding{0, 0, 0}, dilation{1, 1, 1};
  std::int64_t groups = 1;
};

/// Which of a convolution's three tensors is computed from the other two.
enum class ConvolutionPass : std::uint8_t { output, input_gradient, weight_gradient };

enum class PoolKind : std::uint8_t {
  max,     // also writes each winner's position within its window
  select,  // reads the element at the given position of each window
  spread,  // the transpose of select
  average,
  average_spread  // the transpose of average
};

constexpr bool spreads(PoolKind kind) { return kind == PoolKind::spread || kind == PoolKind::average_spread; }

enum class RowKind : std::uint8_t {
  softmax,
  log_softmax,
  cross_entropy,          // operands: logits, labels; one result per row
  cross_entropy_gradient  // operands: logits, labels, one factor per row
};

using Operands = std::span<const TensorImpl* const>;

class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  virtual void* allocate(std::size_t bytes) = 0;
  virtual void free(void* block, std::size_t bytes) noexcept = 0;

  /// Converts and broadcasts `from` into `to`, which may have gaps.
  virtual void copy(const TensorImpl& to, const TensorImpl& from) = 0;

  /// `result` is dense, and may be one of the operands, which broadcast to it. Never throws.
  virtual void map(MapKind kind, const TensorImpl& result, Operands operands) = 0;

  /// `result` is contiguous. `x` is not empty. The positions of extremes take one axis.
  virtual void reduce(ReduceKind kind, const TensorImpl& result, const TensorImpl& x, AxisMask axes) = 0;

  /// Contiguous `result` [..., m, n] = `a` [..., m, k] times `b` [..., k, n], whose leading axes broadcast to
  /// the result's, plus the optional `bias` [n]. k is not 0.
  virtual void gemm(const TensorImpl& result, const TensorImpl& a, const TensorImpl& b,
                    const TensorImpl* bias) = 0;

  /// The image that is computed is channels-last; a weight gradient is contiguous. None is empty.
  virtual void convolve(ConvolutionPass pass, const Window& window, const TensorImpl& input,
                        const TensorImpl& weight, const TensorImpl& output, const TensorImpl* bias) = 0;

  /// `result` and `positions` are channels-last. Positions have the pooled shape and the compute dtype.
  virtual void pool(PoolKind kind, const Window& window, const TensorImpl& result, const TensorImpl& x,
                    const TensorImpl* positions) = 0;

  // The larger families have their own headers, in kernels/.
  virtual const IndexingKernels& indexing() = 0;
  virtual const SequenceKernels& sequences() = 0;
  virtual const SamplingKernels& sampling() = 0;
  virtual const UpdateKernels& updates() = 0;

  /// Along the last axis of contiguous float32 or float64 tensors. `result` may be the first operand.
  virtual void normalize_rows(RowKind kind, const TensorImpl& result, Operands operands) = 0;
};

/// Throws DeviceError if the device cannot be used.
void require_device(const char* op, Device device);
Backend& cpu_backend();

inline Backend& backend(Device device) {
  if (device != Device::cpu()) require_device("backend", device);
  return cpu_backend();
}

/// A contiguous copy in `dtype`, or the tensor itself if it is one. For kernels: no observer sees it.
Tensor materialize(const TensorImpl& tensor, DType dtype);
/// The same, with the given dense strides.
Tensor materialize(const TensorImpl& tensor, DType dtype, const Shape& strides);
/// Sets every element to zero. For kernels too.
void fill_with_zeros(const TensorImpl& tensor);

}  // namespace reel::detail
