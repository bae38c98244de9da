// Limiting gradients. A sparse one has its rows merged first, and stays sparse.
#pragma once

#include "reel/api.hpp"
#include "reel/autograd/gradients.hpp"
#include "reel/tensor.hpp"

namespace reel {

/// Limits each element of real gradients. A range without 0 makes a sparse one dense.
REEL_API Gradients clip_by_value(const Gradients& gradients, double min, double max);
/// Scales down each gradient whose 2-norm exceeds `max_norm`. One whose norm is not finite becomes NaN.
REEL_API Gradients clip_by_norm(const Gradients& gradients, double max_norm);

/// The 2-norm of all the elements: float64 if any gradient has that precision, and otherwise float32.
REEL_API Tensor global_norm(const Gradients& gradients);

struct ClippedGradients {
  Gradients gradients;
  /// From before the clipping.
  Tensor norm;
};

/// Scales every gradient by `max_norm / max(norm, max_norm)`. All become NaN if the norm is not finite.
REEL_API ClippedGradients clip_by_global_norm(const Gradients& gradients, double max_norm);

}  // namespace reel
