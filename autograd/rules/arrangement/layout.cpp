// Derivatives of the ops that only move elements: each is the move in the other direction.
#include <utility>
#include <vector>

#include "autograd/derivative.hpp"
#include "ops/arrangement/descriptions.hpp"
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
  run_into(for_inputs, op::split, s.attributes(), for_results[0]);
}

void join_parts(std::span<Tensor> for_inputs, std::span<Tensor> for_results, const Step& s) {
  for_inputs[0] = concat({for_results.begin(), for_results.end()}, s.attributes().as<std::int64_t>());
}

Tensor without_border(Tensor g, const Step& s) {
  const std::span<const PadWidth> widths = s.attributes().as_list<PadWidth>();
  const Shape shape = s.input_shape(0);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (g.shape()[axis] != shape[axis]) g = narrow(g, axis, widths[axis].before, shape[axis]);
  }
  return g;
}

std::int64_t offset_of(const Step& s) { return s.attributes().as<op::MatrixDiagonal>().offset; }

void stack_parts(std::span<Tensor> for_inputs, std::span<Tensor> for_results, const Step& s) {
  for_inputs[0] = stack({for_results.begin(), for_results.end()}, s.attributes().as<std::int64_t>());
}

}  // namespace

void define_arrangement_derivatives() {
  using namespace keep;
  for (const Op* op : {&op::alias, &op::contiguous, &op::broadcast_to}) define(*op, {nothing, pass_on});
  define(op::reshape, {nothing, REEL_FORMULA(reshape(std::move(g), s.input_shape(0)))});
  define(op::transpose, {nothing, transpose_back});
  define_specially(op::concat, {.joint = split_among_parts});
  define_specially(op::unstack, {.joint = stack_parts});
  define_specially(op::split, {.joint = join_parts});
  define(op::flip, {nothing, REEL_FORMULA(run(op::flip, s.attributes(), std::move(g)))});
  define(op::pad, {nothing, without_border});
  define(op::diagonal, {nothing, REEL_FORMULA(run(op::diag_embed, s.attributes(), std::move(g)))});
  define(op::diag_embed, {nothing, REEL_FORMULA(run(op::diagonal, s.attributes(), std::move(g)))});
  define(op::set_diagonal, {nothing, REEL_FORMULA(set_diagonal(std::move(g), 0, offset_of(s)))},
         {nothing, REEL_FORMULA(diagonal(g, offset_of(s)))});
}

}  // namespace reel::detail
