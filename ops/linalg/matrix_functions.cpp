// Powers and the exponential. They are made of products, and so need no derivatives of their own.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "lib/core/element.hpp"
#include "lib/core/observer.hpp"
#include "ops/linalg/arguments.hpp"
#include "ops/linalg/factors.hpp"
#include "reel/linalg.hpp"
#include "reel/ops/creation.hpp"
#include "reel/ops/elementwise.hpp"
#include "reel/ops/matmul.hpp"
#include "reel/ops/reduction.hpp"

namespace reel::linalg {

using namespace detail;

namespace {

Tensor raised(Tensor base, std::uint64_t exponent) {
  // Selecting gives the batch's shape, and a gradient of zeros.
  if (exponent == 0) return where(ones_like(base, bool_), identity_for(base), base);
  Tensor product;
  for (;; base = matmul(base, base)) {
    if ((exponent & 1U) != 0) product = product.defined() ? matmul(product, base) : base;
    exponent >>= 1U;
    if (exponent == 0) return product;
  }
}

/// For each matrix, how often to halve it for a 1-norm of at most 1.
struct Halvings {
  explicit Halvings(const Tensor& a) {
    const Pause constant;
    // Scaled, so that the sums of finite elements are finite.
    constexpr int headroom = 32;
    const Tensor norms = max(
        sum(abs(a.to(promote_types(a.dtype(), float64)) * std::ldexp(1.0, -headroom)), -2, true), -1, true);
    std::vector<double> factors = norms.to_vector<double>();
    std::vector<std::int32_t> steps;
    for (double& factor : factors) {
      const bool finite = std::isfinite(factor);
      steps.push_back(finite && factor > 0 ? std::max(0, std::ilogb(factor) + headroom + 1) : 0);
      factor = finite ? std::ldexp(1.0, -steps.back()) : std::numeric_limits<double>::quiet_NaN();
    }
    least = std::ranges::min(steps);
    most = std::ranges::max(steps);
    const DeviceScope device(a.device());
    counts = from_vector(std::move(steps), norms.shape());
    scale = from_vector(std::move(factors), norms.shape()).to(real_dtype(a.dtype()));
  }

  /// [..., 1, 1]. The scale is NaN for a matrix that is not finite.
  Tensor counts, scale;
  int least = 0, most = 0;
};

/// exp(a) - I for a 1-norm of at most 1: Taylor's series, in groups of four terms (Paterson and Stockmeyer).
/// The first term left out, 1/13! or 1/21!, is far below the rounding error.
Tensor exp_less_identity(const Tensor& a) {
  constexpr int group = 4;
  const int degree = real_dtype(a.dtype()) == float32 ? 12 : 20;
  std::array<Tensor, group> powers{a};
  for (int i = 1; i < group; ++i) powers[i] = matmul(powers[i - 1], a);
  double coefficient = 1;
  for (int k = 2; k <= degree; ++k) coefficient /= k;
  Tensor total;
  for (int k = degree; k >= 1; coefficient *= k--) {
    Tensor term = powers[(k - 1) % group] * coefficient;
    if (total.defined() && k % group == 0) total = matmul(powers.back(), total);
    total = total.defined() ? std::move(total) + std::move(term) : std::move(term);
  }
  return total;
}

/// A matrix kept as `rest` plus a diagonal of ones and zeros. An element near 1 would round away what the
/// halvings made small, and one that decays towards 0 would lose its digits beside a 1. So each 1 stays apart
/// just until its element has fallen below a half.
struct NearIdentity {
  Tensor rest, ones;

  NearIdentity squared() const {
    const Tensor next = rest * (as_row(ones) + as_column(ones)) + matmul(rest, rest);
    const Tensor joining = [&] {
      const Pause constant;
      return where(abs(diagonal(next) + 1) < 0.5, ones, 0);
    }();
    return {next + diag_embed(joining), ones - joining};
  }
};

}  // namespace

Tensor matrix_power(const Tensor& a, std::int64_t exponent) {
  constexpr const char* name = "linalg::matrix_power";
  const Precision precision(name, {&a});
  require_square(name, a);
  const auto count = static_cast<std::uint64_t>(exponent);
  if (exponent >= 0) return raised(a.to(compute_dtype(a.dtype())), count).to(a.dtype());
  const LuFactors factors = LuFactors::of(precision.working(a));
  refuse_flagged(name, factors.is_singular(), "is singular");
  return precision.result(raised(factors.inverse(), -count));
}

Tensor matrix_exp(const Tensor& a) {
  constexpr const char* name = "linalg::matrix_exp";
  const Precision precision(name, {&a});
  require_square(name, a);
  const Tensor matrix = precision.working(a);
  if (a.size() == 0 || a.shape(-1) == 1) return precision.result(exp(matrix));
  const Halvings halvings(matrix);
  NearIdentity power{exp_less_identity(matrix * halvings.scale),
                     ones_like(matrix(ellipsis, 0), real_dtype(matrix.dtype()))};
  for (int step = 0; step < halvings.most; ++step) {
    NearIdentity next = power.squared();
    if (step >= halvings.least) {
      const Tensor goes_on = halvings.counts > step;
      next = {where(goes_on, next.rest, power.rest), where(squeeze(goes_on, -1), next.ones, power.ones)};
    }
    power = std::move(next);
  }
  return precision.result(power.rest + diag_embed(power.ones));
}

}  // namespace reel::linalg
