// Joining tensors, and taking them apart.
#include <algorithm>
#include <span>
#include <utility>

#include "lib/core/fail.hpp"
#include "ops/arrangement/descriptions.hpp"
#include "ops/descriptions.hpp"
#include "ops/operands.hpp"
#include "reel/ops/manipulation.hpp"

namespace reel {

using namespace detail;

namespace {

Spec describe_concat(const Call& call, std::size_t /*output*/) {
  const auto axis = static_cast<std::size_t>(call.attributes.as<std::int64_t>());
  Spec spec{call.input(0).shape, call.input(0).dtype};
  for (std::size_t i = 1; i < call.inputs.size(); ++i) {
    if (__builtin_add_overflow(spec.shape[axis], call.input(i).shape[axis], &spec.shape[axis])) {
      fail<ShapeError>(call.op.name, "the parts have more elements than 64 bits can count");
    }
  }
  count_elements(call.op.name, spec.shape);
  return spec;
}

void compute_concat(Call& call, const Spec& spec) {
  const auto axis = call.attributes.as<std::int64_t>();
  const TensorImpl& result = call.allocate(spec);
  std::int64_t start = 0;
  for (const Tensor* input : call.inputs) {
    const TensorImpl& part = impl(*input);
    if (part.size == 0) continue;
    call.backend().copy(impl(new_view(result, part.shape, result.strides, start * result.strides[axis])),
                        part);
    start += part.shape[axis];
  }
}

Spec describe_unstack(const Call& call, std::size_t /*output*/) {
  return {splice(call.input(0).shape, call.attributes.as<std::int64_t>(), 1, {}), call.input(0).dtype};
}

void compute_unstack(Call& call, const Spec& spec) {
  const auto axis = call.attributes.as<std::int64_t>();
  const TensorImpl& x = call.input(0);
  const Shape strides = splice(x.strides, axis, 1, {});
  std::int64_t position = 0;
  for (Tensor& part : call.outputs) part = new_view(x, spec.shape, strides, position++ * x.strides[axis]);
}

Spec describe_split(const Call& call, std::size_t output) {
  const std::span<const std::int64_t> attributes = call.attributes.as_list<std::int64_t>();
  return {splice(call.input(0).shape, attributes[0], 1, {attributes[output + 1]}), call.input(0).dtype};
}

void compute_split(Call& call, const Spec& /*first*/) {
  const auto axis = call.attributes.as<std::int64_t>();
  const TensorImpl& x = call.input(0);
  std::int64_t start = 0;
  for (std::size_t i = 0; i < call.outputs.size(); ++i) {
    const Shape shape = describe_split(call, i).shape;
    call.outputs[i] = new_view(x, shape, x.strides, start * x.strides[axis]);
    start += shape[axis];
  }
}

std::vector<Tensor> new_list(const char* name, std::int64_t count) {
  try {
    return std::vector<Tensor>(static_cast<std::size_t>(count));
  } catch (const std::exception&) {
    fail<MemoryError>(name, "cannot allocate a list of {} tensors", count);
  }
}

/// `end_of(i, length)` is where part `i` ends, on an axis of that length.
template <class EndOf>
std::vector<Tensor> split_into(const char* name, const Tensor& x, Axis axis, std::int64_t count,
                               const EndOf& end_of) {
  const Shape& shape = checked(name, x).shape;
  const auto along = static_cast<std::int64_t>(resolve_axis(name, axis.value, shape));
  if (count < 1) fail<ValueError>(name, "there must be at least one section, not {}", count);
  std::vector<Tensor> parts = new_list(name, count);
  PooledVector<std::int64_t> attributes{along};
  for (std::int64_t i = 0, start = 0; i < count; ++i, start += attributes.back()) {
    const std::int64_t end = end_of(i, shape[along]);
    if (end < start) fail<ValueError>(name, "the positions must ascend, but {} comes after {}", end, start);
    attributes.push_back(end - start);
  }
  run_into(parts, op::split, Attributes::of_list(attributes.data(), attributes.size()), x);
  return parts;
}

const Shape& first_shape(const char* op, const std::vector<Tensor>& parts) {
  if (parts.empty()) fail<ValueError>(op, "there are no tensors to join");
  return checked(op, parts.front()).shape;
}

}  // namespace

constinit const Op op::concat{"concat", describe_concat, compute_concat};
constinit const Op op::split{"split", describe_split, compute_split};
constinit const Op op::unstack{"unstack", describe_unstack, compute_unstack};

Tensor concat(const std::vector<Tensor>& parts, Axis axis) {
  const Shape& first = first_shape("concat", parts);
  const std::size_t along = resolve_axis("concat", axis.value, first);
  const Shape others = splice(first, along, 1, {});
  PooledVector<std::int64_t> attributes{static_cast<std::int64_t>(along)};
  DType dtype = bool_;
  for (const Tensor& part : parts) {
    const Shape& shape = checked("concat", part).shape;
    if (shape.size() != first.size() || splice(shape, along, 1, {}) != others) {
      fail<ShapeError>("concat", "cannot join {} and {} along axis {}: the other axes differ", first, shape,
                       axis.value);
    }
    attributes.push_back(shape[along]);
    dtype = promote_types(dtype, part.dtype());
  }

  PooledVector<Tensor> promoted;
  PooledVector<const Tensor*> inputs;
  promoted.reserve(parts.size());
  for (const Tensor& part : parts) inputs.push_back(&promoted.emplace_back(converted(part, dtype)));
  Tensor result;
  Call call{.op = op::concat,
            .inputs = inputs,
            .outputs = {&result, 1},
            .attributes = Attributes::of_list(attributes.data(), attributes.size())};
  dispatch(call);
  return result;
}

Tensor stack(const std::vector<Tensor>& parts, Axis axis) {
  const Shape& first = first_shape("stack", parts);
  resolve_axis("stack", axis.value, first, 1);
  require_ndim("stack", first.size() + 1);
  std::vector<Tensor> expanded;
  expanded.reserve(parts.size());
  for (const Tensor& part : parts) {
    if (checked("stack", part).shape != first) {
      fail<ShapeError>("stack", "cannot stack {} and {}: the shapes must be equal", first, part.shape());
    }
    expanded.push_back(expand_dims(part, axis.value));
  }
  return concat(expanded, axis);
}

std::vector<Tensor> unstack(const Tensor& x, Axis axis) {
  const Shape& shape = checked("unstack", x).shape;
  const auto along = static_cast<std::int64_t>(resolve_axis("unstack", axis.value, shape));
  std::vector<Tensor> parts = new_list("unstack", shape[along]);
  if (!parts.empty()) run_into(parts, op::unstack, Attributes::of(along), x);
  return parts;
}

std::vector<Tensor> split(const Tensor& x, Dim sections, Axis axis) {
  return split_into("split", x, axis, sections.value, [&](std::int64_t i, std::int64_t length) {
    if (length % sections.value != 0) {
      fail<ShapeError>("split", "axis {} of {} does not divide into {} equal parts: see array_split",
                       axis.value, x.shape(), sections.value);
    }
    return (i + 1) * (length / sections.value);
  });
}

std::vector<Tensor> split(const Tensor& x, const std::vector<std::int64_t>& positions, Axis axis) {
  return split_into("split", x, axis, std::ssize(positions) + 1, [&](std::int64_t i, std::int64_t length) {
    if (i == std::ssize(positions)) return length;
    return std::clamp<std::int64_t>(positions[i] < 0 ? positions[i] + length : positions[i], 0, length);
  });
}

std::vector<Tensor> split(const Tensor& x, std::initializer_list<Dim> positions, Axis axis) {
  std::vector<std::int64_t> list;
  for (const Dim position : positions) list.push_back(position.value);
  return split(x, list, axis);
}

std::vector<Tensor> array_split(const Tensor& x, Dim sections, Axis axis) {
  return split_into("array_split", x, axis, sections.value, [&](std::int64_t i, std::int64_t length) {
    return (i + 1) * (length / sections.value) + std::min(i + 1, length % sections.value);
  });
}

Tensor detail::narrow(const Tensor& x, std::size_t axis, std::int64_t start, std::int64_t count,
                      std::int64_t step) {
  PooledVector<op::Cut> cuts;
  for (const std::int64_t length : x.shape()) cuts.push_back({op::Cut::Kind::range, 0, 1, length, length});
  cuts[axis] = {op::Cut::Kind::range, count > 0 ? start : 0, step, count, x.shape()[axis]};
  return run(op::slice, Attributes::of_list(cuts.data(), cuts.size()), x);
}

}  // namespace reel
