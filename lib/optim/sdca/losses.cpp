#include "lib/optim/sdca/losses.hpp"

#include <algorithm>
#include <cmath>

namespace reel::detail::sdca {
namespace {

/// Halley's method triples the digits, so a step this small leaves only rounding.
constexpr double last_step = 1e-5;
/// Only a root too large to resolve such a step takes this many.
constexpr int most_steps = 50;

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
double x_log_x(double x) { return x > 0 ? x * std::log(x) : 0; }
double box(double dual, double label) { return label * std::clamp(label * dual, 0.0, 1.0); }

/// What to subtract from a guess at a root of f, given that |f''| <= f'.
double halley_step(double f, double first, double second) {
  const double newton = f / first;
  return std::abs(newton) < 1 ? f / (first - 0.5 * newton * second) : newton;
}

/// Bounds the root of `r - s + q (e^r - m)` from above, to within 1. From farther off, Newton's method would
/// come down by only 1 a step.
double above_root(double s, double q, double m) {
  const double shifted = s + std::log(q);
  return shifted + q * m > 1 ? std::log(m + shifted / q) : s + q * m;
}

struct Logit {
  double value, sigmoid;
};

/// Solves `t + margin + q (sigmoid(t) - b) = 0`, whose root is known not to be positive.
Logit solve_logistic(double b, double margin, double q) {
  double t = 0;
  double step = 1;
  if (b > 0 && b < 1) {
    // At the old dual the sigmoid is known, and late in a fit the root is close.
    t = std::log(b / (1 - b));
    const double curve = q * b * (1 - b);
    step = halley_step(t + margin, 1 + curve, curve * (1 - 2 * b));
  }
  t = std::abs(step) < 0.5 ? t - step : std::min(0.0, above_root(-margin, q / 2, 2 * b));
  for (int count = 1;; ++count) {
    const double odds = std::exp(t);
    const double p = odds / (1 + odds);
    const double first = p * (1 - p);
    const double second = first * (1 - 2 * p);
    step = halley_step(t + margin + q * (p - b), 1 + q * first, q * second);
    t -= step;
    if (std::abs(step) < last_step || count == most_steps)
      return {t, p - step * (first - 0.5 * step * second)};
    t = std::min(t, 0.0);
  }
}

// Both roots give the new dual in two ways. Where the score is sensitive to the dual, the one that goes by
// the change in the score keeps q from magnifying the rounding.

double best_logistic(double b, double margin, double q) {
  const bool mirrored = margin + q * (0.5 - b) < 0;
  const Logit root = mirrored ? solve_logistic(1 - b, -margin, q) : solve_logistic(b, margin, q);
  if (q * root.sigmoid > 1)
    return std::clamp(b - ((mirrored ? -root.value : root.value) + margin) / q, 0.0, 1.0);
  return mirrored ? 1 - root.sigmoid : root.sigmoid;
}

double best_poisson(double dual, double score, double label, double q) {
  const double mean = label - dual;
  const double scale = 1 / std::max(q, 1.0);  // against overflow
  double r = above_root(score, q, mean);
  for (int count = 0; count < most_steps; ++count) {
    const double rate = std::exp(r);
    const double curve = q * scale * rate;
    const double step = halley_step((r - score) * scale + q * scale * (rate - mean), scale + curve, curve);
    r -= step;
    if (std::abs(step) < last_step) break;
  }
  const double rate = std::exp(r);
  return q * rate > 1 ? std::min(label, dual + (r - score) / q) : label - rate;
}

}  // namespace

double primal_loss(Loss loss, double score, double label) {
  const double margin = label * score;
  switch (loss) {
    case Loss::logistic: return std::max(-margin, 0.0) + std::log1p(std::exp(-std::abs(margin)));
    case Loss::squared: return 0.5 * (score - label) * (score - label);
    case Loss::hinge: return std::max(1 - margin, 0.0);
    case Loss::smooth_hinge:
      if (margin >= 1) return 0;
      return margin <= 0 ? 0.5 - margin : 0.5 * (1 - margin) * (1 - margin);
    default: return std::exp(score) - margin;
  }
}

double dual_loss(Loss loss, double dual, double label) {
  const double b = label * dual;
  switch (loss) {
    case Loss::logistic: return x_log_x(b) + (b < 1 ? (1 - b) * std::log1p(-b) : 0);
    case Loss::hinge: return -b;
    case Loss::poisson: return x_log_x(label - dual) - (label - dual);
    default: return 0.5 * dual * dual - b;
  }
}

double loss_slope(Loss loss, double score, double label) {
  const double margin = label * score;
  switch (loss) {
    case Loss::logistic: return -label * sigmoid(-margin);
    case Loss::squared: return score - label;
    case Loss::hinge: return margin < 1 ? -label : 0;
    case Loss::smooth_hinge: return -label * std::clamp(1 - margin, 0.0, 1.0);
    default: return std::exp(score) - label;
  }
}

double prediction(Loss loss, double score) {
  if (loss == Loss::logistic) return sigmoid(score);
  return loss == Loss::poisson ? std::exp(score) : score;
}

double best_dual(Loss loss, double dual, double score, double label, double q) {
  switch (loss) {
    case Loss::logistic: return label * best_logistic(label * dual, label * score, q);
    case Loss::squared: return dual + (label - score - dual) / (1 + q);
    case Loss::hinge: return label == score ? dual : box(dual + (label - score) / q, label);
    case Loss::smooth_hinge: return box(dual + (label - score - dual) / (1 + q), label);
    default: return best_poisson(dual, score, label, q);
  }
}

double rough_gap(Loss loss, double dual, double score, double slope, double label) {
  const double residual = dual + slope;
  if (loss == Loss::hinge) return residual * (score - label);
  if (loss == Loss::smooth_hinge)
    return primal_loss(loss, score, label) + dual_loss(loss, dual, label) + dual * score;
  // The others' shares are divergences between the predictions that the dual and the score stand for.
  double variance = 1;
  if (loss == Loss::logistic) {
    const double middle = 0.5 * label * (dual - slope);
    variance = middle * (1 - middle);
  } else if (loss == Loss::poisson) {
    variance = label + 0.5 * (slope - dual);
  }
  return variance > 0 ? 0.5 * residual * residual / variance : 0;
}

}  // namespace reel::detail::sdca
