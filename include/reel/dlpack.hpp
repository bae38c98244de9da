// Opt-in: sharing tensors with other libraries through DLPack.
#pragma once

#include <dlpack/dlpack.h>

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "reel/error.hpp"
#include "reel/interop.hpp"

namespace reel {

namespace detail {

inline DLDataType dlpack_type(DType dtype) {
  constexpr int boolean = 6;  // kDLBool, which headers before 0.8 lack
  int code = dtype == uint8 ? kDLUInt : kDLInt;
  if (dtype == bool_) code = boolean;
  if (is_floating(dtype)) code = dtype == bfloat16 ? kDLBfloat : kDLFloat;
  if (is_complex(dtype)) code = kDLComplex;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * itemsize(dtype)), 1};
}

inline DType dtype_from_dlpack(const std::string& name, DLDataType type) {
  for (int number = 0; type.lanes == 1 && number <= static_cast<int>(complex128); ++number) {
    const auto dtype = static_cast<DType>(number);
    if (dlpack_type(dtype).code == type.code && dlpack_type(dtype).bits == type.bits) return dtype;
  }
  throw DTypeError(name + ": there is no dtype for DLPack's type code " + std::to_string(type.code) +
                   " with " + std::to_string(type.bits) + " bits and " + std::to_string(type.lanes) +
                   " lanes");
}

template <class Managed>
Managed* export_dlpack(const char* name, const Tensor& x) {
  struct Exported {
    Managed managed;
    Tensor tensor;
    Shape shape, strides;
  };
  const void* first = first_element(name, x);
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the device is set below
  auto* exported = new Exported{{}, x, x.shape(), x.strides()};
  DLTensor& described = exported->managed.dl_tensor;
  described.data = x.size() == 0 ? nullptr : const_cast<void*>(first);
  described.device = {kDLCPU, 0};
  described.ndim = x.ndim();
  described.dtype = dlpack_type(x.dtype());
  described.shape = exported->shape.begin();
  described.strides = exported->strides.begin();
  exported->managed.manager_ctx = exported;
  exported->managed.deleter = [](Managed* self) { delete static_cast<Exported*>(self->manager_ctx); };
  return &exported->managed;
}

inline const DLTensor& dlpack_content(const std::string& /*name*/, const DLManagedTensor& managed) {
  return managed.dl_tensor;
}

#ifdef DLPACK_MAJOR_VERSION
inline const DLTensor& dlpack_content(const std::string& name, const DLManagedTensorVersioned& managed) {
  if (managed.version.major == DLPACK_MAJOR_VERSION) return managed.dl_tensor;
  throw ValueError(name + ": the tensor has DLPack's major version " + std::to_string(managed.version.major) +
                   ", not " + std::to_string(DLPACK_MAJOR_VERSION));
}
#endif

template <class Managed>
Tensor import_dlpack(const std::string& name, Managed* managed, bool copy) {
  if (managed == nullptr) throw ValueError(name + ": the pointer is null");
  std::shared_ptr<Managed> owner(managed, [](Managed* self) {
    if (self->deleter != nullptr) self->deleter(self);
  });
  const DLTensor& described = dlpack_content(name, *managed);
  if (described.device.device_type != kDLCPU && described.device.device_type != kDLCUDAHost) {
    throw DeviceError(name + ": DLPack's device type " +
                      std::to_string(static_cast<int>(described.device.device_type)) + " is not the CPU");
  }
  const DType dtype = dtype_from_dlpack(name, described.dtype);
  if (described.ndim < 0 || described.ndim > max_ndim)
    throw ShapeError(name + ": a tensor cannot have " + std::to_string(described.ndim) + " axes");
  if (described.ndim > 0 && described.shape == nullptr) throw ValueError(name + ": the shape is null");
  Shape shape;
  Shape strides;
  for (int axis = 0; axis < described.ndim; ++axis) {
    shape.push_back(described.shape[axis]);
    if (described.strides != nullptr) strides.push_back(described.strides[axis]);
  }
  const void* first =
      described.data == nullptr ? nullptr : static_cast<const char*>(described.data) + described.byte_offset;
  if (copy) return copy_memory(name.c_str(), first, dtype, shape, strides);
  return borrow_memory(name.c_str(), first, dtype, shape,
                       {strides, [held = std::move(owner)]() mutable { held.reset(); }});
}

}  // namespace detail

/// Shares the elements of `x`, which stay alive and unchanged until the consumer calls the deleter. The
/// consumer must not write to them.
[[nodiscard]] inline DLManagedTensor* to_dlpack(const Tensor& x) {
  return detail::export_dlpack<DLManagedTensor>("to_dlpack", x);
}

/// As borrow_pointer(): no copy, and the producer leaves the elements unchanged. The deleter is called
/// exactly once: when no tensor needs them, or else before this throws.
inline Tensor borrow_dlpack(DLManagedTensor* managed) {
  return detail::import_dlpack("borrow_dlpack", managed, false);
}

/// A copy. The deleter is called before this returns or throws.
inline Tensor from_dlpack(DLManagedTensor* managed) {
  return detail::import_dlpack("from_dlpack", managed, true);
}

#ifdef DLPACK_MAJOR_VERSION
/// As to_dlpack(), and marked read-only.
[[nodiscard]] inline DLManagedTensorVersioned* to_dlpack_versioned(const Tensor& x) {
  auto* managed = detail::export_dlpack<DLManagedTensorVersioned>("to_dlpack_versioned", x);
  managed->version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
  managed->flags = DLPACK_FLAG_BITMASK_READ_ONLY;
  return managed;
}

inline Tensor borrow_dlpack(DLManagedTensorVersioned* managed) {
  return detail::import_dlpack("borrow_dlpack", managed, false);
}

inline Tensor from_dlpack(DLManagedTensorVersioned* managed) {
  return detail::import_dlpack("from_dlpack", managed, true);
}
#endif

}  // namespace reel
