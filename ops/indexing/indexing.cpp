// NumPy's indexing, and take().
#include <algorithm>
#include <span>
#include <utility>

#include "lib/core/element.hpp"
#include "lib/core/fail.hpp"
#include "lib/core/kernels/indexing.hpp"
#include "ops/descriptions.hpp"
#include "ops/operands.hpp"
#include "reel/ops/elementwise.hpp"
#include "reel/ops/manipulation.hpp"

namespace reel {

using namespace detail;

namespace {

using op::Cut;

Shape shape_after(std::span<const Cut> cuts) {
  Shape shape;
  for (const Cut& cut : cuts) {
    if (cut.kind == Cut::Kind::drop) continue;
    require_ndim("index", shape.size() + 1);
    shape.push_back(cut.count);
  }
  return shape;
}

Tensor cut_view(const TensorImpl& x, std::span<const Cut> cuts) {
  Shape strides;
  std::int64_t offset = 0;
  std::size_t axis = 0;
  for (const Cut& cut : cuts) {
    const std::int64_t stride = cut.kind == Cut::Kind::insert ? 0 : x.strides[axis++];
    offset += cut.start * stride;
    if (cut.kind != Cut::Kind::drop) strides.push_back(cut.step * stride);
  }
  return new_view(x, shape_after(cuts), strides, offset);
}

Spec describe_slice(const Call& call, std::size_t /*output*/) {
  return {shape_after(call.attributes.as_list<Cut>()), call.input(0).dtype};
}

void compute_slice(Call& call, const Spec& /*first*/) {
  call.outputs[0] = cut_view(call.input(0), call.attributes.as_list<Cut>());
}

Spec describe_unslice(const Call& call, std::size_t /*output*/) {
  Spec spec{{}, call.input(0).dtype};
  for (const Cut& cut : call.attributes.as_list<Cut>()) {
    if (cut.kind != Cut::Kind::insert) spec.shape.push_back(cut.length);
  }
  return spec;
}

void compute_unslice(Call& call, const Spec& spec) {
  const TensorImpl& result = call.allocate(spec);
  fill_with_zeros(result);
  if (call.input(0).size == 0) return;
  call.backend().copy(impl(cut_view(result, call.attributes.as_list<Cut>())), call.input(0));
}

Spec describe_take(const Call& call, std::size_t /*output*/) {
  const TensorImpl& x = call.input(0);
  const TensorImpl& indices = call.input(1);
  require_integers(call.op.name, "indices", indices);
  require_ndim(call.op.name, x.ndim() - 1 + indices.ndim());
  Spec spec{splice(x.shape, call.attributes.as<op::TakenAxis>().axis, 1, indices.shape), x.dtype};
  count_elements(call.op.name, spec.shape);
  return spec;
}

/// Costs more per index than a gather, but spares the copy of a large strided tensor.
void take_by_copies(const Call& call, const TensorImpl& result, const TensorImpl& indices, std::size_t axis) {
  const TensorImpl& x = call.input(0);
  const Shape part = splice(x.shape, axis, 1, {1});
  const Shape result_strides = contiguous_strides(splice(x.shape, axis, 1, {indices.size}));
  for (std::int64_t i = 0; i < indices.size; ++i) {
    const std::int64_t index = indices.as<std::int64_t>()[i];
    call.backend().copy(
        impl(new_view(result, part, result_strides, i * result_strides[axis])),
        impl(new_view(x, part, x.strides, (index < 0 ? index + x.shape[axis] : index) * x.strides[axis])));
  }
}

void compute_take(Call& call, const Spec& spec) {
  const auto [axis, length] = call.attributes.as<op::TakenAxis>();
  const Tensor indices = checked_indices(call.op.name, call.input(1), axis, length);
  const TensorImpl& result = call.allocate(spec);
  if (result.size == 0) return;
  if (!call.input(0).contiguous && result.size + 100 * indices.size() < call.input(0).size / 2) {
    take_by_copies(call, result, impl(indices), axis);
    return;
  }
  const Tensor table = materialize(call.input(0), spec.dtype);
  call.backend().indexing().gather(result, impl(new_reshaped(impl(table), around_axis(table.shape(), axis))),
                                   impl(indices));
}

Spec describe_scatter_add(const Call& call, std::size_t /*output*/) {
  const auto [axis, length] = call.attributes.as<op::TakenAxis>();
  return {splice(call.input(0).shape, axis, call.input(1).ndim(), {length}), call.input(0).dtype};
}

void compute_scatter_add(Call& call, const Spec& spec) {
  const auto [axis, length] = call.attributes.as<op::TakenAxis>();
  const Tensor indices = checked_indices(call.op.name, call.input(1), axis, length);
  const DType dtype = compute_dtype(spec.dtype);
  const Tensor total = new_tensor(spec.shape, dtype, call.device);
  fill_with_zeros(impl(total));
  if (call.input(0).size != 0) {
    call.backend().indexing().scatter_add(impl(new_reshaped(impl(total), around_axis(spec.shape, axis))),
                                          impl(materialize(call.input(0), dtype)), impl(indices));
  }
  call.outputs[0] = materialize(impl(total), spec.dtype);
}

Cut whole_axis(std::int64_t length) { return {Cut::Kind::range, 0, 1, length, length}; }

Cut one_position(std::int64_t position, std::size_t axis, const Shape& shape) {
  const std::int64_t length = shape[axis];
  if (position < -length || position >= length) {
    fail<IndexError>("index", "index {} is out of range for axis {} of {}", position, axis, shape);
  }
  return {Cut::Kind::drop, position < 0 ? position + length : position, 1, 1, length};
}

/// As in Python, ends past the axis are clamped.
Cut range_of(const Slice& slice, std::int64_t length) {
  if (slice.step == 0) fail<IndexError>("index", "the step of a slice is 0");
  const std::int64_t step =
      std::clamp(slice.step, -std::max<std::int64_t>(length, 1), std::max<std::int64_t>(length, 1));
  const std::int64_t lowest = step > 0 ? 0 : -1;
  const std::int64_t highest = lowest + length;
  const auto resolve = [&](std::optional<std::int64_t> end, std::int64_t open) {
    return end ? std::clamp(*end < 0 ? *end + length : *end, lowest, highest) : open;
  };
  const std::int64_t start = resolve(slice.start, step > 0 ? lowest : highest);
  const std::int64_t stop = resolve(slice.stop, step > 0 ? highest : lowest);
  const std::int64_t count = step > 0 ? divide_up(stop - start, step) : divide_up(start - stop, -step);
  return {Cut::Kind::range, count > 0 ? start : 0, step, std::max<std::int64_t>(count, 0), length};
}

/// An integer tensor among the indices, checked, and the axis that it meets once the cuts are made.
struct ArrayIndex {
  Tensor positions;
  int axis;
};

struct IndexPlan {
  PooledVector<Cut> cuts;
  PooledVector<ArrayIndex> arrays;
};

std::size_t axes_under_ellipsis(std::span<const Index> indices, const Shape& shape) {
  const auto count = [&](Index::Kind kind) {
    return static_cast<std::size_t>(std::ranges::count(indices, kind, &Index::kind));
  };
  if (count(Index::Kind::ellipsis) > 1) fail<IndexError>("index", "there is more than one ellipsis");
  const std::size_t named = indices.size() - count(Index::Kind::ellipsis) - count(Index::Kind::newaxis);
  if (named > shape.size()) fail<IndexError>("index", "{} indices are too many for {}", named, shape);
  return shape.size() - named;
}

Tensor checked_positions(const Tensor& positions, std::size_t axis, const Shape& shape) {
  require_integers("index", "indices", checked("index", positions));
  return checked_indices("index", impl(contiguous(converted(positions, int64))),
                         static_cast<std::int64_t>(axis), shape[axis]);
}

IndexPlan plan_indexing(std::span<const Index> indices, const Shape& shape) {
  const std::size_t unnamed = axes_under_ellipsis(indices, shape);
  IndexPlan plan;
  std::size_t axis = 0;
  int dropped = 0;
  for (const Index& index : indices) {
    switch (index.kind) {
      case Index::Kind::integer:
        plan.cuts.push_back(one_position(index.position, axis++, shape));
        ++dropped;
        break;
      case Index::Kind::range: plan.cuts.push_back(range_of(index.range, shape[axis++])); break;
      case Index::Kind::newaxis: plan.cuts.push_back({Cut::Kind::insert, 0, 1, 1, 1}); break;
      case Index::Kind::ellipsis:
        for (std::size_t i = 0; i < unnamed; ++i) plan.cuts.push_back(whole_axis(shape[axis++]));
        break;
      case Index::Kind::array:
        plan.arrays.push_back(
            {checked_positions(*index.array, axis, shape), static_cast<int>(plan.cuts.size()) - dropped});
        plan.cuts.push_back(whole_axis(shape[axis++]));
    }
  }
  while (axis < shape.size()) plan.cuts.push_back(whole_axis(shape[axis++]));
  return plan;
}

/// NumPy puts the arrays' axes where the arrays stood if they, and any integers, all stand together.
bool arrays_stand_together(std::span<const Index> indices) {
  const auto picks = [](const Index& index) {
    return index.kind == Index::Kind::array || index.kind == Index::Kind::integer;
  };
  const auto after_first_run = std::find_if_not(std::ranges::find_if(indices, picks), indices.end(), picks);
  return std::none_of(after_first_run, indices.end(), picks);
}

/// Merges the indexed axes into one at `destination`, and takes from that.
Tensor take_jointly(Tensor x, std::span<const ArrayIndex> arrays, int destination) {
  Tensor flat;
  int next = destination;
  for (const auto& [positions, axis] : arrays) {
    const std::int64_t length = x.shape(axis);
    Tensor forward = where(positions < 0, positions + length, positions);
    if (flat.defined()) broadcast_shapes("index", flat.shape(), positions.shape());
    flat = flat.defined() ? std::move(flat) * length + std::move(forward) : std::move(forward);
    x = moveaxis(std::move(x), axis, next++);
  }
  return take(flatten(std::move(x), destination, next - 1), flat, destination);
}

}  // namespace

constinit const Op op::slice{"index", describe_slice, compute_slice};
constinit const Op op::unslice{"index_gradient", describe_unslice, compute_unslice};
constinit const Op op::take{"take", describe_take, compute_take};
constinit const Op op::scatter_add{"take_gradient", describe_scatter_add, compute_scatter_add};

Tensor take(const Tensor& x, const Tensor& indices, int axis) {
  const Shape& shape = checked("take", x).shape;
  const std::size_t along = resolve_axis("take", axis, shape);
  return run(op::take, Attributes::of(op::TakenAxis{static_cast<std::int64_t>(along), shape[along]}), x,
             indices);
}

Tensor Tensor::indexed(std::initializer_list<Index> indices) const {
  const IndexPlan plan = plan_indexing(indices, checked("index", *this).shape);
  Tensor view = run(op::slice, Attributes::of_list(plan.cuts.data(), plan.cuts.size()), *this);
  if (plan.arrays.empty()) return view;
  const auto& [positions, axis] = plan.arrays.front();
  const int destination = arrays_stand_together(indices) ? axis : 0;
  if (plan.arrays.size() == 1 && destination == axis) return take(view, positions, axis);
  return take_jointly(std::move(view), plan.arrays, destination);
}

}  // namespace reel
