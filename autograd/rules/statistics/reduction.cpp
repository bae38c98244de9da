#include "reel/ops/reduction.hpp"

#include <utility>

#include "autograd/derivative.hpp"
#include "lib/core/element.hpp"
#include "ops/descriptions.hpp"
#include "reel/ops/creation.hpp"
#include "reel/ops/elementwise.hpp"
#include "reel/ops/manipulation.hpp"

namespace reel::detail {
namespace {

/// The input's reduced axes, or else the others.
Axes axes_of(const Step& s, bool reduced) {
  const AxisMask mask = s.attributes().as<op::Reduction>().axes;
  const std::size_t ndim = s.input_shape(0).size();
  Axes axes(std::initializer_list<int>{});
  for (std::size_t axis = 0; axis < ndim; ++axis) {
    if (has_axis(mask, axis) == reduced) axes.push_back(static_cast<int>(axis));
  }
  return axes;
}

/// Gives something of the result's shape the reduced axes back, so that it broadcasts against the input.
Tensor with_kept_axes(Tensor reduced, const Step& s) {
  if (reduced.ndim() == 0 || s.attributes().as<op::Reduction>().keepdims) return reduced;
  Shape shape = s.input_shape(0);
  for (const std::int64_t axis : axes_of(s, true)) shape[axis] = 1;
  return reshape(std::move(reduced), shape);
}

Tensor share_among_ties(Tensor g, const Step& s) {
  const Tensor& x = s.input(0);
  const Tensor chosen = logical_or(x == with_kept_axes(s.output(), s), isnan(x));
  return where(
      chosen,
      with_kept_axes(std::move(g), s).to(compute_dtype(x.dtype())) / sum(chosen, axes_of(s, true), true), 0);
}

/// For each element, the product of the others along the last axis, without dividing.
Tensor product_of_others(const Tensor& x) {
  const std::int64_t length = x.shape(-1);
  if (length <= 1) return ones_like(x);
  const std::int64_t half = divide_up(length, 2);
  const Tensor even = length % 2 == 0 ? x : concat({x, ones_like(x(ellipsis, Slice(0, 1)))}, -1);
  const Tensor left = even(ellipsis, Slice({}, half));
  const Tensor right = even(ellipsis, Slice(half, {}));
  const Tensor other_pairs = product_of_others(left * right);
  return concat({other_pairs * right, other_pairs * left}, -1)(ellipsis, Slice({}, length));
}

Tensor prod_gradient(Tensor g, const Step& s) {
  const Axes reduced = axes_of(s, true);
  Axes order = axes_of(s, false);
  const auto kept = static_cast<int>(order.size());
  if (reduced.size() == 0) return g;
  for (const std::int64_t axis : reduced) order.push_back(static_cast<int>(axis));
  std::vector<int> inverse(order.size());
  for (std::size_t i = 0; i < order.size(); ++i) inverse[order.begin()[i]] = static_cast<int>(i);

  const Tensor moved = transpose(s.input(0), order);
  const Tensor others = reshape(product_of_others(flatten(moved, kept)), moved.shape());
  return with_kept_axes(std::move(g), s) * transpose(others, inverse);
}

}  // namespace

void define_statistics_derivatives() {
  using namespace keep;
  define(op::sum, {nothing, REEL_FORMULA(broadcast_to(with_kept_axes(std::move(g), s), s.input_shape(0)))});
  define(op::prod, {first, prod_gradient});
  define(op::min, {first | result, share_among_ties});
  define(op::max, {first | result, share_among_ties});
}

}  // namespace reel::detail
