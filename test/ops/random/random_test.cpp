#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include "test/support/testing.hpp"

namespace {

/// By the Dvoretzky-Kiefer-Wolfowitz bound, a right sampler fails this once in 10^9 seeds.
bool follows(const Tensor& draws, double (*cdf)(double)) {
  std::vector<double> values = draws.to_vector<double>();
  std::ranges::sort(values);
  const auto count = static_cast<double>(values.size());
  double worst = 0;
  for (std::size_t i = 0; i < values.size(); ++i)
    worst = std::max(worst, std::abs(cdf(values[i]) - static_cast<double>(i) / count));
  return worst < std::sqrt(std::log(2e9) / (2 * count));
}

}  // namespace

// From the known answers that come with Random123, the authors' implementation.
TEST_CASE("the generator is Philox4x32-10", "[random]") {
  const auto top_bits = [](random::State state) {
    random::Generator generator(0);
    generator.set_state(state);
    return (generator.uniform({4}) * (1 << 24)).to_vector<int>();
  };
  CHECK(top_bits({0, 0, 0}) == std::vector{0x6627e8, 0xe169c5, 0xbc57ac, 0x9b00db});
  CHECK(top_bits({UINT64_MAX, UINT64_MAX, UINT64_MAX}) ==
        std::vector{0x408f27, 0x41c83b, 0xa20bc7, 0x6d5451});
  CHECK(top_bits({0x299f31d0a4093822, 0x0370734413198a2e, 0x85a308d3243f6a88}) ==
        std::vector{0xd16cfe, 0x94fdcc, 0x5001e4, 0x24126e});
}

TEST_CASE("draws follow their distributions", "[random]") {
  random::Generator generator(1);
  for (const DType dtype : {float32, float64}) {
    CHECK(follows(generator.uniform({100001}, dtype), [](double x) { return x; }));
    const Tensor normal = generator.normal({50000, 2}, dtype);
    CHECK(follows(normal, [](double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }));
    CHECK(std::abs(mean(prod(normal, 1)).item<double>()) < 6 / std::sqrt(50000.0));
  }
  for (const DType dtype : {float16, bfloat16})
    CHECK(max(generator.uniform({100000}, dtype)).item<double>() < 1);
  CHECK(follows(generator.integers(INT64_MIN, INT64_MAX, {100000}),
                [](double x) { return x * 0x1p-64 + 0.5; }));
  const Tensor dice = generator.integers(-2, 4, {1000});
  CHECK(min(dice).item<int>() == -2);
  CHECK(max(dice).item<int>() == 3);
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

TEST_CASE("a seed fixes the draws, and each draw moves on", "[random]") {
  random::seed(7);
  const Tensor first = random::normal({5});
  const Tensor second = random::normal({5});
  CHECK_FALSE(static_cast<bool>(any(first(colon, newaxis) == second)));
  CHECK_FALSE(same(first, random::Generator(7).normal({5})));
  random::seed(7);
  CHECK_ERROR(ValueError, random::integers(3, 3, {1}), "integers", "below 3");
  CHECK_ERROR(DTypeError, random::uniform({1}, int32), "uniform", "int32");
  CHECK_ERROR(ShapeError, random::permutation(-1), "permutation", "negative");
  CHECK(same(random::normal({5}), first));
}
