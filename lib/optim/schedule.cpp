#include "reel/optim/schedule.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

#include "lib/core/fail.hpp"
#include "lib/optim/checks.hpp"

namespace reel::optim {

using namespace detail;

namespace {

void require_decay(const char* op, double initial, Dim steps, double last = 0) {
  require_count(op, "the number of steps", steps.value);
  require_not_negative(op, "the initial rate", initial);
  require_not_negative(op, "the last rate", last);
}

double ratio(std::int64_t step, std::int64_t steps) {
  return static_cast<double>(step) / static_cast<double>(steps);
}

double along_cosine(double from, double to, double done) {
  return std::lerp(to, from, (1 + std::cos(std::numbers::pi * std::clamp(done, 0.0, 1.0))) / 2);
}

Schedule along_power(const char* op, double initial, Dim steps, PolynomialDecayOptions options) {
  require_decay(op, initial, steps, options.last);
  require_positive(op, "the power", options.power);
  return [=](std::int64_t step) {
    const double left = 1 - std::clamp(ratio(step, steps.value), 0.0, 1.0);
    return std::lerp(options.last, initial, std::pow(left, options.power));
  };
}

}  // namespace

double Schedule::operator()(std::int64_t step) const {
  if (constant_) return *constant_;
  if (!function_) fail<ValueError>("Schedule", "the function is empty");
  return function_(step);
}

Schedule step_decay(double initial, Dim steps, double factor) {
  constexpr const char* op = "step_decay";
  require_decay(op, initial, steps);
  require_positive(op, "the factor", factor);
  return [=](std::int64_t step) { return initial * std::pow(factor, step / steps.value); };
}

Schedule exponential_decay(double initial, Dim steps, double factor) {
  constexpr const char* op = "exponential_decay";
  require_decay(op, initial, steps);
  require_positive(op, "the factor", factor);
  return [=](std::int64_t step) { return initial * std::pow(factor, ratio(step, steps.value)); };
}

Schedule piecewise_constant(std::vector<std::int64_t> boundaries, std::vector<double> rates) {
  constexpr const char* op = "piecewise_constant";
  if (rates.size() != boundaries.size() + 1)
    fail<ValueError>(op, "{} boundaries need {} rates, not {}", boundaries.size(), boundaries.size() + 1,
                     rates.size());
  if (const auto pair = std::ranges::adjacent_find(boundaries, std::greater_equal());
      pair != boundaries.end())
    fail<ValueError>(op, "the boundaries must ascend, but {} comes before {}", pair[0], pair[1]);
  for (const double rate : rates) require_not_negative(op, "a rate", rate);
  return [starts = std::move(boundaries), values = std::move(rates)](std::int64_t step) {
    return values[std::ranges::upper_bound(starts, step) - starts.begin()];
  };
}

Schedule cosine_decay(double initial, Dim steps, double last) {
  require_decay("cosine_decay", initial, steps, last);
  return [=](std::int64_t step) { return along_cosine(initial, last, ratio(step, steps.value)); };
}

Schedule linear_decay(double initial, Dim steps, double last) {
  return along_power("linear_decay", initial, steps, {.last = last});
}

Schedule polynomial_decay(double initial, Dim steps, PolynomialDecayOptions options) {
  return along_power("polynomial_decay", initial, steps, options);
}

Schedule cosine_restarts(double initial, Dim steps, CosineRestartsOptions options) {
  constexpr const char* op = "cosine_restarts";
  require_decay(op, initial, steps, options.last);
  require_count(op, "period_factor", options.period_factor.value);
  require_positive(op, "peak_factor", options.peak_factor);
  return [=](std::int64_t step) {
    // In integers, so that a restart is never a step late. A period too long for them is never over.
    auto period = static_cast<double>(steps.value);
    std::int64_t restarts = 0;
    if (options.period_factor.value == 1) {
      restarts = step / steps.value;
      step %= steps.value;
    }
    for (; period < 0x1p63 && step >= static_cast<std::int64_t>(period); ++restarts) {
      step -= static_cast<std::int64_t>(period);
      period *= static_cast<double>(options.period_factor.value);
    }
    const double peak = std::lerp(options.last, initial, std::pow(options.peak_factor, restarts));
    return along_cosine(peak, options.last, static_cast<double>(step) / period);
  };
}

Schedule warm_up(Schedule schedule, Dim steps, double initial) {
  constexpr const char* op = "warm_up";
  require_count(op, "the number of steps", steps.value, 0);
  require_not_negative(op, "the initial rate", initial);
  return [then = std::move(schedule), steps, initial](std::int64_t step) {
    return step < steps.value ? std::lerp(initial, then(0), ratio(step, steps.value))
                              : then(step - steps.value);
  };
}

Schedule one_cycle(double peak, Dim steps, OneCycleOptions options) {
  constexpr const char* op = "one_cycle";
  require_count(op, "the number of steps", steps.value);
  require_not_negative(op, "the peak rate", peak);
  require_fraction(op, "rising_fraction", options.rising_fraction);
  require_positive(op, "initial_divisor", options.initial_divisor);
  require_positive(op, "final_divisor", options.final_divisor);
  const double first = peak / options.initial_divisor;
  const double top = options.rising_fraction * static_cast<double>(steps.value) - 1;
  const auto end = static_cast<double>(steps.value - 1);
  return [=](std::int64_t step) {
    const auto at = static_cast<double>(step);
    return at < top ? along_cosine(first, peak, at / top)
                    : along_cosine(peak, first / options.final_divisor, (at - top) / (end - top));
  };
}

}  // namespace reel::optim
