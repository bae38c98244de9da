// Normalisation, with PyTorch's meaning.
#pragma once

#include <optional>

#include "reel/api.hpp"
#include "reel/shape.hpp"
#include "reel/tensor.hpp"

namespace reel {

struct LayerNormOptions {
  /// With the normalised shape.
  std::optional<Tensor> weight = {}, bias = {};
  /// Added to the variance.
  double epsilon = 1e-5;
};

/// Mean 0 and variance 1 over the last axes, whose lengths are `normalized`; then times weight, plus bias.
REEL_API Tensor layer_norm(const Tensor& x, const Shape& normalized, const LayerNormOptions& options = {});

}  // namespace reel
