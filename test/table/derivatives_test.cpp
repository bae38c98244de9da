// Every row's derivatives against central differences along random directions, and fused against composite.
#include <algorithm>
#include <cmath>

#include "test/table/inputs.hpp"

namespace {

using ScalarFunction = std::function<Tensor(const Tensors&)>;

/// Not linear, so that even a linear op's backward pass gets differentiated.
Tensor loss_of(const Tensors& values) {
  Tensor total = tensor(0.0, float64);
  double phase = 0;
  for (const Tensor& value : values) {
    if (!value.defined() || !is_inexact(value.dtype())) continue;
    const Tensor finite = where(isfinite(value), value, 0);
    total += sum(square(real(finite) + weights(value.shape(), phase += 0.7)));
    if (is_complex(value.dtype()))
      total += sum(square(imag(finite) * 0.5 + weights(value.shape(), phase += 0.7)));
  }
  return total;
}

Tensor direction_for(const Tensor& x, const InputSpec& spec, unsigned seed) {
  Tensor direction = sample(x.shape(), float64, seed);
  if (is_complex(x.dtype())) direction += sample(x.shape(), float64, seed + 100) * std::complex(0.0, 1.0);
  if (spec.kind == "hermitian" || spec.kind == "definite") direction += conj(matrix_transpose(direction));
  return direction;
}

void check_against_differences(const ScalarFunction& scalar, const Case& drawn) {
  constexpr double step = 1e-6;
  const Tensors fused = gradients_of(scalar, drawn.inputs);
  const Tensors composite = [&] {
    const GradientTape outer;
    return gradients_of(scalar, drawn.inputs);
  }();
  const std::vector<InputSpec> specs = input_specs(drawn.row);
  for (std::size_t input = 0; input < specs.size(); ++input) {
    if (!fused[input].defined()) continue;
    CAPTURE(input);
    CHECK(agrees(fused[input], composite[input], 1e-12 * drawn.row.looser, true));
    for (const unsigned seed : {1, 2}) {
      const Tensor direction = direction_for(drawn.inputs[input], specs[input], seed);
      const auto at = [&](double distance) {
        Tensors moved = drawn.inputs;
        moved[input] += direction * distance;
        return scalar(moved).item<double>();
      };
      const double ahead = at(step);
      const double differences = (ahead - at(-step)) / (2 * step);
      const auto derivative = real(sum(conj(fused[input]) * direction)).item<double>();
      // The second term is the rounding of the two values, divided by the step.
      const double allowed = (1e-6 * (1 + std::abs(differences)) + 1e-8 * std::abs(ahead)) * drawn.row.looser;
      CAPTURE(derivative, differences);
      CHECK(std::abs(derivative - differences) <= allowed);
    }
  }
}

bool is_smooth(const Row& row) {
  return row.order > 0 && !has_kind(row, "special") && !has_kind(row, "ties") &&
         dtypes_of(row) != std::vector{float32};
}

}  // namespace

TEST_CASE("every derivative agrees with finite differences, to the second order", "[table][kernels]") {
  for (const Entry& entry : entries()) {
    const Row& row = entry.row;
    for (const DType dtype : {float64, complex128}) {
      if (!is_smooth(row) || !takes(row, dtype)) continue;
      const Case drawn = draw(row, {.dtype = dtype, .seed = 2});
      INFO(describe(drawn));
      ScalarFunction scalar = [&](const Tensors& inputs) { return loss_of(evaluate(row, inputs)); };
      for (int order = 1; order <= row.order; ++order) {
        CAPTURE(order);
        CHECK_NOTHROW(check_against_differences(scalar, drawn));
        scalar = [lower = scalar](const Tensors& inputs) { return loss_of(gradients_of(lower, inputs)); };
      }
    }
  }
}

TEST_CASE("a row that checks no derivative has none to check", "[table]") {
  for (const Entry& entry : entries()) {
    const Row& row = entry.row;
    if (row.order != 0 || !takes(row, float64) || has_kind(row, "special")) continue;
    const Case drawn = draw(row, {});
    if (std::ranges::none_of(drawn.inputs, is_inexact, &Tensor::dtype)) continue;
    INFO(describe(drawn));
    const ScalarFunction scalar = [&](const Tensors& inputs) { return loss_of(evaluate(row, inputs)); };
    Tensors gradients;
    if (throws<GradientError>([&] { gradients = gradients_of(scalar, drawn.inputs); }, {})) continue;
    CHECK(gradients.size() == drawn.inputs.size());
    for (const Tensor& gradient : gradients) CHECK((!gradient.defined() || !any(gradient)));
  }
}

TEST_CASE("every gradient has its source's shape and dtype, when 16-bit or empty too", "[table]") {
  for (const Entry& entry : entries()) {
    const Row& row = entry.row;
    if (row.order == 0 || !takes(row, float16)) continue;
    const ScalarFunction scalar = [&](const Tensors& inputs) { return loss_of(evaluate(row, inputs)); };
    std::vector<Drawing> drawings{{.dtype = float16}};
    for (std::uint64_t seed = 0; seed < empty_turns(row); ++seed)
      drawings.push_back({.size = Drawing::Size::empty, .seed = seed});
    for (const Drawing& drawing : drawings) {
      const Case drawn = draw(row, drawing);
      INFO(describe(drawn));
      // The reference decides which empty inputs an op may refuse.
      if (drawing.size == Drawing::Size::empty && throws<Error>([&] { scalar(drawn.inputs); }, {})) continue;
      Tensors gradients;
      CHECK_NOTHROW(gradients = gradients_of(scalar, drawn.inputs));
      for (std::size_t i = 0; i < gradients.size(); ++i) {
        if (!gradients[i].defined()) continue;
        CHECK(gradients[i].shape() == drawn.inputs[i].shape());
        CHECK(gradients[i].dtype() == drawn.inputs[i].dtype());
      }
    }
  }
}
