// Drawing from the global generator.
#include "reel/random.hpp"

namespace reel::random {

Tensor uniform(const Shape& shape, std::optional<DType> dtype) {
  return global_generator().uniform(shape, dtype);
}

Tensor uniform(double low, double high, const Shape& shape, std::optional<DType> dtype) {
  return global_generator().uniform(low, high, shape, dtype);
}

Tensor normal(const Shape& shape, std::optional<DType> dtype) {
  return global_generator().normal(shape, dtype);
}

Tensor normal(double mean, double stddev, const Shape& shape, std::optional<DType> dtype) {
  return global_generator().normal(mean, stddev, shape, dtype);
}

Tensor truncated_normal(double low, double high, const Shape& shape, std::optional<DType> dtype) {
  return global_generator().truncated_normal(low, high, shape, dtype);
}

Tensor truncated_normal(double low, double high, const Shape& shape, TruncatedNormalOptions options) {
  return global_generator().truncated_normal(low, high, shape, options);
}

Tensor exponential(const Shape& shape, std::optional<DType> dtype) {
  return global_generator().exponential(shape, dtype);
}

Tensor gamma(double concentration, const Shape& shape, std::optional<DType> dtype) {
  return global_generator().gamma(concentration, shape, dtype);
}

Tensor gamma(const Tensor& concentration) { return global_generator().gamma(concentration); }

Tensor integers(std::int64_t low, std::int64_t high, const Shape& shape) {
  return global_generator().integers(low, high, shape);
}

Tensor bernoulli(double probability, const Shape& shape) {
  return global_generator().bernoulli(probability, shape);
}

Tensor bernoulli(const Tensor& probability) { return global_generator().bernoulli(probability); }

Tensor poisson(double rate, const Shape& shape) { return global_generator().poisson(rate, shape); }

Tensor poisson(const Tensor& rate) { return global_generator().poisson(rate); }

Tensor categorical_from_weights(const Tensor& weights, const Shape& draws) {
  return global_generator().categorical_from_weights(weights, draws);
}

Tensor categorical_from_logits(const Tensor& logits, const Shape& draws) {
  return global_generator().categorical_from_logits(logits, draws);
}

Tensor permutation(Dim count) { return global_generator().permutation(count); }

Tensor permutation(const Tensor& x, Axis axis) { return global_generator().permutation(x, axis); }

Tensor choice(Dim count, const Shape& shape, ChoiceOptions options) {
  return global_generator().choice(count, shape, options);
}

Tensor choice(const Tensor& x, const Shape& shape, ChoiceOptions options) {
  return global_generator().choice(x, shape, options);
}

}  // namespace reel::random
