// Derivatives of the ops that only move elements: each is the move in the other direction.
#include <utility>
#include <vector>

#include "autograd/derivative.hpp"
#include "ops/descriptions.hpp"
#include "reel/ops/manipulation.hpp"

namespace reel::detail {
namespace {

Tensor transpose_back(Tensor g, const Step& s) {
  const Shape order = s.attributes().as_shape();
  Shape inverse = order;
  for (std::int64_t axis = 0; axis < std::ssize(order); ++axis) inverse[order[axis]] = axis;
  return run(op::transpose, Attributes::of_shape(inverse), std::move(g));
}

void split_among_parts(std::span<Tensor> for_inputs, std::span<Tensor> for_results, const Step& s) {
  const std::span<const std::int64_t> attributes = s.attributes().as_list<std::int64_t>();
  PooledVector<op::Cut> cuts;
  for (const std::int64_t length : for_results[0].shape())
    cuts.push_back({op::Cut::Kind::range, 0, 1, length, length});
  op::Cut& cut = cuts[attributes[0]];
  for (std::size_t i = 0; i < for_inputs.size(); ++i, cut.start += cut.count) {
    cut.count = attributes[i + 1];
    for_inputs[i] = run(op::slice, Attributes::of_list(cuts.data(), cuts.size()), for_results[0]);
  }
}

void stack_parts(std::span<Tensor> for_inputs, std::span<Tensor> for_results, const Step& s) {
  for_inputs[0] =
      stack({for_results.begin(), for_results.end()}, static_cast<int>(s.attributes().as<std::int64_t>()));
}

}  // namespace

void define_arrangement_derivatives() {
  using namespace keep;
  for (const Op* op : {&op::alias, &op::contiguous, &op::broadcast_to}) define(*op, {nothing, pass_on});
  define(op::reshape, {nothing, REEL_FORMULA(reshape(std::move(g), s.input_shape(0)))});
  define(op::transpose, {nothing, transpose_back});
  define_specially(op::concat, {.joint = split_among_parts});
  define_specially(op::unstack, {.joint = stack_parts});
}

}  // namespace reel::detail
