#include "ops/linalg/arguments.hpp"

#include <algorithm>
#include <limits>

#include "lib/core/element.hpp"
#include "lib/core/fail.hpp"
#include "ops/linalg/matrices.hpp"
#include "ops/operands.hpp"
#include "reel/ops/creation.hpp"
#include "reel/ops/elementwise.hpp"
#include "reel/ops/reduction.hpp"

namespace reel::linalg {

using namespace detail;

Precision::Precision(const char* op, std::initializer_list<const Tensor*> tensors)
    : dtype_(common_dtype(op, tensors)) {
  if (!is_inexact(dtype_)) dtype_ = default_dtype();
}

Tensor Precision::working(const Tensor& x) const { return converted(x, compute_dtype(dtype_)); }

Tensor Precision::result(Tensor x) const { return is_half(dtype_) ? converted(std::move(x), dtype_) : x; }

void require_matrices(const char* op, const Tensor& a) {
  const Shape& shape = checked(op, a).shape;
  if (shape.size() < 2) fail<ShapeError>(op, "{} is not a matrix: that needs at least two axes", shape);
  if (std::max(shape[-2], shape[-1]) > std::numeric_limits<std::int32_t>::max()) {
    fail<ShapeError>(op, "the matrices of {} are too large: their lengths must fit 32 bits", shape);
  }
}

void require_square(const char* op, const Tensor& a) {
  require_matrices(op, a);
  if (a.shape(-2) != a.shape(-1)) fail<ShapeError>(op, "the matrices of {} are not square", a.shape());
}

void require_right_side(const char* op, const Tensor& a, const Tensor& b, bool left) {
  const Shape& shape = checked(op, b).shape;
  if (shape.empty()) fail<ShapeError>(op, "cannot solve {} for [], which has no axes", a.shape());
  if (shape.size() > 1) require_matrices(op, b);
  const std::int64_t length = shape[left && shape.size() > 1 ? -2 : -1];
  if (length != a.shape(-2)) {
    fail<ShapeError>(op, "cannot solve {} for {}: the numbers of {}, {} and {}, differ", a.shape(), shape,
                     left ? "rows" : "columns", a.shape(-2), length);
  }
  for (int axis = -3; axis >= -std::min(a.ndim(), b.ndim()); --axis) {
    if (a.shape(axis) != shape[axis] && a.shape(axis) != 1 && shape[axis] != 1) {
      fail<ShapeError>(op, "cannot solve {} for {}: the batch sizes {} and {} differ", a.shape(), shape,
                       a.shape(axis), shape[axis]);
    }
  }
}

void refuse_flagged(const char* op, const Tensor& flags, const char* problem) {
  if (!any(flags)) return;
  fail<LinalgError>(op, "{} {}", name_entry(flags.shape(), argmax(flags).item<std::int64_t>()), problem);
}

double epsilon_of(DType dtype) {
  return real_dtype(dtype) == float32 ? std::numeric_limits<float>::epsilon()
                                      : std::numeric_limits<double>::epsilon();
}

double least_normal_of(DType dtype) {
  return real_dtype(dtype) == float32 ? std::numeric_limits<float>::min()
                                      : std::numeric_limits<double>::min();
}

Tensor adjoint(Tensor a) { return matrix_transpose(conj(std::move(a))); }

Tensor identity(std::int64_t size, DType dtype, const Tensor& like) {
  const DeviceScope device(like.device());
  return eye(size, dtype);
}

Tensor identity_for(const Tensor& a) { return identity(a.shape(-2), a.dtype(), a); }

Tensor as_row(Tensor vectors) { return expand_dims(std::move(vectors), -2); }
Tensor as_column(Tensor vectors) { return expand_dims(std::move(vectors), -1); }
Tensor per_matrix(Tensor numbers) { return expand_dims(std::move(numbers), {-2, -1}); }

Tensor corner(const Tensor& a, std::int64_t rows, std::int64_t columns) {
  return a.shape(-2) == rows && a.shape(-1) == columns ? a : a(ellipsis, Slice(0, rows), Slice(0, columns));
}

Spec describe_given(const Call& call, std::size_t output) {
  return describe_like_input(call, call.op.variant + output);
}

void compute_given(Call& call, const Spec& /*first*/) {
  for (std::size_t i = 0; i < call.outputs.size(); ++i) {
    call.outputs[i] = new_alias(call.input(call.op.variant + i));
  }
}

}  // namespace reel::linalg
