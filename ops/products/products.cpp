// The products that are special cases of a contraction.
#include "reel/ops/products.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "lib/core/axes.hpp"
#include "lib/core/fail.hpp"
#include "lib/core/tensor_impl.hpp"
#include "ops/products/contraction.hpp"
#include "reel/ops/elementwise.hpp"
#include "reel/ops/manipulation.hpp"

namespace reel {

using namespace detail;

namespace {

Labels numbered(std::size_t first, std::size_t count) {
  Labels labels;
  while (labels.size() < count) labels.push_back(static_cast<std::int64_t>(first + labels.size()));
  return labels;
}

void require_equal_lengths(const char* caller, const Shape& a, std::size_t a_axis, const Shape& b,
                           std::size_t b_axis) {
  if (a[a_axis] != b[b_axis]) {
    fail<ShapeError>(caller, "cannot sum over axis {} of {} and axis {} of {}: the lengths {} and {} differ",
                     a_axis, a, b_axis, b, a[a_axis], b[b_axis]);
  }
}

Tensor sum_over_pairs(const char* caller, const Tensor& a, const Tensor& b, const Axes& a_axes,
                      const Axes& b_axes) {
  const Shape& left = checked(caller, a).shape;
  const Shape& right = checked(caller, b).shape;
  const AxisMask left_summed = resolve_axes(caller, a_axes, left);
  const AxisMask right_summed = resolve_axes(caller, b_axes, right);
  require_ndim(caller, left.size() + right.size() - 2 * a_axes.size());
  std::array factors{Factor{a, numbered(0, left.size())}, Factor{b, numbered(left.size(), right.size())}};
  for (std::size_t i = 0; i < a_axes.size(); ++i) {
    const std::size_t a_axis = resolve_axis(caller, a_axes.begin()[i], left);
    const std::size_t b_axis = resolve_axis(caller, b_axes.begin()[i], right);
    require_equal_lengths(caller, left, a_axis, right, b_axis);
    factors[1].labels[b_axis] = factors[0].labels[a_axis];
  }
  LabelLengths lengths(left.begin(), left.end());
  lengths.insert(lengths.end(), right.begin(), right.end());
  Labels output;
  for (std::size_t label = 0; label < lengths.size(); ++label) {
    if (!has_axis(left_summed | right_summed << left.size(), label))
      output.push_back(static_cast<std::int64_t>(label));
  }
  return contract(caller, factors, output, lengths);
}

/// `count` axes from `first` on.
Axes run_of_axes(std::int64_t first, std::int64_t count) {
  Axes axes(std::initializer_list<int>{});
  for (std::int64_t i = 0; i < count; ++i) axes.push_back(static_cast<int>(first + i));
  return axes;
}

bool either_is_a_number(const char* caller, const Tensor& a, const Tensor& b) {
  return std::min(checked(caller, a).ndim(), checked(caller, b).ndim()) == 0;
}

}  // namespace

Tensor tensordot(const Tensor& a, const Tensor& b, Dim count) {
  constexpr const char* name = "tensordot";
  const Shape& left = checked(name, a).shape;
  const Shape& right = checked(name, b).shape;
  if (count.value < 0 || count.value > std::min(std::ssize(left), std::ssize(right)))
    fail<ShapeError>(name, "cannot sum over {} axes of {} and {}", count.value, left, right);
  return sum_over_pairs(name, a, b, run_of_axes(-count.value, count.value), run_of_axes(0, count.value));
}

Tensor tensordot(const Tensor& a, const Tensor& b, const Axes& a_axes, const Axes& b_axes) {
  constexpr const char* name = "tensordot";
  if (a_axes.is_all() || b_axes.is_all())
    fail<ValueError>(name, "{{}} could mean all axes or none: list them, or give their count");
  if (a_axes.size() != b_axes.size())
    fail<ShapeError>(name, "the axes come in pairs, but {} and {} are listed", a_axes.size(), b_axes.size());
  return sum_over_pairs(name, a, b, a_axes, b_axes);
}

Tensor vecdot(const Tensor& a, const Tensor& b, Axis axis) {
  constexpr const char* name = "vecdot";
  const Shape& left = checked(name, a).shape;
  const Shape& right = checked(name, b).shape;
  const std::size_t a_axis = resolve_axis(name, axis.value, left);
  const std::size_t b_axis = resolve_axis(name, axis.value, right);
  require_equal_lengths(name, left, a_axis, right, b_axis);
  const Shape result = broadcast_shapes(name, splice(left, a_axis, 1, {}), splice(right, b_axis, 1, {}));
  const auto labelled = [&](Tensor x, std::size_t summed) {
    const std::size_t others = x.shape().size() - 1;
    return Factor{std::move(x), splice(numbered(result.size() - others, others), summed, 0, {result.size()})};
  };
  std::array factors{labelled(conj(a), a_axis), labelled(b, b_axis)};
  LabelLengths lengths(result.begin(), result.end());
  lengths.push_back(left[a_axis]);
  return contract(name, factors, numbered(0, result.size()), lengths);
}

Tensor vdot(const Tensor& a, const Tensor& b) {
  if (checked("vdot", a).size != checked("vdot", b).size)
    fail<ShapeError>("vdot", "{} and {} differ in their number of elements", a.shape(), b.shape());
  return vecdot(flatten(a), flatten(b));
}

Tensor dot(const Tensor& a, const Tensor& b) {
  if (either_is_a_number("dot", a, b)) return a * b;
  if (a.ndim() > 1 && b.ndim() > 2) {
    fail<ShapeError>(
        "dot",
        "the product of {} and {} is ambiguous: use matmul to pair the batches, or tensordot for all "
        "their combinations",
        a.shape(), b.shape());
  }
  return sum_over_pairs("dot", a, b, -1, b.ndim() == 1 ? -1 : -2);
}

Tensor inner(const Tensor& a, const Tensor& b) {
  return either_is_a_number("inner", a, b) ? a * b : sum_over_pairs("inner", a, b, -1, -1);
}

Tensor outer(const Tensor& a, const Tensor& b) {
  count_elements("outer", {checked("outer", a).size, checked("outer", b).size});
  return reshape(a, {a.size(), 1}) * reshape(b, {1, b.size()});
}

Tensor kron(const Tensor& a, const Tensor& b) {
  const Shape& left = checked("kron", a).shape;
  const Shape& right = checked("kron", b).shape;
  // Each axis of the result splits into a's and b's. Those of length 1 are left out, to stay within max_ndim.
  Shape a_spread;
  Shape b_spread;
  Shape result;
  for (auto from_last = std::max(std::ssize(left), std::ssize(right)); from_last > 0; --from_last) {
    const std::int64_t blocks = from_last <= std::ssize(left) ? left[-from_last] : 1;
    const std::int64_t each = from_last <= std::ssize(right) ? right[-from_last] : 1;
    result.push_back(count_elements("kron", {blocks, each}));
    for (const auto& [in_a, in_b] : {std::pair<std::int64_t, std::int64_t>{blocks, 1}, {1, each}}) {
      if (in_a * in_b == 1) continue;
      require_ndim("kron", a_spread.size() + 1);
      a_spread.push_back(in_a);
      b_spread.push_back(in_b);
    }
  }
  count_elements("kron", result);
  return reshape(reshape(a, a_spread) * reshape(b, b_spread), result);
}

}  // namespace reel
