// The norms of matrices, and condition numbers.
#include <cmath>
#include <limits>
#include <utility>

#include "lib/core/fail.hpp"
#include "ops/linalg/arguments.hpp"
#include "ops/linalg/factors.hpp"
#include "ops/linalg/vectors.hpp"
#include "reel/linalg.hpp"
#include "reel/ops/elementwise.hpp"
#include "reel/ops/reduction.hpp"

namespace reel::linalg {

using namespace detail;

namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

void require_order(const char* op, MatrixOrder order) {
  const double size = std::abs(order.number);
  if (order.kind == MatrixOrder::Kind::number && size != 1 && size != 2 && size != infinity) {
    fail<ValueError>(op,
                     "a matrix has no norm of order {}, only 1, 2 and infinity with either sign, frobenius "
                     "and nuclear; for that of its elements, see linalg::vector_norm",
                     order.number);
  }
}

bool is_spectral(MatrixOrder order) {
  return order.kind == MatrixOrder::Kind::number && std::abs(order.number) == 2;
}

/// Every matrix norm but Frobenius's is a vector norm of the singular values, or of the lines' sums.
Tensor norm_of_matrices(const char* op, const Tensor& a, MatrixOrder order) {
  if (order.kind == MatrixOrder::Kind::frobenius) return squeeze(norm_along(op, a, 2, {-2, -1}), {-2, -1});
  const bool sums = order.kind == MatrixOrder::Kind::nuclear;
  const Tensor sizes =
      sums || is_spectral(order) ? singular_values(a) : sum(abs(a), std::abs(order.number) == 1 ? -2 : -1);
  if (order.number < 0 && sizes.shape(-1) == 0) {
    fail<ShapeError>(op, "the empty matrices of {} have no norm of order {}", a.shape(), order.number);
  }
  return squeeze(norm_along(op, sizes, sums ? 1 : std::copysign(infinity, order.number), -1), -1);
}

}  // namespace

Tensor matrix_norm(const Tensor& a, MatrixNormOptions options) {
  constexpr const char* name = "linalg::matrix_norm";
  const Precision precision(name, {&a});
  require_matrices(name, a);
  require_order(name, options.ord);
  Tensor result = precision.result(norm_of_matrices(name, precision.working(a), options.ord));
  return options.keepdims ? per_matrix(std::move(result)) : std::move(result);
}

Tensor norm(const Tensor& x, const NormOptions& options) {
  constexpr const char* name = "linalg::norm";
  const Precision precision(name, {&x});
  resolve_axes(name, options.axes, x.shape());
  const std::size_t count = options.axes.is_all() ? x.shape().size() : options.axes.size();
  if (!options.ord || count <= 1) {
    Tensor result =
        precision.result(norm_along(name, precision.working(x), options.ord.value_or(2), options.axes));
    return options.keepdims ? std::move(result) : squeeze(std::move(result), options.axes);
  }
  if (count > 2) {
    fail<ShapeError>(name, "an order is for one axis or two, not {} of {}; see linalg::vector_norm", count,
                     x.shape());
  }
  require_order(name, *options.ord);
  const Axes axes = options.axes.is_all() ? Axes{0, 1} : options.axes;
  const Tensor matrices = moveaxis(x, axes, {-2, -1});
  require_matrices(name, matrices);
  Tensor result = precision.result(norm_of_matrices(name, precision.working(matrices), *options.ord));
  return options.keepdims ? expand_dims(std::move(result), axes) : std::move(result);
}

Tensor cond(const Tensor& a, MatrixOrder ord) {
  constexpr const char* name = "linalg::cond";
  const Precision precision(name, {&a});
  require_matrices(name, a);
  require_order(name, ord);
  if (a.shape(-2) == 0 || a.shape(-1) == 0) {
    fail<ShapeError>(name, "the empty matrices of {} have no condition number", a.shape());
  }
  const Tensor matrix = precision.working(a);
  if (is_spectral(ord)) {
    const Tensor s = singular_values(matrix);
    const Tensor largest = max(s, -1);
    const Tensor least = min(s, -1);
    return precision.result(
        where(largest == 0, infinity, ord.number > 0 ? largest / least : least / largest));
  }
  require_square(name, a);
  const LuFactors factors = LuFactors::of(matrix);
  return precision.result(
      where(factors.is_singular(), infinity,
            norm_of_matrices(name, matrix, ord) * norm_of_matrices(name, factors.inverse(), ord)));
}

}  // namespace reel::linalg
