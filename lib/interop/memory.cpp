// Tensors over, and from, the user's memory.
#include <cstdint>
#include <limits>
#include <memory>
#include <utility>

#include "lib/core/backend.hpp"
#include "lib/core/element.hpp"
#include "lib/core/fail.hpp"
#include "reel/interop.hpp"

namespace reel {
namespace detail {
namespace {

/// Calls the user's deleter as it goes.
class Loan {
 public:
  explicit Loan(std::function<void()> deleter) noexcept : deleter_(std::move(deleter)) {}
  Loan(Loan&& other) noexcept : deleter_(std::exchange(other.deleter_, nullptr)) {}
  Loan& operator=(Loan&&) = delete;
  ~Loan() {
    if (deleter_) deleter_();
  }

 private:
  std::function<void()> deleter_;
};

/// The strides with which to view the memory, once all has been checked.
Shape checked_layout(const char* name, const void* data, DType dtype, const Shape& shape,
                     const Shape& given) {
  if (dtype > complex128) fail<DTypeError>(name, "{} is not a dtype", static_cast<int>(dtype));
  const std::int64_t count = count_elements(name, shape);
  if (!given.empty() && given.size() != shape.size())
    fail<ShapeError>(name, "the shape {} needs one stride for each axis, not {}", shape, given);
  Shape strides = contiguous_strides(shape);
  if (count == 0) return strides;
  if (data == nullptr) fail<ValueError>(name, "the pointer is null, but the shape {} has elements", shape);
  const std::size_t alignment = itemsize(real_dtype(dtype));
  if (reinterpret_cast<std::uintptr_t>(data) % alignment != 0)
    fail<ValueError>(name, "a pointer to {} must be aligned to {} bytes", dtype, alignment);

  __int128_t span = 1;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    // Other libraries put anything at all in the stride of an axis of length 1.
    if (!given.empty() && shape[axis] != 1) strides[axis] = given[axis];
    const __int128_t reach = __int128_t{shape[axis] - 1} * strides[axis];
    span += reach < 0 ? -reach : reach;
    if (span > std::numeric_limits<std::int64_t>::max() / itemsize(dtype))
      fail<ShapeError>(name, "the shape {} with strides {} spans more memory than there can be", shape,
                       strides);
  }
  return strides;
}

}  // namespace

Tensor borrow_memory(const char* name, const void* data, DType dtype, const Shape& shape,
                     BorrowOptions options) {
  Loan loan(std::move(options.deleter));
  const Shape strides = checked_layout(name, data, dtype, shape, options.strides);
  // Even without elements, the rest of the library expects an address.
  alignas(host_alignment) static constexpr char nowhere = 0;
  return new_borrowed(shape, strides, dtype, shape.elements() == 0 ? &nowhere : data,
                      std::make_shared<Loan>(std::move(loan)));
}

Tensor copy_memory(const char* name, const void* data, DType dtype, const Shape& shape,
                   const Shape& strides) {
  const Shape layout = checked_layout(name, data, dtype, shape, strides);
  Tensor result = new_unwritten(name, shape, dtype, shape.size()).tensor;
  if (result.size() != 0)
    cpu_backend().copy(impl(result),
                       impl(new_borrowed(shape, layout, dtype == bool_ ? uint8 : dtype, data, {})));
  return result;
}

const void* first_element(const char* name, const Tensor& x, std::optional<DType> dtype,
                          std::optional<int> ndim) {
  const TensorImpl& header = checked(name, x);
  if (header.device != Device::cpu())
    fail<DeviceError>(name, "the tensor is on {}, not on the CPU", header.device);
  if (dtype && header.dtype != *dtype)
    fail<DTypeError>(name, "the tensor is {}, not {}", header.dtype, *dtype);
  if (ndim && x.ndim() != *ndim)
    fail<ShapeError>(name, "expected {} axes, but the shape is {}", *ndim, header.shape);
  return header.data;
}

void throw_outside(std::int64_t index, std::size_t axis, std::int64_t length) {
  fail<IndexError>("Accessor::at", "index {} is out of range for axis {}, of length {}", index, axis, length);
}

Unwritten new_unwritten(const char* name, const Shape& shape, DType dtype, std::size_t ndim) {
  if (shape.size() != ndim)
    fail<ShapeError>(name, "the function takes {} indices, but the shape is {}", ndim, shape);
  count_elements(name, shape);
  try {
    const Tensor tensor = new_tensor(shape, dtype, Device::cpu());
    return {tensor, impl(tensor).data};
  } catch (const MemoryError& error) {
    fail<MemoryError>(name, "{}, for a {} tensor of shape {}", error.what(), dtype, shape);
  }
}

}  // namespace detail

Tensor copy_from_pointer(const void* data, DType dtype, const Shape& shape, const Shape& strides) {
  return detail::copy_memory("copy_from_pointer", data, dtype, shape, strides);
}

Tensor borrow_pointer(const void* data, DType dtype, const Shape& shape, BorrowOptions options) {
  return detail::borrow_memory("borrow_pointer", data, dtype, shape, std::move(options));
}

}  // namespace reel
