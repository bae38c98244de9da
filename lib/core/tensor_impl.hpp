// What a Tensor points to, and the ways to make one.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "lib/core/thread_state.hpp"
#include "reel/tensor.hpp"

namespace reel::detail {

/// The header. Once another thread can see it, only `references` is ever written.
struct alignas(host_alignment) TensorImpl {
  enum class Storage : std::uint8_t {
    embedded,   // follows the header, in its allocation
    allocated,  // from the device's allocator
    view,       // belongs to `base`
    adopted,    // kept alive by `owner`
    borrowed    // the same, but never written; only views of it are handed out
  };

  std::atomic<std::int32_t> references{1};
  DType dtype = float32;
  Device device;
  Storage storage = Storage::embedded;
  /// Row-major without gaps.
  bool contiguous = true;
  /// Without gaps or overlap, in some order of the axes.
  bool dense = true;
  /// A C++ number as an operand: it takes the dtype and device of the tensor it meets.
  bool is_number = false;
  std::uint64_t id = 0;
  void* data = nullptr;
  std::int64_t size = 0;
  /// Counted. Never a view itself.
  TensorImpl* base = nullptr;
  std::shared_ptr<void> owner;
  Shape shape;
  Shape strides;

  template <class T>
  T* as() const {
    return static_cast<T*>(data);
  }
  std::size_t ndim() const { return shape.size(); }
  std::size_t bytes() const { return static_cast<std::size_t>(size) * itemsize(dtype); }
  const TensorImpl& root() const { return base != nullptr ? *base : *this; }
};

struct TensorAccess {
  static TensorImpl* get(const Tensor& tensor) { return tensor.impl_; }
  static Tensor wrap(TensorImpl* counted) {
    Tensor tensor;
    tensor.impl_ = counted;
    return tensor;
  }
};

/// The header of a tensor that is known to be defined.
inline TensorImpl& impl(const Tensor& tensor) { return *TensorAccess::get(tensor); }

[[noreturn]] void throw_undefined(const char* op);

/// The header of an op's argument.
inline TensorImpl& checked(const char* op, const Tensor& tensor) {
  if (!tensor.defined()) throw_undefined(op);
  return impl(tensor);
}

// Those that make a tensor leave its elements unset, and expect a shape that count_elements() accepts.

Tensor new_tensor(const Shape& shape, DType dtype, Device device);
/// `strides` must be dense.
Tensor new_tensor(const Shape& shape, const Shape& strides, DType dtype, Device device);
/// With the shape and strides of the dense `model`.
Tensor new_tensor_like(const TensorImpl& model, DType dtype);
/// Contiguous host memory at `data`, which nothing else refers to.
Tensor new_adopted(const Shape& shape, DType dtype, void* data, std::shared_ptr<void> owner);
/// A user's host memory, which no op writes or reuses. `data` is the first element; `owner` may be empty.
Tensor new_borrowed(const Shape& shape, const Shape& strides, DType dtype, const void* data,
                    std::shared_ptr<void> owner);
/// `offset` is in elements, from the first of `source`.
Tensor new_view(const TensorImpl& source, const Shape& shape, const Shape& strides, std::int64_t offset = 0);
/// The elements of the contiguous `source` in another shape.
Tensor new_reshaped(const TensorImpl& source, const Shape& shape);
/// The same elements under a new identity.
Tensor new_alias(const TensorImpl& source);
/// As new_alias(), but keeps the header if nothing else holds it.
Tensor with_new_id(Tensor tensor);

Shape contiguous_strides(const Shape& shape);
/// Axis 1 varies fastest, then the axes after it from last to first, then axis 0.
Shape channels_last_strides(const Shape& shape);
/// The strides that show the tensor in a shape that it broadcasts to.
Shape broadcast_strides(const TensorImpl& tensor, const Shape& shape);
/// Whether the tensor has these strides along every axis where they matter.
bool has_strides(const TensorImpl& tensor, const Shape& strides);

/// Whether the holder of the one handle may overwrite the elements. A small view of a large buffer is
/// not reused, as the result would keep the whole buffer alive.
inline bool is_exclusive(const TensorImpl& tensor) {
  if (tensor.references.load(std::memory_order_acquire) != 1 || !tensor.dense) return false;
  return tensor.base == nullptr ||
         (tensor.base->references.load(std::memory_order_acquire) == 1 &&
          tensor.size >= tensor.base->size / 2 && tensor.base->storage != TensorImpl::Storage::borrowed);
}

}  // namespace reel::detail
