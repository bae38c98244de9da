// Derivatives of the Fourier transforms, and of the one distribution that has any.
#include <utility>

#include "autograd/derivative.hpp"
#include "ops/fft/transform.hpp"
#include "ops/random/draw.hpp"
#include "reel/ops/elementwise.hpp"

namespace reel::detail {
namespace {

Tensor apply_adjoint(Tensor g, const Step& step) {
  const auto transform = step.attributes().as<fourier::Transform>();
  return fourier::apply(fourier::adjoint(transform, step.input_shape(0)[transform.axis]), g);
}

}  // namespace

void define_fft_derivatives() {
  for (const Op& op : fourier::transform_ops()) define(op, {keep::nothing, apply_adjoint});
  define(op::gamma,
         {keep::first | keep::result, REEL_FORMULA(std::move(g) * gamma_slope(s.input(0), s.output()))});
}

}  // namespace reel::detail
