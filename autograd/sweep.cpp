#include "autograd/sweep.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "lib/core/element.hpp"
#include "lib/core/fail.hpp"
#include "lib/core/observer.hpp"
#include "ops/descriptions.hpp"
#include "reel/ops/creation.hpp"
#include "reel/ops/elementwise.hpp"
#include "reel/ops/manipulation.hpp"
#include "reel/ops/reduction.hpp"

namespace reel::detail {
namespace {

/// The transpose of broadcasting.
Tensor sum_to(const Tensor& gradient, const Shape& shape) {
  const int added = gradient.ndim() - static_cast<int>(shape.size());
  Axes axes(std::initializer_list<int>{});
  for (int axis = 0; axis < gradient.ndim(); ++axis) {
    if (axis < added || shape[axis - added] != gradient.shape(axis)) axes.push_back(axis);
  }
  Tensor total = sum(gradient, axes);
  return total.shape() == shape ? total : reshape(std::move(total), shape);
}

}  // namespace

Tensor zeros_for(const Records& records, SlotIndex slot) {
  const DeviceScope device(records.slots[slot].device);
  return zeros(records.shape(slot), records.slots[slot].dtype);
}

Sweep::Sweep(Records& records, SlotIndex result, std::span<const SlotIndex> sources)
    : records_(records), result_(result), marks_(records.slots.size()), gradients_(records.slots.size()) {
  for (const SlotIndex source : sources) {
    if (source != no_slot) marks_[source] = is_source | depends_on_source;
  }
  for (const Record& record : records.list) {
    if (!any_has(records.inputs(record), depends_on_source)) continue;
    for (const Edge& output : records.outputs(record)) {
      if (output.slot != no_slot) marks_[output.slot] |= depends_on_source;
    }
  }
  if (!has(result, depends_on_source)) return;
  marks_[result] |= reached;
  for (const Record& record : std::views::reverse(records.list)) {
    if (!any_has(records.outputs(record), reached)) continue;
    const std::span<const Edge> inputs = records.inputs(record);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (!has(inputs[i].slot, depends_on_source)) continue;
      if (records.may_refuse) require_derivative(record, i);
      marks_[inputs[i].slot] |= reached;
    }
  }
}

void Sweep::require_derivative(const Record& record, std::size_t input) const {
  const Derivative* derivative = record.op->derivative;
  if (derivative == nullptr ||
      (derivative->joint == nullptr &&
       (input >= derivative->partials.size() || derivative->partials[input].formula == nullptr))) {
    fail<GradientError>(record.op->name, "{}",
                        derivative != nullptr && derivative->refusal != nullptr ? derivative->refusal
                                                                                : "it has no derivative");
  }
}

Tensor Sweep::take(SlotIndex slot) {
  Tensor& sum = gradients_[slot];
  if (const DType dtype = records_.slots[slot].dtype; impl(sum).dtype != dtype) sum = sum.to(dtype);
  return has(slot, is_source) ? sum : std::move(sum);
}

void Sweep::give(SlotIndex slot, Tensor&& gradient) {
  if (!records_.has_shape(slot, impl(gradient).shape)) gradient = sum_to(gradient, records_.shape(slot));
  const DType dtype = records_.slots[slot].dtype;
  if (impl(gradient).dtype != dtype) {
    gradient = (is_complex(dtype) ? std::move(gradient) : real(std::move(gradient))).to(dtype);
  }
  Tensor& sum = gradients_[slot];
  if (!sum.defined()) {
    sum = std::move(gradient);
    return;
  }
  // In bfloat16, 256 + 1 is 256.
  if (is_half(impl(sum).dtype)) sum = sum.to(compute_dtype(dtype));
  sum += std::move(gradient);
}

void Sweep::apply_partials(const Record& record, bool fuse) {
  const std::span<const Edge> inputs = records_.inputs(record);
  std::size_t end = inputs.size();
  while (end > 0 && !has(inputs[end - 1].slot, reached)) --end;
  Tensor g = take(records_.outputs(record)[0].slot);
  const Step step(records_, record);
  for (std::size_t i = 0; i < end; ++i) {
    if (!has(inputs[i].slot, reached)) continue;
    const Partial& partial = record.op->derivative->partials[i];
    const Formula formula = fuse && partial.fused != nullptr ? partial.fused : partial.formula;
    // The last formula may write over the gradient.
    give(inputs[i].slot, formula(i + 1 < end ? Tensor(g) : std::exchange(g, {}), step));
  }
}

void Sweep::apply_joint(const Record& record) {
  PooledVector<Tensor> for_results;
  for (const Edge& output : records_.outputs(record)) {
    if (output.slot == no_slot) {
      for_results.emplace_back();
    } else {
      for_results.push_back(has(output.slot, reached) ? take(output.slot) : zeros_for(records_, output.slot));
    }
  }
  const std::span<const Edge> inputs = records_.inputs(record);
  PooledVector<Tensor> for_inputs(inputs.size());
  record.op->derivative->joint(for_inputs, for_results, Step(records_, record));
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (has(inputs[i].slot, reached)) give(inputs[i].slot, std::move(for_inputs[i]));
  }
}

void Sweep::run(Tensor seed, bool release) {
  if (!has(result_, reached)) return;
  gradients_[result_] = std::move(seed);
  const bool fuse = !is_recording();
  for (const Record& record : std::views::reverse(records_.list)) {
    if (any_has(records_.outputs(record), reached) && any_has(records_.inputs(record), reached)) {
      if (record.op->derivative->joint != nullptr) {
        apply_joint(record);
      } else {
        apply_partials(record, fuse);
      }
    }
    if (release) records_.edges.resize(record.first_edge);
  }
}

// Rules pass a gradient on unchanged where they can, so two sources may hold the same tensor.
Tensor Sweep::gradient(SlotIndex source) { return detail::run(op::alias, {}, take(source)); }

}  // namespace reel::detail
