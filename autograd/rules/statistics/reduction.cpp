#include "reel/ops/reduction.hpp"

#include <utility>
#include <vector>

#include "autograd/derivative.hpp"
#include "autograd/rules/statistics/sequences.hpp"
#include "lib/core/element.hpp"
#include "ops/descriptions.hpp"
#include "ops/operands.hpp"
#include "ops/statistics/descriptions.hpp"
#include "reel/ops/creation.hpp"
#include "reel/ops/elementwise.hpp"
#include "reel/ops/manipulation.hpp"

namespace reel::detail {
namespace {

Axes reduced_axes(const Step& s) {
  const AxisMask mask = s.attributes().as<op::Reduction>().axes;
  Axes axes(std::initializer_list<int>{});
  for (std::size_t axis = 0; mask >> axis != 0; ++axis) {
    if (has_axis(mask, axis)) axes.push_back(static_cast<int>(axis));
  }
  return axes;
}

/// Gives something of the result's shape the reduced axes back, so that it broadcasts against the input.
Tensor with_kept_axes(Tensor reduced, const Step& s) {
  if (reduced.ndim() == 0 || s.attributes().as<op::Reduction>().keepdims) return reduced;
  Shape shape = s.input_shape(0);
  for (const std::int64_t axis : reduced_axes(s)) shape[axis] = 1;
  return reshape(std::move(reduced), shape);
}

Tensor share_among_ties(Tensor g, const Step& s) {
  const Tensor& x = s.input(0);
  const Tensor chosen = logical_or(x == with_kept_axes(s.output(), s), isnan(x));
  return where(
      chosen,
      with_kept_axes(std::move(g), s).to(compute_dtype(x.dtype())) / sum(chosen, reduced_axes(s), true), 0);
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
  const AxisMask reduced = s.attributes().as<op::Reduction>().axes;
  // Partial products leave the range of 16 bits sooner than the whole does.
  const Tensor x = converted(s.input(0), compute_dtype(s.input(0).dtype()));
  const std::vector<int> order = reduced_last_order(x.shape().size(), reduced);
  std::vector<int> inverse(order.size());
  Shape moved;
  for (const int axis : order) {
    inverse[axis] = static_cast<int>(moved.size());
    moved.push_back(x.shape(axis));
  }
  const Tensor others = reshape(product_of_others(with_reduced_axes_last(x, reduced)), moved);
  return with_kept_axes(std::move(g), s) * conj(transpose(others, inverse));
}

}  // namespace

void define_statistics_derivatives() {
  using namespace keep;
  define(op::sum, {nothing, REEL_FORMULA(broadcast_to(with_kept_axes(std::move(g), s), s.input_shape(0)))});
  define(op::prod, {first, prod_gradient});
  define(op::min, {first | result, share_among_ties});
  define(op::max, {first | result, share_among_ties});
  define_sequence_derivatives();
}

}  // namespace reel::detail
