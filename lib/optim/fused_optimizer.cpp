#include "reel/optim/fused_optimizer.hpp"

#include <array>
#include <complex>

#include "ops/fused_update.hpp"
#include "reel/ops/creation.hpp"

namespace reel::detail {

void FusedOptimizer::add_state(const std::string& name, double initial) {
  for (Variable& slot : state_.emplace_back(add_slots(name, initial))) {
    if (is_complex(slot.dtype())) slot.assign(full_like(slot, std::complex(initial, initial)));
  }
}

void FusedOptimizer::update(const Update& update) {
  run(rule(update.learning_rate, update.step), update.index, update.gradient, Tensor());
}

void FusedOptimizer::update_rows(const RowUpdate& update) {
  run(rule(update.learning_rate, update.step), update.index, update.gradient.values, update.gradient.indices);
}

void FusedOptimizer::run(const functor::UpdateRule& chosen, std::size_t index, const Tensor& gradient,
                         const Tensor& rows) {
  std::array<const Variable*, most_updated> updated{&variables()[index]};
  for (std::size_t i = 0; i < state_.size(); ++i) updated[i + 1] = &state_[i][index];
  fused_update(chosen, {updated.data(), state_.size() + 1}, gradient, rows);
}

}  // namespace reel::detail
