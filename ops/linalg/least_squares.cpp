// Rank, and solving with the singular values that count.
#include <algorithm>
#include <utility>

#include "lib/core/fail.hpp"
#include "lib/core/observer.hpp"
#include "ops/linalg/arguments.hpp"
#include "ops/linalg/factors.hpp"
#include "reel/linalg.hpp"
#include "reel/ops/elementwise.hpp"
#include "reel/ops/matmul.hpp"
#include "reel/ops/reduction.hpp"

namespace reel::linalg {

using namespace detail;

constinit const Op op::pinv = giving_op("linalg::pinv", 1);
constinit const Op op::lstsq = giving_op("linalg::lstsq", 2);

namespace {

op::Cutoff cutoff_for(const char* op, const Tensor& a, RankOptions options) {
  const double rounding = static_cast<double>(std::max(a.shape(-2), a.shape(-1))) * epsilon_of(a.dtype());
  const op::Cutoff cutoff{options.rtol.value_or(options.atol > 0 ? 0 : rounding), options.atol};
  if (!(cutoff.relative >= 0 && cutoff.absolute >= 0)) {
    fail<ValueError>(op, "rtol is {} and atol is {}, but both must be at least 0", cutoff.relative,
                     cutoff.absolute);
  }
  return cutoff;
}

/// False for NaN, which so reaches the result.
Tensor is_negligible(const Tensor& s, op::Cutoff cutoff) {
  return s <= maximum(s(ellipsis, Slice(0, 1)) * cutoff.relative, cutoff.absolute);
}

Tensor rank_from(const Tensor& s, op::Cutoff cutoff) {
  return sum(logical_not(is_negligible(s, cutoff)), -1);
}

/// The pseudo-inverse times b, from `u^H b`. Forming the pseudo-inverse first would leave a larger residual.
Tensor shortest_solution(const SvdFactors& factors, Tensor projected, op::Cutoff cutoff) {
  const Tensor dropped = as_column(is_negligible(factors.s, cutoff));
  return matmul(adjoint(factors.vh),
                where(dropped, 0, std::move(projected) / where(dropped, 1, as_column(factors.s))));
}

}  // namespace

Tensor pseudo_inverse(const Tensor& a, op::Cutoff cutoff) {
  const Tensor found = [&] {
    const Pause constant;
    const SvdFactors factors = SvdFactors::of(a);
    return shortest_solution(factors, adjoint(factors.u), cutoff);
  }();
  return run(op::pinv, {}, a, found);
}

Tensor matrix_rank(const Tensor& a, RankOptions options) {
  constexpr const char* name = "linalg::matrix_rank";
  require_matrices(name, a);
  const Pause constant;
  const Tensor matrix = Precision(name, {&a}).working(a);
  const op::Cutoff cutoff = cutoff_for(name, matrix, options);
  const Tensor s = singular_values(matrix);
  refuse_flagged(name, logical_not(all(isfinite(s), -1)), "has no finite norm, and so no rank");
  return rank_from(s, cutoff);
}

Tensor pinv(const Tensor& a, RankOptions options) {
  const Precision precision(op::pinv.name, {&a});
  require_matrices(op::pinv.name, a);
  const Tensor matrix = precision.working(a);
  return precision.result(pseudo_inverse(matrix, cutoff_for(op::pinv.name, matrix, options)));
}

LstsqResult lstsq(const Tensor& a, const Tensor& b, RankOptions options) {
  const char* name = op::lstsq.name;
  const Precision precision(name, {&a, &b});
  require_matrices(name, a);
  require_right_side(name, a, b);
  const Tensor matrix = precision.working(a);
  const Tensor wanted = b.ndim() == 1 ? as_column(precision.working(b)) : precision.working(b);
  const op::Cutoff cutoff = cutoff_for(name, matrix, options);
  const SvdFactors factors = SvdFactors::of(matrix);
  Tensor x = on_columns(matrix, wanted, [&](const Tensor& columns) {
    const Tensor found = [&] {
      const Pause constant;
      return shortest_solution(factors, matmul(adjoint(factors.u), columns), cutoff);
    }();
    return run(op::lstsq, Attributes::of(cutoff), matrix, columns, found);
  });
  const Tensor errors = wanted - matmul(matrix, x);
  Tensor residuals = sum(real(errors * conj(errors)), -2);
  if (b.ndim() == 1) {
    x = squeeze(std::move(x), -1);
    residuals = squeeze(std::move(residuals), -1);
  }
  return {precision.result(std::move(x)), precision.result(std::move(residuals)),
          rank_from(factors.s, cutoff), precision.result(factors.values())};
}

}  // namespace reel::linalg
