// Derivatives of scans and sorts.
#include <limits>
#include <utility>

#include "autograd/derivative.hpp"
#include "autograd/rules/statistics/sequences.hpp"
#include "ops/operands.hpp"
#include "ops/statistics/descriptions.hpp"
#include "reel/ops/creation.hpp"
#include "reel/ops/elementwise.hpp"
#include "reel/ops/indexing.hpp"

namespace reel::detail {
namespace {

ScanPath forward(const Step& s) { return s.attributes().as<ScanPath>(); }
ScanPath backward(const Step& s) { return {forward(s).axis, !forward(s).reverse}; }

/// The gradient for each total, through all the later ones too, if each took in the one before times its
/// factor.
Tensor carried_back(const Tensor& g, const Tensor& factors, const Step& s) {
  return run(op::recurrence, Attributes::of(backward(s)), g, conj(delayed(factors, backward(s), 0)));
}

Tensor factors_gradient(const Tensor& g, const Tensor& factors, const Scalar& before_first, const Step& s) {
  return carried_back(g, factors, s) * conj(delayed(s.output(), forward(s), before_first));
}

/// Entry i gets exp(x[i] - y[j]) of the gradient for each later total y[j]. That is split into steps from one
/// total to the next, none of which can overflow; in float64, as there may be millions to multiply.
Tensor logcumsumexp_gradient(Tensor g, const Step& s) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const Tensor x = converted(s.input(0), float64);
  // Large float32 totals have lost the digits that tell the shares.
  const Tensor totals = s.output().dtype() == float64 ? s.output() : run(op::logcumsumexp, s.attributes(), x);
  // As in logsumexp, a total of nothing passes no gradient on.
  const Tensor shift = where(totals == -infinity, 0, totals);
  const Tensor steps = exp(delayed(totals, forward(s), -infinity) - shift);
  return carried_back(converted(std::move(g), float64), steps, s) * exp(x - shift);
}

Tensor to_positions(Tensor g, const Step& s, std::int64_t axis) {
  const DeviceScope device(g.device());
  Tensor gradient = zeros(s.input_shape(0), g.dtype());
  return scatter_add(std::move(gradient), s.output(1), std::move(g), axis);
}

}  // namespace

void define_sequence_derivatives() {
  using namespace keep;
  define(op::cumsum, {nothing, REEL_FORMULA(run(op::cumsum, Attributes::of(backward(s)), std::move(g)))});
  define(op::cumprod, {first | result, REEL_FORMULA(factors_gradient(g, s.input(0), 1, s))});
  define(op::recurrence, {second, REEL_FORMULA(carried_back(g, s.input(1), s))},
         {second | result, REEL_FORMULA(factors_gradient(g, s.input(1), 0, s))});
  define(op::logcumsumexp, {first | result, logcumsumexp_gradient});
  for (const Op* op : {&op::cummax, &op::cummin})
    define(*op, {second_result, REEL_FORMULA(to_positions(std::move(g), s, forward(s).axis))});
  for (const Op* op : {&op::sort, &op::top_k})
    define(*op, {second_result, REEL_FORMULA(to_positions(std::move(g), s, -1))});
}

}  // namespace reel::detail
