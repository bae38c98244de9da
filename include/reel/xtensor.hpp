// Opt-in: tensors from xtensor's expressions, and as them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

// The headers moved into folders with xtensor 0.26.
#if __has_include(<xtensor/containers/xadapt.hpp>)
#include <xtensor/containers/xadapt.hpp>
#include <xtensor/core/xnoalias.hpp>
#include <xtensor/views/xstrided_view.hpp>
#else
#include <xtensor/xadapt.hpp>
#include <xtensor/xnoalias.hpp>
#include <xtensor/xstrided_view.hpp>
#endif

#include "reel/interop.hpp"

namespace reel {

/// Evaluates any expression straight into a new tensor. The dtype is as in from_vector().
template <class E>
Tensor from_xtensor(const xt::xexpression<E>& expression) {
  using Value = std::decay_t<typename E::value_type>;
  using T = detail::ElementFor<Value>;
  const E& source = expression.derived_cast();
  Shape shape;
  for (const auto length : source.shape()) shape.push_back(Dim(length).value);
  detail::Unwritten result = detail::new_unwritten("from_xtensor", shape, dtype_of<T>(), shape.size());
  const auto size = static_cast<std::size_t>(result.tensor.size());
  if (size == 0) return std::move(result.tensor);
  T* elements = static_cast<T*>(result.elements);
  if constexpr (std::is_same<T, Value>::value) {
    xt::dynamic_shape<std::size_t> lengths;
    for (const std::int64_t length : shape) lengths.push_back(static_cast<std::size_t>(length));
    auto target =
        xt::adapt<xt::layout_type::row_major>(std::move(elements), size, xt::no_ownership(), lengths);
    xt::noalias(target) = source;
  } else {
    auto value = source.template cbegin<xt::layout_type::row_major>();
    for (std::size_t i = 0; i < size; ++i, ++value) elements[i] = detail::to_element<Value>(*value);
  }
  return std::move(result.tensor);
}

/// A read-only expression over the elements of `x`, whatever its strides, which keeps them alive. Throws
/// DTypeError unless `T` is their type.
template <class T>
auto as_xtensor(const Tensor& x) {
  const T* first = static_cast<const T*>(detail::first_element("as_xtensor", x, dtype_of<T>()));
  xt::dynamic_shape<std::size_t> shape;
  xt::dynamic_shape<std::ptrdiff_t> strides;
  std::ptrdiff_t before = 0;
  std::ptrdiff_t after = 0;
  for (int axis = 0; axis < x.ndim(); ++axis) {
    const std::int64_t length = x.shape(axis);
    // xtensor broadcasts by the stride 0.
    const std::ptrdiff_t stride = length == 1 || x.size() == 0 ? 0 : x.strides()[axis];
    shape.push_back(static_cast<std::size_t>(length));
    strides.push_back(stride);
    (stride < 0 ? before : after) += (length - 1) * (stride < 0 ? -stride : stride);
  }
  const xt::dynamic_shape<std::size_t> span{x.size() == 0 ? 0 : static_cast<std::size_t>(before + after + 1)};
  return xt::strided_view(xt::adapt_smart_ptr(first - before, span, std::make_shared<Tensor>(x)),
                          std::move(shape), std::move(strides), static_cast<std::size_t>(before),
                          x.is_contiguous() ? xt::layout_type::row_major : xt::layout_type::dynamic);
}

}  // namespace reel
