// Derivatives of reading and writing by index. A write's inputs are its values, the positions and the target.
#include "reel/ops/indexing.hpp"

#include <utility>

#include "autograd/derivative.hpp"
#include "lib/core/element.hpp"
#include "ops/indexing/descriptions.hpp"
#include "ops/operands.hpp"
#include "reel/ops/creation.hpp"
#include "reel/ops/elementwise.hpp"
#include "reel/ops/manipulation.hpp"
#include "reel/ops/reduction.hpp"

namespace reel::detail {
namespace {

Tensor picked(Tensor x, const Step& s) { return run(op::gather, s.attributes(), std::move(x), s.input(1)); }

Tensor spread(Tensor values, const Step& s) {
  return run(op::gather_gradient, s.attributes(), std::move(values), s.input(1));
}

/// For each write in row-major order, the previous and the next one to the same element, or -1. One more
/// entry, -1, is what the index -1 finds.
struct Neighbours {
  Tensor previous, next;
};

Neighbours neighbours_of(const Tensor& positions, const Step& s) {
  const DeviceScope device(positions.device());
  const Tensor writes = arange(positions.size());
  const Tensor previous =
      flatten(run(op::previous_write, s.attributes(), reshape(writes, positions.shape()), positions));
  return {concat({previous, full({1}, -1)}),
          index_set(index_set(full({positions.size() + 1}, -1), previous, writes), -1, -1)};
}

Tensor to_last_writes(Tensor g, const Step& s) {
  const Tensor& positions = s.input(1);
  Tensor all = picked(std::move(g), s);
  if (positions.size() == 1 || all.size() == 0) return all;
  const Tensor is_last = neighbours_of(positions, s).next(Slice({}, -1)) < 0;
  return where(reshape(is_last, positions.shape()), std::move(all), 0);
}

Tensor to_unwritten(Tensor g, const Step& s) {
  const Tensor zero = new_number("scatter_set", 0, g.dtype());
  return run(op::scatter(ScatterKind::set), s.attributes(), zero, s.input(1), std::move(g));
}

/// For each factor, the product of those that its links lead to. Every round doubles the links' reach.
Tensor product_along(const Tensor& factors, Tensor links) {
  Tensor product = take(factors, links);
  while (any(links >= 0)) {
    product = product * take(product, links);
    links = take(links, links);
  }
  return product;
}

/// Each factor's gradient is the product of the others, which is formed without dividing.
template <bool has_target>
Tensor to_factors(Tensor g, const Step& s) {
  const DType dtype = compute_dtype(g.dtype());
  Tensor outer = converted(picked(std::move(g), s), dtype);
  if (has_target) outer = std::move(outer) * conj(picked(s.input(2), s));
  if (s.input(1).size() == 1 || outer.size() == 0) return outer;
  const Shape shape = outer.shape();
  const DeviceScope device(outer.device());
  const Tensor factors = concat({flatten(broadcast_to(conj(s.input(0)), shape)), ones({1}, dtype)});
  const auto [previous, next] = neighbours_of(broadcast_to(s.input(1), shape), s);
  const Tensor others = product_along(factors, previous) * product_along(factors, next);
  return std::move(outer) * reshape(others(Slice({}, -1)), shape);
}

Tensor to_multiplied(Tensor g, const Step& s) {
  return run(op::scatter(ScatterKind::multiply), s.attributes(), conj(s.input(0)), s.input(1), std::move(g));
}

Tensor attains(const Tensor& candidate, Tensor extreme) {
  return logical_or(candidate == std::move(extreme), isnan(candidate));
}

enum class Receiver : std::uint8_t { segment, values, target };

template <Receiver receiver>
Tensor share_among_ties(Tensor g, const Step& s) {
  const DType dtype = compute_dtype(g.dtype());
  const Tensor chosen_values = attains(s.input(0), picked(s.output(), s));
  const Tensor chosen_target = receiver == Receiver::segment ? Tensor() : attains(s.input(2), s.output());
  Tensor ties = spread(chosen_values.to(int64), s);
  if (receiver != Receiver::segment) ties += chosen_target;
  Tensor share = converted(std::move(g), dtype) / maximum(std::move(ties), 1);
  return receiver == Receiver::target ? where(chosen_target, std::move(share), 0)
                                      : where(chosen_values, picked(std::move(share), s), 0);
}

}  // namespace

void define_indexing_derivatives() {
  using namespace keep;
  define(op::slice, {nothing, REEL_FORMULA(run(op::unslice, s.attributes(), std::move(g)))});
  define(op::unslice, {nothing, REEL_FORMULA(run(op::slice, s.attributes(), std::move(g)))});
  define(op::take, {second, REEL_FORMULA(run(op::scatter_add, s.attributes(), std::move(g), s.input(1)))});
  define(op::scatter_add, {second, REEL_FORMULA(run(op::take, s.attributes(), std::move(g), s.input(1)))});
  define(op::gather, {second, spread});
  define(op::gather_gradient, {second, picked});

  constexpr std::uint8_t inputs = first | second | third;
  define(op::scatter(ScatterKind::set), {second, to_last_writes}, {}, {second, to_unwritten});
  define(op::scatter(ScatterKind::add), {second, picked}, {}, {nothing, pass_on});
  define(op::segment(ScatterKind::add), {second, picked});
  define(op::scatter(ScatterKind::multiply), {inputs, to_factors<true>}, {}, {first | second, to_multiplied});
  define(op::segment(ScatterKind::multiply), {first | second, to_factors<false>});
  for (const ScatterKind kind : {ScatterKind::min, ScatterKind::max}) {
    define(op::scatter(kind), {inputs | result, share_among_ties<Receiver::values>}, {},
           {inputs | result, share_among_ties<Receiver::target>});
    define(op::segment(kind), {first | second | result, share_among_ties<Receiver::segment>});
  }
}

}  // namespace reel::detail
