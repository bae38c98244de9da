// Sums of products over any axes. The result has the operands' promoted dtype, as that of matmul() does.
#pragma once

#include <string_view>
#include <type_traits>
#include <vector>

#include "reel/api.hpp"
#include "reel/axis.hpp"
#include "reel/shape.hpp"
#include "reel/tensor.hpp"

namespace reel {

/// NumPy's einsum: `einsum("...ij,...jk->...ik", a, b)`. Operands are multiplied in pairs, in an order chosen
/// to need few multiplications. Nothing is conjugated.
REEL_API Tensor einsum(std::string_view subscripts, const std::vector<Tensor>& operands);
template <class... T, class = std::enable_if_t<(std::is_convertible<const T&, Tensor>::value && ...)>>
Tensor einsum(std::string_view subscripts, const Tensor& first, const T&... others) {
  return einsum(subscripts, std::vector<Tensor>{first, others...});
}

/// Sums over the last `count` axes of `a` and the first of `b`. The result has the other axes of `a`, then of
/// `b`.
REEL_API Tensor tensordot(const Tensor& a, const Tensor& b, Dim count = 2);
/// The same over pairs of listed axes.
REEL_API Tensor tensordot(const Tensor& a, const Tensor& b, const Axes& a_axes, const Axes& b_axes);

/// The sum of `conj(a) * b` along an axis of each; the other axes broadcast.
REEL_API Tensor vecdot(const Tensor& a, const Tensor& b, Axis axis = -1);
/// vecdot() of the flattened tensors.
REEL_API Tensor vdot(const Tensor& a, const Tensor& b);
/// matmul(), or the plain product if either has no axes. Throws where NumPy's dot differs from its matmul: if
/// `a` has over one axis and `b` over two.
REEL_API Tensor dot(const Tensor& a, const Tensor& b);
/// tensordot() over the last axis of each, or the plain product if either has no axes.
REEL_API Tensor inner(const Tensor& a, const Tensor& b);
/// The matrix [a.size(), b.size()] of every element of `a` times every element of `b`.
REEL_API Tensor outer(const Tensor& a, const Tensor& b);
/// The Kronecker product: blocks of `b`, each scaled by an element of `a`. Axes match from the last.
REEL_API Tensor kron(const Tensor& a, const Tensor& b);

}  // namespace reel
