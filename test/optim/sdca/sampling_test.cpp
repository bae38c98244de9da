#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "test/optim/sdca/problems.hpp"

namespace {

/// Which examples one pass visits, by the rule as the manual states it and with the standard library's draws.
std::vector<int> simulated_visits(const std::vector<double>& priorities, std::mt19937& engine) {
  std::discrete_distribution<std::size_t> draw(priorities.begin(), priorities.end());
  std::vector<int> visits(priorities.size());
  std::size_t accepted = 0;
  for (std::size_t rejected = 0; accepted < visits.size() && rejected < visits.size();) {
    int& count = visits[draw(engine)];
    const bool is_taken = std::bernoulli_distribution(std::pow(10.0, -count))(engine);
    count += is_taken ? 1 : 0;
    ++(is_taken ? accepted : rejected);
  }
  std::vector<std::size_t> ranking(visits.size());
  std::iota(ranking.begin(), ranking.end(), 0);
  std::ranges::sort(ranking, std::greater(), [&](std::size_t i) { return priorities[i]; });
  for (const std::size_t i : ranking) {
    if (visits[i] == 0 && accepted++ < visits.size()) visits[i] = 1;
  }
  return visits;
}

}  // namespace

TEST_CASE("SDCA samples by priority", "[sdca]") {
  // The rows are orthogonal, so an example has been visited if its weight is not 0.
  const Tensor lengths = tensor({1, 3, 1, 2, 1, 1}, float64);
  const Tensor y = tensor({1, 1, 5, -2, 2, -9}, float64);
  const Tensor c = tensor({1, 1, 1, 2, 3, 1}, float64);
  const SdcaBatch batch{eye(6, float64) * lengths, y, arange(6), c};
  const auto priorities = (c * sqrt(lengths * lengths + 2) * abs(y)).to_vector<double>();

  constexpr int trials = 3000;
  std::mt19937 engine(1);  // NOLINT(bugprone-random-generator-seed): runs must repeat
  std::vector<double> expected(6);
  Tensor seen = zeros({6}, float64);
  for (std::uint64_t seed = 0; seed < trials; ++seed) {
    Sdca sdca({.loss = SdcaLoss::squared, .l2 = 2, .seed = seed});
    sdca.partial_fit(batch);
    seen += (sdca.weights() != 0).to(float64);
    const std::vector<int> visits = simulated_visits(priorities, engine);
    for (std::size_t i = 0; i < 6; ++i) expected[i] += visits[i] > 0 ? 1 : 0;
  }
  CHECK(expected[0] < 0.7 * trials);
  // Four standard deviations of the difference are at most 0.052.
  CHECK(near((seen - from_vector(expected)) / trials, zeros({6}), 0.052));
}

TEST_CASE("SDCA's shuffle visits every example once, in any order", "[sdca]") {
  // The weight goes halfway to each label in turn.
  int first_was_last = 0;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    Sdca sdca({.loss = SdcaLoss::squared, .adaptive_sampling = false, .seed = seed});
    sdca.partial_fit({ones({2, 1}), tensor({4, 8}), arange(2)});
    const auto weight = sdca.weights().item<double>();
    CHECK((weight == 4 || weight == 5));
    first_was_last += weight == 4 ? 1 : 0;
  }
  CHECK(std::abs(first_was_last - 100) < 30);

  // Every priority is 0.
  Sdca solved({.loss = SdcaLoss::squared});
  solved.partial_fit({ones({3, 1}), zeros({3}), arange(3)});
  CHECK(same(solved.weights(), {0}));
}
