#include "lib/optim/line_search.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

namespace reel::detail {
namespace {

constexpr double sufficient_decrease = 1e-4;
constexpr double sufficient_flattening = 0.9;

/// The minimum within the bounds of the cubic through two points; the middle if it has none.
double cubic_minimum(const Trial& a, const Trial& b, double least, double most) {
  const double mixed = a.slope + b.slope - 3 * (a.loss - b.loss) / (a.step - b.step);
  const double root = std::copysign(std::sqrt(mixed * mixed - a.slope * b.slope), b.step - a.step);
  const double step = b.step - (b.step - a.step) * (b.slope + root - mixed) / (b.slope - a.slope + 2 * root);
  return std::isnan(step) ? std::midpoint(least, most) : std::clamp(step, least, most);
}

/// The next step within a bracket. One near an end gains little, so two such do not come in a row.
double step_between(const Trial& low, const Trial& high, bool& was_near_end) {
  const auto [least, most] = std::minmax(low.step, high.step);
  const double margin = 0.1 * (most - least);
  if (!std::isfinite(high.loss) || !std::isfinite(high.slope)) return std::lerp(low.step, high.step, 0.1);
  const double step = cubic_minimum(low, high, least, most);
  const double inner = std::clamp(step, least + margin, most - margin);
  was_near_end = inner != step && !was_near_end && least < step && step < most;
  return was_near_end ? step : inner;
}

}  // namespace

LineSearchResult strong_wolfe(const Trial& start, double first_step, std::int64_t max_evaluations,
                              FunctionRef<Trial(double step)> evaluate) {
  Trial low = start;
  std::optional<Trial> high;  // once there is one, an acceptable step lies between it and `low`
  bool was_near_end = false;
  double step = first_step;
  for (std::int64_t evaluation = 0; evaluation < max_evaluations; ++evaluation) {
    Trial trial = evaluate(step);
    const bool is_lower = std::isfinite(trial.loss) && std::isfinite(trial.slope) && trial.loss < low.loss &&
                          trial.loss <= start.loss + sufficient_decrease * step * start.slope;
    if (!is_lower) {
      high = std::move(trial);
    } else if (std::abs(trial.slope) <= -sufficient_flattening * start.slope) {
      return {std::move(trial), true};
    } else {
      if (trial.slope * (high ? high->step - low.step : 1) >= 0) high = low;
      if (!high) step = cubic_minimum(low, trial, step + 0.01 * (step - low.step), 10 * step);
      low = std::move(trial);
    }
    if (!high) continue;
    step = step_between(low, *high, was_near_end);
    if (step == low.step || step == high->step) break;
  }
  return {std::move(low), false};
}

}  // namespace reel::detail
