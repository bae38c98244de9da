#include "inputs.hpp"

#include <cmath>
#include <functional>
#include <numeric>
#include <random>

namespace bench {
namespace {

// Apart from each other, and from the small seeds of the inputs.
constexpr unsigned label_seed = 100;
constexpr unsigned first_parameter_seed = 200;

std::int64_t elements(const Sizes& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies<>());
}

}  // namespace

// The standard fixes the engine's sequence but not that of its distributions, so those are avoided.
std::vector<float> input_values(const Sizes& shape, unsigned seed, float bound) {
  std::mt19937 engine(seed);
  std::vector<float> values(elements(shape));
  for (float& value : values) value = (static_cast<float>(engine() >> 8) * 0x1p-23F - 1) * bound;
  return values;
}

std::vector<float> parameter_values(const Sizes& shape, unsigned index) {
  const std::int64_t fan_in = shape.size() > 1 ? elements(shape) / shape[0] : shape[0];
  return input_values(shape, first_parameter_seed + index, 1 / std::sqrt(static_cast<float>(fan_in)));
}

std::vector<std::int64_t> label_values(std::int64_t count, std::int64_t classes) {
  std::mt19937 engine(label_seed);  // NOLINT(bugprone-random-generator-seed): both sides get the same
  std::vector<std::int64_t> labels(count);
  for (std::int64_t& label : labels) label = static_cast<std::int64_t>(engine()) % classes;
  return labels;
}

}  // namespace bench
