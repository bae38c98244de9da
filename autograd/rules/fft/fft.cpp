// Derivatives of the Fourier transforms.
#include "autograd/derivative.hpp"
#include "ops/fft/transform.hpp"

namespace reel::detail {
namespace {

Tensor apply_adjoint(Tensor g, const Step& step) {
  const auto transform = step.attributes().as<fourier::Transform>();
  return fourier::apply(fourier::adjoint(transform, step.input_shape(0)[transform.axis]), g);
}

}  // namespace

void define_fft_derivatives() {
  for (const Op& op : fourier::transform_ops()) define(op, {keep::nothing, apply_adjoint});
}

}  // namespace reel::detail
