#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <reel/ops/sorting.hpp>
#include <reel/ops/special.hpp>
#include <set>

#include "ops/functors/gamma_slope.hpp"
#include "ops/functors/samplers.hpp"
#include "test/support/testing.hpp"

namespace {

constexpr std::int64_t many = 50000;

/// By the Dvoretzky-Kiefer-Wolfowitz bound, a right sampler fails this once in 10^9 seeds. It holds for
/// discrete distributions too.
bool follows(const Tensor& draws, const std::function<double(double)>& cdf) {
  const std::vector<double> values = sort(flatten(draws)).to_vector<double>();
  const auto count = static_cast<double>(values.size());
  const double bound = std::sqrt(std::log(2e9) / (2 * count));
  const bool discrete = !is_floating(draws.dtype());
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (discrete && i + 1 < values.size() && values[i + 1] == values[i]) continue;
    if (!(std::abs(cdf(values[i]) - static_cast<double>(i + 1) / count) < bound)) return false;
  }
  return true;
}

double normal_cdf(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }

double gamma_cdf(double a, double x) {
  double sum = 0;
  double term = std::exp(a * std::log(x) - x - std::lgamma(a + 1));
  for (int k = 1; term > 1e-9 * sum; ++k) {
    sum += term;
    term *= x / (a + k);
  }
  return sum;
}

double poisson_probability(double rate, double k) {
  return std::exp(k * std::log(rate) - rate - std::lgamma(k + 1));
}

/// Within six standard deviations.
bool has_frequency(const Tensor& hits, double probability) {
  const auto count = static_cast<double>(hits.size());
  return std::abs(sum(hits).item<double>() - count * probability) <=
         6 * std::sqrt(count * probability * (1 - probability));
}

}  // namespace

TEST_CASE("uniform, normal and exponential draws follow their distributions", "[random]") {
  random::Generator generator(1);
  for (const DType dtype : {float32, float64}) {
    CHECK(follows(generator.uniform({100001}, dtype), [](double x) { return x; }));
    CHECK(follows(generator.uniform(-3, 5, {many}, dtype), [](double x) { return (x + 3) / 8; }));
    const Tensor normal = generator.normal({many, 2}, dtype);
    CHECK(follows(normal, normal_cdf));
    CHECK(std::abs(mean(prod(normal, 1)).item<double>()) < 6 / std::sqrt(many));
    CHECK(follows(generator.normal(5, 3, {many}, dtype), [](double x) { return normal_cdf((x - 5) / 3); }));
    CHECK(follows(generator.exponential({many}, dtype), [](double x) { return -std::expm1(-x); }));
  }
  CHECK(follows(generator.uniform(-1.5e308, 1.5e308, {many}, float64),
                [](double x) { return x / 1.5e308 / 2 + 0.5; }));
  CHECK(same(generator.normal(2, 0, {2}), {2, 2}));
}

TEST_CASE("rounding takes no draw past a bound", "[random]") {
  random::Generator generator(1);
  for (const DType dtype : {float16, bfloat16})
    CHECK(max(generator.uniform({100000}, dtype)).item<double>() < 1);
  const auto values = [](const Tensor& draws) {
    const std::vector<double> all = draws.to_vector<double>();
    return std::set(all.begin(), all.end());
  };
  CHECK(values(generator.uniform(2048.5, 2054, {500}, float16)) == std::set<double>{2050, 2052});
  CHECK(values(generator.uniform(-260, -255.9, {500}, bfloat16)) == std::set<double>{-260, -258});
  CHECK(values(generator.uniform(0x1p24, 0x1p24 + 4, {500})) == std::set{0x1p24, 0x1p24 + 2});
  CHECK(values(generator.uniform(0x1p53, 0x1p53 + 4, {500}, float64)) == std::set{0x1p53, 0x1p53 + 2});
  CHECK(values(generator.truncated_normal(2048.5, infinity, {500}, float16)) == std::set<double>{2050});
}

TEST_CASE("a truncated normal is right between any bounds", "[random]") {
  random::Generator generator(2);
  const std::vector<std::pair<double, double>> bounds{
      {-2, 2},  {-0.5, 1.9},     {0, infinity}, {-infinity, infinity},
      {1, 1.5}, {-infinity, -6}, {-31, -30},    {3, 3 + 1e-9}};
  for (const auto& bound : bounds) {
    const double low = bound.first;
    const double high = bound.second;
    CAPTURE(low, high);
    const Tensor draws = generator.truncated_normal(low, high, {many}, float64);
    CHECK(reel::all(logical_and(draws >= low, draws <= high)));
    CHECK(follows(draws, [&](double x) {
      return (normal_cdf(x) - normal_cdf(low)) / (normal_cdf(high) - normal_cdf(low));
    }));
  }
  CHECK(follows(generator.truncated_normal(1, 7, {many}, {.mean = 3, .stddev = 2}), [](double x) {
    return (normal_cdf((x - 3) / 2) - normal_cdf(-1)) / (normal_cdf(2) - normal_cdf(-1));
  }));
  // So far out, the tail is an exponential.
  CHECK(follows(generator.truncated_normal(0, 1, {many}, {.mean = -1e12}),
                [](double x) { return -std::expm1(-1e12 * x); }));
  CHECK(same(generator.truncated_normal(1e30, infinity, {1}, {.stddev = 1e-300, .dtype = float64}), {1e30}));
}

TEST_CASE("gamma draws are right at any concentration", "[random]") {
  random::Generator generator(3);
  for (const double a : {0.01, 0.5, 1.0, 2.5, 20.0}) {
    CAPTURE(a);
    CHECK(follows(generator.gamma(a, {many}, float64), [&](double x) { return gamma_cdf(a, x); }));
  }
  CHECK(
      follows(generator.gamma(1e18, {many}, float64), [](double x) { return normal_cdf((x - 1e18) / 1e9); }));
  CHECK(same(generator.gamma(1e-300, {3}), full({3}, std::numeric_limits<float>::min())));
  const Tensor columns = generator.gamma(broadcast_to(tensor({1, 3}), {many, 2}));
  CHECK(columns.dtype() == float32);
  CHECK(follows(columns(colon, 0), [](double x) { return gamma_cdf(1, x); }));
  CHECK(follows(columns(colon, 1), [](double x) { return gamma_cdf(3, x); }));
}

TEST_CASE("a gamma draw is differentiable once", "[random]") {
  // From mpmath's incomplete gamma function, at 40 digits.
  const std::vector<std::array<double, 3>> slopes{
      {0.01, 1e-05, 0.010952158246714485}, {0.01, 2, 73.597799850407968},
      {0.5, 0.3, 1.0098019459488546},      {1, 3, 1.937911693824961},
      {3, 3.9, 1.2018936376246758},        {3, 9, 1.7397554120638797},
      {100, 85, 0.92247554765494613},      {100, 120, 1.0957525107070083},
      {2000, 2100, 1.0246788279417405},    {2100, 2250, 1.0349751976880644},
      {2100, 1950, 0.96348008811266792},   {1e4, 10100, 1.0050001660066193}};
  for (const auto& [a, x, expected] : slopes) {
    const double slope = functor::gamma_slope(a, x, digamma(tensor(a + 1, float64)).item<double>());
    CHECK(std::abs(slope / expected - 1) < 1e-10);
  }
  // The mean of log(x) is digamma(a), whose derivative is pi^2 / 2 at 1/2 and pi^2 / 6 - 1 at 2.
  random::Generator generator(4);
  const auto slope =
      grad([&](const Tensor& a) { return sum(log(generator.gamma(broadcast_to(a, {many, 2})))) / many; });
  constexpr double pi_squared = std::numbers::pi * std::numbers::pi;
  CHECK(near(slope(tensor({0.5, 2.0})), tensor({pi_squared / 2, pi_squared / 6 - 1}), 0.015));
  CHECK_ERROR(GradientError, grad([&](const Tensor& a) { return sum(slope(a)); })(tensor({1.0, 2.0})),
              "random::gamma");
}

TEST_CASE("integers and Bernoulli draws follow their distributions", "[random]") {
  random::Generator generator(5);
  CHECK(follows(generator.integers(INT64_MIN, INT64_MAX, {100000}),
                [](double x) { return x * 0x1p-64 + 0.5; }));
  const Tensor dice = generator.integers(-2, 4, {1000});
  CHECK(min(dice).item<int>() == -2);
  CHECK(max(dice).item<int>() == 3);

  CHECK(has_frequency(generator.bernoulli(0.3, {many + 1}), 0.3));
  const std::vector<double> probabilities{0, 0.001, 0.8, 1};
  const Tensor hits = generator.bernoulli(broadcast_to(from_vector(probabilities), {many, 4}));
  CHECK(hits.dtype() == bool_);
  for (int i = 0; i < 4; ++i) CHECK(has_frequency(hits(colon, i), probabilities[i]));
  // A probability below one word's step is neither rounded up nor down.
  std::vector<bool> ties(1000);
  for (int i = 0; i < 1000; ++i) ties[i] = functor::draw_bernoulli(0x1p-34, 0, {1, 2, i});
  CHECK(has_frequency(from_vector(ties), 0.25));
}

TEST_CASE("Poisson draws are right at any rate", "[random]") {
  random::Generator generator(6);
  for (const double rate : {0.01, 3.0, 9.99, 10.0, 25.5, 400.0}) {
    CAPTURE(rate);
    const Tensor draws = generator.poisson(rate, {4 * many});
    // Every count that is expected often, one by one.
    std::map<int, int> counts;
    for (const int k : draws.to_vector<int>()) ++counts[k];
    for (int k = 0; k < 500; ++k) {
      const double expected = 4 * many * poisson_probability(rate, k);
      if (expected > 30) CHECK(std::abs(counts[k] - expected) < 6 * std::sqrt(expected));
    }
  }
  const Tensor huge = generator.poisson(1e18, {many}) - 1000000000000000000;
  CHECK(follows(huge, [](double x) { return normal_cdf(x / 1e9); }));
  CHECK(has_frequency(remainder(huge, 2) == 1, 0.5));
  const Tensor columns = generator.poisson(broadcast_to(tensor({0, 50}), {many, 2}));
  CHECK(has_frequency(columns(colon, 0) == 0, 1));
  CHECK(has_frequency(columns(colon, 1) == 50, poisson_probability(50, 50)));
}

TEST_CASE("categories are drawn in proportion, and impossible ones never", "[random]") {
  random::Generator generator(7);
  CHECK(reel::all(generator.categorical_from_weights(tensor({0, 3, 0}), {10000000}) == 1));
  const Tensor shares = tensor({{0.25, 0, 0.75, 0}, {0, 0.5, 0.1, 0.4}}, float64);
  for (const Tensor& draws : {generator.categorical_from_weights(shares * 1.5e308 * 1.5, {many}),
                              generator.categorical_from_weights(scattered(shares * 1e-320), {many}),
                              generator.categorical_from_logits(log(shares) + 1000, {many})}) {
    REQUIRE(draws.shape() == Shape{2, many});
    for (int i = 0; i < 8; ++i)
      CHECK(has_frequency(draws(i / 4) == i % 4, shares(i / 4, i % 4).item<double>()));
  }
  CHECK(same(generator.categorical_from_weights(tensor({{true, false}, {false, true}})), tensor({0, 1})));
  CHECK(generator.categorical_from_logits(ones({0, 3}), {2}).shape() == Shape{0, 2});
}

TEST_CASE("every permutation is equally likely", "[random]") {
  random::Generator generator(2);
  std::map<std::vector<int>, int> counts;
  for (int i = 0; i < 12000; ++i) ++counts[generator.permutation(3).to_vector<int>()];
  CHECK(counts.size() == 6);
  for (const auto& [order, count] : counts) {
    CHECK(std::ranges::is_permutation(order, std::vector{0, 1, 2}));
    CHECK(std::abs(count - 2000) < 200);  // five standard deviations
  }
  CHECK(generator.permutation(0).size() == 0);
}

TEST_CASE("shuffles and choices pick whole entries", "[random]") {
  const auto fresh = [] { return random::Generator(8); };
  const Tensor order = fresh().permutation(1000);
  const Tensor x = sample({1000, 2});
  CHECK(same(fresh().permutation(x), x(order)));
  CHECK(same(fresh().permutation(transpose(x), -1), transpose(x(order))));
  // Both the few and the many are the start of a shuffle.
  CHECK(same(fresh().choice(1000, {30}, {.replace = false}), order(Slice(0, 30))));
  CHECK(same(fresh().choice(x, {2, 200}, {.replace = false}), reshape(x(order(Slice(0, 400))), {2, 200, 2})));
  CHECK(follows(fresh().choice(1LL << 60, {5000}, {.replace = false}), [](double k) { return k * 0x1p-60; }));
  CHECK(follows(fresh().choice(5, {many}), [](double k) { return (k + 1) / 5; }));
  CHECK(fresh().choice(0, {0}).size() == 0);
}
