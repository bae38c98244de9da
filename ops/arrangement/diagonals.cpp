// The diagonals and triangles of matrices.
#include <algorithm>
#include <limits>
#include <utility>

#include "lib/core/element.hpp"
#include "lib/core/fail.hpp"
#include "ops/arrangement/descriptions.hpp"
#include "ops/operands.hpp"
#include "reel/ops/creation.hpp"
#include "reel/ops/elementwise.hpp"
#include "reel/ops/manipulation.hpp"
#include "reel/ops/reduction.hpp"

namespace reel {

using namespace detail;

namespace {

using op::MatrixDiagonal;

MatrixDiagonal diagonal_of(std::int64_t rows, std::int64_t columns, Diagonal offset) {
  return {rows, columns, std::clamp(offset.value, -rows, columns)};
}

MatrixDiagonal diagonal_of(const char* name, const Tensor& x, Diagonal offset) {
  const Shape& shape = checked(name, x).shape;
  if (shape.size() < 2) fail<ShapeError>(name, "expected at least two axes, but the shape is {}", shape);
  return diagonal_of(shape[-2], shape[-1], offset);
}

Shape diagonal_shape(const Shape& matrices, const MatrixDiagonal& which) {
  const auto [rows, columns, offset] = which;
  return splice(matrices, matrices.size() - 2, 2,
                {offset < 0 ? std::min(rows + offset, columns) : std::min(rows, columns - offset)});
}

Tensor diagonal_view(const TensorImpl& x, const MatrixDiagonal& which) {
  return new_view(x, diagonal_shape(x.shape, which),
                  splice(x.strides, x.ndim() - 2, 2, {x.strides[-2] + x.strides[-1]}),
                  which.offset * (which.offset < 0 ? -x.strides[-2] : x.strides[-1]));
}

void write_diagonal(const Call& call, const TensorImpl& matrices, const TensorImpl& values) {
  const Tensor view = diagonal_view(matrices, call.attributes.as<MatrixDiagonal>());
  if (view.size() != 0) call.backend().copy(impl(view), values);
}

Spec describe_diagonal(const Call& call, std::size_t /*output*/) {
  return {diagonal_shape(call.input(0).shape, call.attributes.as<MatrixDiagonal>()), call.input(0).dtype};
}

void compute_diagonal(Call& call, const Spec& /*first*/) {
  call.outputs[0] = diagonal_view(call.input(0), call.attributes.as<MatrixDiagonal>());
}

/// A number stands for a whole diagonal.
Spec describe_embedding(const Call& call, std::size_t /*output*/) {
  const TensorImpl& values = call.input(0);
  const auto& which = call.attributes.as<MatrixDiagonal>();
  const Shape batch = subshape(values.shape, 0, std::max<std::size_t>(values.ndim(), 1) - 1);
  require_ndim(call.op.name, batch.size() + 2);
  Spec spec{join_shapes(batch, {which.rows, which.columns}), values.dtype};
  count_elements(call.op.name, spec.shape);
  return spec;
}

void compute_embedding(Call& call, const Spec& spec) {
  const TensorImpl& result = call.allocate(spec);
  fill_with_zeros(result);
  write_diagonal(call, result, call.input(0));
}

constinit const Op eye_op{"eye", describe_embedding, compute_embedding};

Spec describe_replacement(const Call& call, std::size_t output) {
  const Shape needed = describe_diagonal(call, output).shape;
  if (!broadcasts_to(call.input(1).shape, needed)) {
    fail<ShapeError>(call.op.name, "the values {} do not broadcast to {}, the diagonal of {}",
                     call.input(1).shape, needed, call.input(0).shape);
  }
  return describe_like_input(call, output);
}

void compute_replacement(Call& call, const Spec& spec) {
  const TensorImpl& x = call.input(0);
  // The values may be the very handle that is donated.
  if (x.contiguous && call.may_overwrite(0) && &x != &call.input(1)) {
    write_diagonal(call, x, call.input(1));
    call.outputs[0] = call.take_over(0);
    return;
  }
  const TensorImpl& result = call.allocate(spec);
  if (result.size != 0) call.backend().copy(result, x);
  write_diagonal(call, result, call.input(1));
}

Spec describe_triangle(const Call& call, std::size_t /*output*/) {
  const auto& which = call.attributes.as<MatrixDiagonal>();
  return {{which.rows, which.columns}, bool_};
}

/// True from one diagonal up. Each row is the one above moved right by one, so all are views of one line.
void compute_triangle(Call& call, const Spec& spec) {
  const auto [rows, columns, offset] = call.attributes.as<MatrixDiagonal>();
  const Tensor line = new_tensor({rows + columns + 1}, bool_, call.device);
  fill_with_zeros(impl(line));
  call.backend().copy(impl(new_view(impl(line), {columns + 1 - offset}, {1}, rows + offset)),
                      impl(new_number(call.op.name, true, bool_)));
  call.outputs[0] = new_view(impl(line), spec.shape, {-1, 1}, rows);
}

constinit const Op triangle_op{"triangle", describe_triangle, compute_triangle};

Tensor upper_triangle(const Tensor& x, const MatrixDiagonal& which) {
  if (x.size() == 0) return zeros_like(x, bool_);
  return run_on(x.device(), triangle_op, Attributes::of(which));
}

Tensor take_diagonal(const char* name, const Tensor& x, Diagonal offset, Axis rows, Axis columns) {
  const MatrixDiagonal last_two = diagonal_of(name, x, offset);
  if (rows.value == -2 && columns.value == -1) return run(op::diagonal, Attributes::of(last_two), x);
  const Axes both{static_cast<int>(resolve_axis(name, rows.value, x.shape())),
                  static_cast<int>(resolve_axis(name, columns.value, x.shape()))};
  resolve_axes(name, both, x.shape());
  return take_diagonal(name, moveaxis(x, both, {-2, -1}), offset, -2, -1);
}

Tensor embed(const char* name, const Tensor& values, Diagonal offset) {
  const Shape& shape = checked(name, values).shape;
  if (shape.empty()) fail<ShapeError>(name, "expected at least one axis, but the shape is []");
  const std::int64_t room = std::numeric_limits<std::int64_t>::max() - shape[-1];
  if (offset.value > room || offset.value < -room)
    fail<ShapeError>(name, "the offset {} makes a matrix longer than 64 bits can count", offset.value);
  const std::int64_t side = shape[-1] + std::abs(offset.value);
  return run(op::diag_embed, Attributes::of(diagonal_of(side, side, offset)), values);
}

/// Floating values are rounded to fit; a higher kind than that of `x` is refused.
void require_kind_fits(DType given, DType dtype) {
  if (promote_with_number(dtype, given) != dtype) {
    fail<DTypeError>("set_diagonal", "{} values do not fit a {} tensor: convert one of them", given, dtype);
  }
}

}  // namespace

constinit const Op op::diagonal{"diagonal", describe_diagonal, compute_diagonal};
constinit const Op op::diag_embed{"diag_embed", describe_embedding, compute_embedding};
constinit const Op op::set_diagonal{"set_diagonal", describe_replacement, compute_replacement};

Tensor eye(Dim size, std::optional<DType> dtype) { return eye(size, size, 0, dtype); }
Tensor eye(Dim rows, Dim columns, std::optional<DType> dtype) { return eye(rows, columns, 0, dtype); }

Tensor eye(Dim rows, Dim columns, Diagonal offset, std::optional<DType> dtype) {
  count_elements("eye", {rows, columns});
  return run_on(default_device(), eye_op, Attributes::of(diagonal_of(rows.value, columns.value, offset)),
                new_number("eye", 1, dtype.value_or(default_dtype())));
}

Tensor tril(Tensor x, Diagonal offset) {
  MatrixDiagonal above = diagonal_of("tril", x, offset);
  above.offset = std::min(above.offset, above.columns - 1) + 1;
  Tensor dropped = upper_triangle(x, above);
  return where(std::move(dropped), false, std::move(x));
}

Tensor triu(Tensor x, Diagonal offset) {
  Tensor kept = upper_triangle(x, diagonal_of("triu", x, offset));
  return where(std::move(kept), std::move(x), false);
}

Tensor diagonal(const Tensor& x, Diagonal offset, Axis rows, Axis columns) {
  return take_diagonal("diagonal", x, offset, rows, columns);
}

Tensor trace(const Tensor& x, Diagonal offset, Axis rows, Axis columns) {
  return sum(take_diagonal("trace", x, offset, rows, columns), -1);
}

Tensor set_diagonal(Tensor&& x, const Tensor& values, Diagonal offset) {
  const MatrixDiagonal which = diagonal_of("set_diagonal", x, offset);
  require_kind_fits(checked("set_diagonal", values).dtype, x.dtype());
  return run(op::set_diagonal, Attributes::of(which), std::move(x), values);
}

Tensor set_diagonal(Tensor&& x, Scalar value, Diagonal offset) {
  const DType dtype = checked("set_diagonal", x).dtype;
  if (is_inexact(value.dtype())) require_kind_fits(value.dtype(), dtype);
  return set_diagonal(std::move(x), new_number("set_diagonal", value, dtype), offset);
}

Tensor set_diagonal(const Tensor& x, const Tensor& values, Diagonal offset) {
  return set_diagonal(Tensor(x), values, offset);
}

Tensor set_diagonal(const Tensor& x, Scalar value, Diagonal offset) {
  return set_diagonal(Tensor(x), value, offset);
}

Tensor diag_embed(const Tensor& values, Diagonal offset) { return embed("diag_embed", values, offset); }

Tensor diag(const Tensor& x, Diagonal offset) {
  const Shape& shape = checked("diag", x).shape;
  if (shape.size() == 1) return embed("diag", x, offset);
  if (shape.size() != 2) {
    fail<ShapeError>(
        "diag",
        "expected a vector or a matrix, but the shape is {}: for batches, see diagonal and diag_embed",
        shape);
  }
  return diagonal(x, offset);
}

}  // namespace reel
