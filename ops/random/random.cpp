// The distributions' arguments.
#include "reel/random.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "lib/core/fail.hpp"
#include "ops/operands.hpp"
#include "ops/random/draw.hpp"
#include "reel/ops/manipulation.hpp"

namespace reel::random {

using namespace detail;
using Kind = Distribution::Kind;

namespace {

/// The finite values of a floating dtype.
class Grid {
 public:
  explicit Grid(DType dtype) : digits_(significant_bits(dtype)) {
    if (dtype == float16) most_exponent_ = 15;
    if (dtype == float64) most_exponent_ = 1023;
  }

  double largest() const { return std::ldexp(2 - std::ldexp(1.0, 1 - digits_), most_exponent_); }
  double smallest_normal() const { return std::ldexp(1.0, 1 - most_exponent_); }
  double at_most(double x) const { return std::floor(x / spacing(x)) * spacing(x); }
  double at_least(double x) const { return -at_most(-x); }
  /// The last value that is below `x`, and still is when `x` is rounded.
  double below(double x) const {
    const double nearest = std::nearbyint(x / spacing(x)) * spacing(x);
    return at_most(std::nextafter(std::min(x, nearest), -largest()));
  }

 private:
  double spacing(double x) const {
    return std::ldexp(1.0, std::max(std::ilogb(x), 1 - most_exponent_) + 1 - digits_);
  }

  int digits_;
  int most_exponent_ = 127;
};

DType floating(const Op& op, std::optional<DType> asked) {
  const DType dtype = asked.value_or(default_dtype());
  if (!is_floating(dtype)) fail<DTypeError>(op.name, "the dtype must be floating, not {}", dtype);
  return dtype;
}

void require_moments(const Op& op, double mean, double stddev) {
  if (!std::isfinite(mean) || !std::isfinite(stddev) || stddev < 0) {
    fail<ValueError>(op.name,
                     "the mean and stddev must be finite and the stddev not negative, but are {} and {}",
                     mean, stddev);
  }
}

Distribution gamma_in(DType dtype, double concentration = 0) {
  // A draw that underflowed would have no logarithm.
  return {.kind = Kind::gamma, .parameter = concentration, .lowest = Grid(dtype).smallest_normal()};
}

Tensor categorical(const Op& op, Generator& generator, Kind kind, const Tensor& rows, const Shape& draws) {
  const Shape& shape = checked(op.name, rows).shape;
  if (shape.empty() || shape[-1] == 0)
    fail<ShapeError>(op.name, "the last axis must list some categories, but the shape is {}", shape);
  require_ndim(op.name, shape.size() - 1 + draws.size());
  return draw(op, generator, {.kind = kind}, splice(shape, shape.size() - 1, 1, draws), int64, &rows);
}

}  // namespace

Tensor Generator::uniform(const Shape& shape, std::optional<DType> dtype) {
  return draw(op::uniform, *this, {.kind = Kind::unit_uniform}, shape, floating(op::uniform, dtype));
}

Tensor Generator::uniform(double low, double high, const Shape& shape, std::optional<DType> dtype) {
  const DType actual = floating(op::uniform, dtype);
  const Grid grid(actual);
  if (!(std::abs(low) <= grid.largest() && std::abs(high) <= grid.largest()))
    fail<ValueError>(op::uniform.name, "the bounds {} and {} must be finite in {}", low, high, actual);
  const Distribution distribution{.kind = Kind::uniform,
                                  .low = low,
                                  .high = high,
                                  .lowest = grid.at_least(low),
                                  .highest = grid.below(high)};
  if (low >= high || distribution.lowest > distribution.highest)
    fail<ValueError>(op::uniform.name, "no {} is at least {} and below {}", actual, low, high);
  return draw(op::uniform, *this, distribution, shape, actual);
}

Tensor Generator::normal(const Shape& shape, std::optional<DType> dtype) {
  return normal(0, 1, shape, dtype);
}

Tensor Generator::normal(double mean, double stddev, const Shape& shape, std::optional<DType> dtype) {
  require_moments(op::normal, mean, stddev);
  return draw(op::normal, *this, {.kind = Kind::normal, .mean = mean, .stddev = stddev}, shape,
              floating(op::normal, dtype));
}

Tensor Generator::truncated_normal(double low, double high, const Shape& shape, std::optional<DType> dtype) {
  return truncated_normal(low, high, shape, TruncatedNormalOptions{.dtype = dtype});
}

Tensor Generator::truncated_normal(double low, double high, const Shape& shape,
                                   TruncatedNormalOptions options) {
  const Op& op = op::truncated_normal;
  const DType dtype = floating(op, options.dtype);
  require_moments(op, options.mean, options.stddev);
  if (options.stddev == 0) fail<ValueError>(op.name, "the stddev must not be 0");
  if (!(low < high)) fail<ValueError>(op.name, "the low bound {} must be below the high one, {}", low, high);
  const Grid grid(dtype);
  const Distribution distribution{.kind = Kind::truncated_normal,
                                  .low = low,
                                  .high = high,
                                  .mean = options.mean,
                                  .stddev = options.stddev,
                                  .lowest = grid.at_least(std::max(low, -grid.largest())),
                                  .highest = grid.at_most(std::min(high, grid.largest()))};
  if (distribution.lowest > distribution.highest)
    fail<ValueError>(op.name, "no {} lies from {} to {}", dtype, low, high);
  return draw(op, *this, distribution, shape, dtype);
}

Tensor Generator::exponential(const Shape& shape, std::optional<DType> dtype) {
  return draw(op::exponential, *this, {.kind = Kind::exponential}, shape, floating(op::exponential, dtype));
}

Tensor Generator::gamma(double concentration, const Shape& shape, std::optional<DType> dtype) {
  const DType actual = floating(op::gamma, dtype);
  return draw(op::gamma, *this, gamma_in(actual, concentration), shape, actual);
}

Tensor Generator::gamma(const Tensor& concentration) {
  const DType dtype = floating_dtype(op::gamma.name, checked(op::gamma.name, concentration).dtype);
  return draw(op::gamma, *this, gamma_in(dtype), concentration.shape(), dtype, &concentration);
}

Tensor Generator::integers(std::int64_t low, std::int64_t high, const Shape& shape) {
  if (low >= high) fail<ValueError>(op::integers.name, "no integer is at least {} and below {}", low, high);
  return draw(op::integers, *this, {.kind = Kind::integers, .first = low, .end = high}, shape, int64);
}

Tensor Generator::bernoulli(double probability, const Shape& shape) {
  return draw(op::bernoulli, *this, {.kind = Kind::bernoulli, .parameter = probability}, shape, bool_);
}

Tensor Generator::bernoulli(const Tensor& probability) {
  const Shape& shape = checked(op::bernoulli.name, probability).shape;
  return draw(op::bernoulli, *this, {.kind = Kind::bernoulli}, shape, bool_, &probability);
}

Tensor Generator::poisson(double rate, const Shape& shape) {
  return draw(op::poisson, *this, {.kind = Kind::poisson, .parameter = rate}, shape, int64);
}

Tensor Generator::poisson(const Tensor& rate) {
  return draw(op::poisson, *this, {.kind = Kind::poisson}, checked(op::poisson.name, rate).shape, int64,
              &rate);
}

Tensor Generator::categorical_from_weights(const Tensor& weights, const Shape& draws) {
  return categorical(op::categorical_from_weights, *this, Kind::weights, weights, draws);
}

Tensor Generator::categorical_from_logits(const Tensor& logits, const Shape& draws) {
  return categorical(op::categorical_from_logits, *this, Kind::logits, logits, draws);
}

Tensor Generator::permutation(Dim count) {
  return draw(op::permutation, *this, {.kind = Kind::distinct_integers, .end = count.value}, {count}, int64);
}

Tensor Generator::permutation(const Tensor& x, Axis axis) {
  const Shape& shape = checked(op::permutation.name, x).shape;
  const std::size_t shuffled = resolve_axis(op::permutation.name, axis.value, shape);
  const DeviceScope beside(x.device());
  return take(x, permutation(shape[shuffled]), static_cast<int>(shuffled));
}

Tensor Generator::choice(Dim count, const Shape& shape, ChoiceOptions options) {
  const std::int64_t wanted = count_elements(op::choice.name, shape);
  if (count.value < (options.replace ? std::min<std::int64_t>(wanted, 1) : wanted)) {
    fail<ValueError>(op::choice.name, "cannot choose {} out of {}{}", wanted, count.value,
                     options.replace ? "" : " without replacement");
  }
  return draw(op::choice, *this,
              {.kind = options.replace ? Kind::integers : Kind::distinct_integers, .end = count.value}, shape,
              int64);
}

Tensor Generator::choice(const Tensor& x, const Shape& shape, ChoiceOptions options) {
  const Shape& given = checked(op::choice.name, x).shape;
  const std::int64_t count = given[resolve_axis(op::choice.name, 0, given)];
  require_ndim(op::choice.name, shape.size() + given.size() - 1);
  const DeviceScope beside(x.device());
  return take(x, choice(count, shape, options), 0);
}

}  // namespace reel::random
