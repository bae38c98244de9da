// The five losses. The labels of the classification losses are -1 or +1 here.
#pragma once

#include "reel/optim/sdca.hpp"

namespace reel::detail::sdca {

using Loss = optim::SdcaLoss;

constexpr bool is_hinged(Loss loss) { return loss == Loss::hinge || loss == Loss::smooth_hinge; }
constexpr bool classifies(Loss loss) { return loss == Loss::logistic || is_hinged(loss); }

/// The inverse of the loss's greatest curvature; 1 for Poisson's, which has none.
constexpr double smoothness(Loss loss) {
  if (loss == Loss::hinge) return 0;
  return loss == Loss::logistic ? 4 : 1;
}

double primal_loss(Loss loss, double score, double label);
/// The convex conjugate of the loss, at `-dual`.
double dual_loss(Loss loss, double dual, double label);
/// The derivative by the score.
double loss_slope(Loss loss, double score, double label);
double prediction(Loss loss, double score);

/// The best value for one dual variable. The score grows by `q` times its change.
double best_dual(Loss loss, double dual, double score, double label, double q);

/// An example's share of the duality gap, without logarithms: exact in the limit of a small share.
double rough_gap(Loss loss, double dual, double score, double slope, double label);

}  // namespace reel::detail::sdca
