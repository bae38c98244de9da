// Internal: the base of the optimizers whose update is one kernel.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "reel/api.hpp"
#include "reel/optim/optimizer.hpp"

namespace reel::functor {
struct UpdateRule;
}  // namespace reel::functor

namespace reel::detail {

class REEL_API FusedOptimizer : public optim::Optimizer {
 protected:
  using Optimizer::Optimizer;

  /// The rule's next slot. Both parts of a complex one start at `initial`.
  void add_state(const std::string& name, double initial = 0);
  std::size_t state_count() const { return state_.size(); }

 private:
  virtual functor::UpdateRule rule(double rate, std::int64_t step) const = 0;

  void update(const Update& update) final;
  void update_rows(const RowUpdate& update) final;
  void run(const functor::UpdateRule& chosen, std::size_t index, const Tensor& gradient, const Tensor& rows);

  std::vector<std::vector<Variable>> state_;
};

}  // namespace reel::detail
