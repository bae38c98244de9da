// Ops that change only the shape and strides.
#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "lib/core/fail.hpp"
#include "ops/arrangement/descriptions.hpp"
#include "ops/descriptions.hpp"
#include "reel/ops/manipulation.hpp"

namespace reel {

using namespace detail;

namespace {

Spec describe_reshape(const Call& call, std::size_t /*output*/) {
  const TensorImpl& x = call.input(0);
  const Shape asked = call.attributes.as_shape();
  Spec spec{asked, x.dtype};
  std::int64_t* unknown = std::ranges::find(spec.shape, -1);
  if (unknown != spec.shape.end()) *unknown = 1;
  if (std::ranges::any_of(spec.shape, [](std::int64_t length) { return length < 0; })) {
    fail<ShapeError>(call.op.name, "cannot reshape {} to {}: the only negative length allowed is one -1",
                     x.shape, asked);
  }
  const std::int64_t known = count_elements(call.op.name, spec.shape);
  if (unknown == spec.shape.end()) {
    if (known != x.size) {
      fail<ShapeError>(call.op.name, "cannot reshape {} to {}: they have {} and {} elements", x.shape, asked,
                       x.size, known);
    }
  } else if (known == 0 || x.size % known != 0) {
    fail<ShapeError>(call.op.name, "cannot reshape {} to {}: no one length in place of -1 gives {} elements",
                     x.shape, asked, x.size);
  } else {
    *unknown = x.size / known;
  }
  return spec;
}

/// Strides that show `x` in `shape`, if there are any: each new axis must lie within one run of old axes
/// that follow each other in memory.
std::optional<Shape> reshaped_strides(const TensorImpl& x, const Shape& shape) {
  Shape strides = contiguous_strides(shape);
  if (x.contiguous) return strides;
  std::size_t old_axes_left = x.ndim();
  std::int64_t run_left = 1;
  std::int64_t step = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    while (run_left % shape[axis] != 0) {
      if (old_axes_left == 0) return std::nullopt;
      const std::size_t old = --old_axes_left;
      if (x.shape[old] == 1) continue;
      if (run_left == 1) step = x.strides[old];
      if (x.strides[old] != step * run_left) return std::nullopt;
      run_left *= x.shape[old];
    }
    strides[axis] = step;
    step *= shape[axis];
    run_left /= shape[axis];
  }
  return strides;
}

void compute_reshape(Call& call, const Spec& spec) {
  const TensorImpl& x = call.input(0);
  if (const std::optional<Shape> strides = reshaped_strides(x, spec.shape)) {
    call.outputs[0] = new_view(x, spec.shape, *strides);
  } else {
    call.outputs[0] = new_reshaped(impl(materialize(x, x.dtype)), spec.shape);
  }
}

Shape permuted(const Shape& values, const Call& call) {
  Shape result;
  for (const std::int64_t axis : call.attributes.as_list<std::int64_t>()) result.push_back(values[axis]);
  return result;
}

Spec describe_transpose(const Call& call, std::size_t /*output*/) {
  return {permuted(call.input(0).shape, call), call.input(0).dtype};
}

void compute_transpose(Call& call, const Spec& spec) {
  call.outputs[0] = new_view(call.input(0), spec.shape, permuted(call.input(0).strides, call));
}

Spec describe_broadcast(const Call& call, std::size_t /*output*/) {
  Spec spec{call.attributes.as_shape(), call.input(0).dtype};
  count_elements(call.op.name, spec.shape);
  if (!broadcasts_to(call.input(0).shape, spec.shape)) {
    fail<ShapeError>(call.op.name,
                     "cannot broadcast {} to {}: counting from the last, each length must be equal or 1",
                     call.input(0).shape, spec.shape);
  }
  return spec;
}

void compute_broadcast(Call& call, const Spec& spec) {
  call.outputs[0] = new_view(call.input(0), spec.shape, broadcast_strides(call.input(0), spec.shape));
}

void compute_contiguous(Call& call, const Spec& spec) {
  call.outputs[0] = with_new_id(materialize(call.input(0), spec.dtype));
}

void compute_flip(Call& call, const Spec& spec) {
  const TensorImpl& x = call.input(0);
  Shape strides = x.strides;
  std::int64_t offset = 0;
  for (std::size_t axis = 0; axis < x.ndim(); ++axis) {
    if (!has_axis(call.attributes.as<AxisMask>(), axis) || x.shape[axis] < 2) continue;
    offset += (x.shape[axis] - 1) * strides[axis];
    strides[axis] = -strides[axis];
  }
  call.outputs[0] = new_view(x, spec.shape, strides, offset);
}

/// The axes in the order given, counted from the first.
Shape listed_axes(const char* name, const Axes& axes, const Shape& shape) {
  if (axes.is_all()) fail<ValueError>(name, "the axes must be listed");
  resolve_axes(name, axes, shape);
  Shape listed;
  for (const std::int64_t axis : axes) listed.push_back(axis < 0 ? axis + std::ssize(shape) : axis);
  return listed;
}

Shape listed_order(const char* name, const Axes& order, const Shape& shape) {
  if (order.size() != shape.size()) {
    fail<ShapeError>(name, "the order must list all {} axes of {}, but lists {}", shape.size(), shape,
                     order.size());
  }
  return shape.empty() ? shape : listed_axes(name, order, shape);
}

Shape common_shape(const char* name, const std::vector<Shape>& shapes) {
  Shape common;
  for (const Shape& shape : shapes) {
    count_elements(name, shape);
    common = broadcast_shapes(name, common, shape);
  }
  count_elements(name, common);
  return common;
}

Tensor permute(Tensor&& x, const Shape& order) {
  return run(op::transpose, Attributes::of_shape(order), std::move(x));
}

}  // namespace

constinit const Op op::alias{"alias", describe_like_input, compute_alias};
constinit const Op op::contiguous{"contiguous", describe_like_input, compute_contiguous};
constinit const Op op::reshape{"reshape", describe_reshape, compute_reshape};
constinit const Op op::transpose{"transpose", describe_transpose, compute_transpose};
constinit const Op op::flip{"flip", describe_like_input, compute_flip};
constinit const Op op::broadcast_to{"broadcast_to", describe_broadcast, compute_broadcast};

Tensor reshape(Tensor x, const Shape& shape) {
  return run(op::reshape, Attributes::of_shape(shape), std::move(x));
}

Tensor flatten(Tensor x, Axis first, Axis last) {
  const Shape& given = checked("flatten", x).shape;
  const Shape shape = given.empty() ? Shape{1} : given;
  const std::size_t begin = resolve_axis("flatten", first.value, shape);
  const std::size_t end = resolve_axis("flatten", last.value, shape) + 1;
  if (begin >= end)
    fail<ShapeError>("flatten", "axis {} of {} comes after axis {}", first.value, shape, last.value);
  Shape merged = subshape(shape, 0, begin);
  merged.push_back(subshape(shape, begin, end).elements());
  return reshape(std::move(x), join_shapes(std::move(merged), subshape(shape, end, shape.size())));
}

Tensor transpose(Tensor x, const Axes& order) {
  const Shape& shape = checked("transpose", x).shape;
  if (!order.is_all()) return permute(std::move(x), listed_order("transpose", order, shape));
  Shape reversed;
  for (auto axis = std::ssize(shape); axis-- > 0;) reversed.push_back(axis);
  return permute(std::move(x), reversed);
}

Tensor permute_dims(Tensor x, const Axes& order) {
  const Shape axes = listed_order("permute_dims", order, checked("permute_dims", x).shape);
  return permute(std::move(x), axes);
}

Tensor swapaxes(Tensor x, Axis first, Axis second) {
  const Shape& shape = checked("swapaxes", x).shape;
  Shape order = shape;
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[resolve_axis("swapaxes", first.value, shape)],
            order[resolve_axis("swapaxes", second.value, shape)]);
  return permute(std::move(x), order);
}

Tensor matrix_transpose(Tensor x) {
  const Shape& shape = checked("matrix_transpose", x).shape;
  if (shape.size() < 2)
    fail<ShapeError>("matrix_transpose", "expected at least two axes, but the shape is {}", shape);
  return swapaxes(std::move(x), -1, -2);
}

Tensor moveaxis(Tensor x, const Axes& source, const Axes& destination) {
  const Shape& shape = checked("moveaxis", x).shape;
  const Shape from = listed_axes("moveaxis", source, shape);
  const Shape to = listed_axes("moveaxis", destination, shape);
  if (from.size() != to.size()) {
    fail<ShapeError>("moveaxis", "cannot move the axes {} to {}: each needs one destination", from, to);
  }
  Shape order;
  for (std::int64_t axis = 0, staying = 0; axis < std::ssize(shape); ++axis) {
    while (std::ranges::find(from, staying) != from.end()) ++staying;
    const std::int64_t* moved = std::ranges::find(to, axis);
    order.push_back(moved != to.end() ? from[moved - to.begin()] : staying++);
  }
  return permute(std::move(x), order);
}

Tensor flip(Tensor x, const Axes& axes) {
  const AxisMask mask = resolve_axes("flip", axes, checked("flip", x).shape);
  return run(op::flip, Attributes::of(mask), std::move(x));
}

Tensor expand_dims(Tensor x, const Axes& axes) {
  const Shape& shape = checked("expand_dims", x).shape;
  if (axes.is_all()) fail<ValueError>("expand_dims", "the axes must be listed");
  require_ndim("expand_dims", shape.size() + axes.size());
  AxisMask added = 0;
  for (const std::int64_t listed : axes) {
    const std::size_t axis = resolve_axis("expand_dims", listed, shape, axes.size());
    if (has_axis(added, axis)) fail<ShapeError>("expand_dims", "axis {} is listed twice", axis);
    added |= AxisMask{1} << axis;
  }
  Shape expanded;
  for (std::size_t axis = 0, old = 0; axis < shape.size() + axes.size(); ++axis) {
    expanded.push_back(has_axis(added, axis) ? 1 : shape[old++]);
  }
  return reshape(std::move(x), expanded);
}

Tensor squeeze(Tensor x, const Axes& axes) {
  const Shape& shape = checked("squeeze", x).shape;
  const AxisMask mask = resolve_axes("squeeze", axes, shape);
  Shape squeezed;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (has_axis(mask, axis) && shape[axis] == 1) continue;
    if (has_axis(mask, axis) && !axes.is_all())
      fail<ShapeError>("squeeze", "axis {} of {} does not have length 1", axis, shape);
    squeezed.push_back(shape[axis]);
  }
  return reshape(std::move(x), squeezed);
}

Tensor broadcast_to(Tensor x, const Shape& shape) {
  return run(op::broadcast_to, Attributes::of_shape(shape), std::move(x));
}

Shape broadcast_shapes(const std::vector<Shape>& shapes) { return common_shape("broadcast_shapes", shapes); }

std::vector<Tensor> broadcast_arrays(const std::vector<Tensor>& tensors) {
  std::vector<Shape> shapes;
  shapes.reserve(tensors.size());
  for (const Tensor& x : tensors) shapes.push_back(checked("broadcast_arrays", x).shape);
  const Shape common = common_shape("broadcast_arrays", shapes);
  std::vector<Tensor> views = tensors;
  for (Tensor& x : views) x = broadcast_to(std::move(x), common);
  return views;
}

Tensor astype(const Tensor& x, DType dtype) {
  const DType given = checked("astype", x).dtype;
  if (is_complex(given) && !is_complex(dtype) && dtype != bool_) {
    fail<DTypeError>("astype", "converting {} to {} would drop the imaginary part", given, dtype);
  }
  return x.to(dtype);
}

Tensor contiguous(Tensor x) { return run(op::contiguous, {}, std::move(x)); }

}  // namespace reel
