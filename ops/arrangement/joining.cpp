// Joining tensors, and taking them apart.
#include <utility>

#include "lib/core/fail.hpp"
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

const Shape& first_shape(const char* op, const std::vector<Tensor>& parts) {
  if (parts.empty()) fail<ValueError>(op, "there are no tensors to join");
  return checked(op, parts.front()).shape;
}

}  // namespace

constinit const Op op::concat{"concat", describe_concat, compute_concat};
constinit const Op op::unstack{"unstack", describe_unstack, compute_unstack};

Tensor concat(const std::vector<Tensor>& parts, int axis) {
  const Shape& first = first_shape("concat", parts);
  const std::size_t along = resolve_axis("concat", axis, first);
  const Shape others = splice(first, along, 1, {});
  PooledVector<std::int64_t> attributes{static_cast<std::int64_t>(along)};
  DType dtype = bool_;
  for (const Tensor& part : parts) {
    const Shape& shape = checked("concat", part).shape;
    if (shape.size() != first.size() || splice(shape, along, 1, {}) != others) {
      fail<ShapeError>("concat", "cannot join {} and {} along axis {}: the other axes differ", first, shape,
                       axis);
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

Tensor stack(const std::vector<Tensor>& parts, int axis) {
  const Shape& first = first_shape("stack", parts);
  resolve_axis("stack", axis, first, 1);
  require_ndim("stack", first.size() + 1);
  std::vector<Tensor> expanded;
  expanded.reserve(parts.size());
  for (const Tensor& part : parts) {
    if (checked("stack", part).shape != first) {
      fail<ShapeError>("stack", "cannot stack {} and {}: the shapes must be equal", first, part.shape());
    }
    expanded.push_back(expand_dims(part, axis));
  }
  return concat(expanded, axis);
}

std::vector<Tensor> unstack(const Tensor& x, int axis) {
  const Shape& shape = checked("unstack", x).shape;
  const auto along = static_cast<std::int64_t>(resolve_axis("unstack", axis, shape));
  std::vector<Tensor> parts;
  try {
    parts.resize(static_cast<std::size_t>(shape[along]));
  } catch (const std::exception&) {
    fail<MemoryError>("unstack", "cannot allocate a list of {} tensors", shape[along]);
  }
  if (!parts.empty()) run_into(parts, op::unstack, Attributes::of(along), x);
  return parts;
}

}  // namespace reel
