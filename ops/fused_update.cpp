#include "ops/fused_update.hpp"

#include <array>
#include <mutex>
#include <utility>
#include <variant>

#include "lib/core/kernels/updates.hpp"
#include "lib/core/op.hpp"
#include "lib/core/variable_cell.hpp"

namespace reel::detail {
namespace {

using functor::UpdateRule;

/// Inputs: the weight, its slots, the gradient, and perhaps its rows. Outputs: the weight and its slots.
void compute_update(Call& call, const Spec& /*first*/) {
  const UpdateKernels& kernels = call.backend().updates();
  const auto& rule = call.attributes.as<UpdateRule>();
  const std::size_t count = call.outputs.size();
  const Tensor gradient = materialize(call.input(count), call.input(0).dtype);
  const Tensor rows = call.inputs.size() > count + 1 ? materialize(call.input(count + 1), int64) : Tensor();
  const bool is_empty = call.input(0).size == 0;

  std::array<const TensorImpl*, most_updated> before{};
  std::array<const TensorImpl*, most_updated> after{};
  for (std::size_t i = 0; i < count; ++i) {
    before[i] = &call.input(i);
    if (call.may_overwrite(i)) continue;
    const TensorImpl& fresh = call.allocate(describe_like_input(call, i), i);
    if (rows.defined() && !is_empty) call.backend().copy(fresh, call.input(i));
  }
  for (std::size_t i = 0; i < count; ++i) {
    if (!call.outputs[i].defined()) call.outputs[i] = call.take_over(i);
    after[i] = &impl(call.outputs[i]);
  }
  if (is_empty) return;
  if (rows.defined()) {
    kernels.sparse(rule, {after.data(), count}, impl(rows), impl(gradient));
  } else {
    kernels.dense(rule, {after.data(), count}, {before.data(), count}, impl(gradient));
  }
}

constexpr Op update_op(const char* name) { return {name, describe_like_input, compute_update}; }

/// In the order of the formulas.
constinit const std::array<Op, std::variant_size_v<decltype(UpdateRule::formula)>> update_ops{
    update_op("adam_update"),   update_op("adamax_update"),  update_op("ftrl_update"),
    update_op("sgd_update"),    update_op("adagrad_update"), update_op("rmsprop_update"),
    update_op("rmsprop_update")};

}  // namespace

void fused_update(const UpdateRule& rule, std::span<const Variable* const> variables, const Tensor& gradient,
                  const Tensor& rows) {
  // A slot has one weight, which is locked first, so no two threads can wait for each other.
  std::array<std::unique_lock<std::mutex>, most_updated> locks;
  std::array<const Tensor*, most_updated + 2> inputs{};
  std::array<Tensor, most_updated> updated;
  const std::size_t count = variables.size();
  for (std::size_t i = 0; i < count; ++i) {
    locks[i] = std::unique_lock(cell(*variables[i]).mutex);
    inputs[i] = &cell(*variables[i]).value;
  }
  inputs[count] = &gradient;
  inputs[count + 1] = &rows;
  Call call{.op = update_ops[rule.formula.index()],
            .inputs = {inputs.data(), count + (rows.defined() ? 2 : 1)},
            .outputs = {updated.data(), count},
            .attributes = Attributes::of(rule),
            .donated = (1U << count) - 1};
  dispatch(call);
  for (std::size_t i = 0; i < count; ++i) cell(*variables[i]).value = std::move(updated[i]);
}

}  // namespace reel::detail
