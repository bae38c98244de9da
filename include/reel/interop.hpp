// Tensors from the user's own memory and functions, and reading elements in a plain loop. All on the CPU.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <type_traits>
#include <utility>

#include "reel/api.hpp"
#include "reel/scalar.hpp"
#include "reel/tensor.hpp"

namespace reel {

struct BorrowOptions {
  /// The step along each axis, in elements, perhaps negative or 0. Row-major unless told.
  Shape strides = {};
  /// Called exactly once, on any thread: when no tensor needs the memory, or else before borrowing throws.
  /// It must not throw.
  std::function<void()> deleter = {};
};

/// A copy of the elements, of which `data` is the first. `strides` are as in BorrowOptions. Throws ValueError
/// if `data` is misaligned, or null although there are elements.
REEL_API Tensor copy_from_pointer(const void* data, DType dtype, const Shape& shape,
                                  const Shape& strides = {});
template <class T>
Tensor copy_from_pointer(const T* data, const Shape& shape, const Shape& strides = {}) {
  return copy_from_pointer(static_cast<const void*>(data), dtype_of<T>(), shape, strides);
}

/// The same without a copy. The memory is never written, and the caller keeps it alive and unchanged for as
/// long as the tensor, a view of it, or a variable or tape that holds one of those exists.
REEL_API Tensor borrow_pointer(const void* data, DType dtype, const Shape& shape, BorrowOptions options = {});
template <class T>
Tensor borrow_pointer(const T* data, const Shape& shape, BorrowOptions options = {}) {
  return borrow_pointer(static_cast<const void*>(data), dtype_of<T>(), shape, std::move(options));
}

namespace detail {
/// A number that is too wide to be raw storage for bytes or 16-bit floats.
template <class T>
using IfWideNumber =
    std::enable_if_t<(sizeof(std::conditional_t<std::is_arithmetic<T>::value, T, char>) > 2)>;
}  // namespace detail

/// A DType says what the bytes are, and converts nothing: leave it out, and call to() on the result.
template <class T, class = detail::IfWideNumber<T>>
Tensor copy_from_pointer(const T* data, DType dtype, const Shape& shape, const Shape& strides = {}) = delete;
template <class T, class = detail::IfWideNumber<T>>
Tensor borrow_pointer(const T* data, DType dtype, const Shape& shape, BorrowOptions options = {}) = delete;

namespace detail {

// `name` is the function that the user called.
REEL_API Tensor borrow_memory(const char* name, const void* data, DType dtype, const Shape& shape,
                              BorrowOptions options);
/// Each byte of a bool_ that is not 0 becomes 1.
REEL_API Tensor copy_memory(const char* name, const void* data, DType dtype, const Shape& shape,
                            const Shape& strides);
/// Throws unless `x` is on the CPU, and has the dtype and number of axes that are given.
REEL_API const void* first_element(const char* name, const Tensor& x, std::optional<DType> dtype = {},
                                   std::optional<int> ndim = {});
[[noreturn]] REEL_API void throw_outside(std::int64_t index, std::size_t axis, std::int64_t length);

struct Unwritten {
  Tensor tensor;
  void* elements;
};
/// A contiguous tensor for the caller to fill. Throws unless the shape has `ndim` axes.
REEL_API Unwritten new_unwritten(const char* name, const Shape& shape, DType dtype, std::size_t ndim);

/// As in from_vector(), wide unsigned integers become int64.
template <class T>
using ElementFor = std::conditional_t<std::is_unsigned<T>::value && (sizeof(T) > 1), std::int64_t, T>;

template <class T>
ElementFor<T> to_element(T value) {
  if constexpr (std::is_same<ElementFor<T>, T>::value) {
    return value;
  } else {
    return Scalar(value).integer();
  }
}

template <std::size_t ndim, class T, class F, class... I>
void generate_into(T*& next, const std::int64_t* lengths, F& f, I... index) {
  if constexpr (sizeof...(I) == ndim) {
    *next++ = detail::to_element(f(index...));
  } else {
    for (std::int64_t i = 0, length = lengths[sizeof...(I)]; i < length; ++i)
      detail::generate_into<ndim>(next, lengths, f, index..., i);
  }
}

/// Adds indices to `I` until `f` takes them.
template <class F, class... I>
Tensor generate_with(const Shape& shape, F& f) {
  if constexpr (std::is_invocable<F&, I&...>::value) {
    using T = ElementFor<std::decay_t<std::invoke_result_t<F&, I&...>>>;
    Unwritten result = new_unwritten("generate", shape, dtype_of<T>(), sizeof...(I));
    T* next = static_cast<T*>(result.elements);
    if (result.tensor.size() != 0) detail::generate_into<sizeof...(I)>(next, shape.begin(), f);
    return std::move(result.tensor);
  } else if constexpr (sizeof...(I) < max_ndim) {
    return detail::generate_with<F, I..., std::int64_t>(shape, f);
  } else {
    static_assert(sizeof(F*) == 0, "generate needs a function that takes one integer for each axis");
    return {};
  }
}

}  // namespace detail

/// Element (i, j, ...) is `f(i, j, ...)`, called in row-major order on this thread with one int64_t for each
/// axis. The dtype is that of its result, as in from_vector().
template <class F>
Tensor generate(const Shape& shape, F&& f) {
  return detail::generate_with(shape, f);
}

/// Reads the elements of a tensor with `N` axes and any strides, which it keeps alive.
template <class T, int N>
class Accessor {
 public:
  /// Throws DTypeError or ShapeError unless `x` has the element type `T` and `N` axes.
  explicit Accessor(Tensor x)
      : tensor_(std::move(x)),
        first_(static_cast<const T*>(detail::first_element("accessor", tensor_, dtype_of<T>(), N))) {
    for (std::size_t axis = 0; axis != strides_.size(); ++axis) {
      lengths_[axis] = tensor_.shape()[axis];
      strides_[axis] = tensor_.strides()[axis];
    }
  }
  // There is no move, which would leave one that points to elements that it does not hold.
  Accessor(const Accessor&) = default;
  Accessor& operator=(const Accessor&) = default;
  ~Accessor() = default;

  /// Unchecked: each index must be from 0 to below the axis's length.
  template <class... I, class = std::void_t<detail::IfInteger<I>...>>
  T operator()(I... index) const {
    static_assert(sizeof...(I) == N, "an accessor takes one index for each axis");
    std::int64_t offset = 0;
    [[maybe_unused]] std::size_t axis = 0;
    ((offset += static_cast<std::int64_t>(index) * strides_[axis++]), ...);
    return first_[offset];
  }

  /// Throws IndexError for an index out of range. A negative one counts from the end.
  template <class... I, class = std::void_t<detail::IfInteger<I>...>>
  T at(I... index) const {
    static_assert(sizeof...(I) == N, "an accessor takes one index for each axis");
    std::int64_t offset = 0;
    [[maybe_unused]] std::size_t axis = 0;
    ((offset += checked_offset(detail::saturate(index), axis++)), ...);
    return first_[offset];
  }

  /// The length of an axis; a negative axis counts from the last.
  std::int64_t shape(int axis) const {
    return axis >= 0 && axis < N ? lengths_[static_cast<std::size_t>(axis)] : tensor_.shape(axis);
  }

 private:
  std::int64_t checked_offset(std::int64_t index, std::size_t axis) const {
    const std::int64_t length = lengths_[axis];
    if (index < -length || index >= length) detail::throw_outside(index, axis, length);
    return (index < 0 ? index + length : index) * strides_[axis];
  }

  Tensor tensor_;
  const T* first_;
  std::array<std::int64_t, N> lengths_{}, strides_{};
};

/// `accessor<float, 2>(x)(i, j)`. Make it once, outside the loop.
template <class T, int N>
Accessor<T, N> accessor(Tensor x) {
  return Accessor<T, N>(std::move(x));
}

}  // namespace reel
