// The ops that draw from a distribution.
#pragma once

#include "lib/core/kernels/sampling.hpp"
#include "lib/core/op.hpp"

namespace reel::detail {

// An op's kernel is told the distribution by its attributes. It has one input if a tensor gives the
// parameters.
namespace op {
extern const Op uniform, normal, truncated_normal, exponential, gamma, integers, bernoulli, poisson,
    categorical_from_weights, categorical_from_logits, permutation, choice;
}  // namespace op

/// Checks the distribution's parameter, or each of the optional `parameters`; the caller checks the rest.
Tensor draw(const Op& op, random::Generator& generator, const Distribution& distribution, const Shape& shape,
            DType dtype, const Tensor* parameters = nullptr);

/// The derivative of gamma draws with respect to their concentrations, as float64. It has none itself.
Tensor gamma_slope(const Tensor& concentrations, const Tensor& draws);

}  // namespace reel::detail
