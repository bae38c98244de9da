// Finding a step that meets the strong Wolfe conditions (Nocedal and Wright, algorithms 3.5 and 3.6).
#pragma once

#include <cstdint>

#include "lib/core/function_ref.hpp"
#include "reel/tensor.hpp"

namespace reel::detail {

/// A point on the line.
struct Trial {
  double step, loss, slope;
  Tensor point, gradient;
};

struct LineSearchResult {
  /// If the search failed, the lowest point with enough of a decrease, which may be the start.
  Trial best;
  bool succeeded;
};

/// `start` has a step of 0 and a negative slope. A point whose loss or slope is not finite counts as too far.
LineSearchResult strong_wolfe(const Trial& start, double first_step, std::int64_t max_evaluations,
                              FunctionRef<Trial(double step)> evaluate);

}  // namespace reel::detail
