// The derivative of the one distribution that has any.
#include <utility>

#include "autograd/derivative.hpp"
#include "ops/random/draw.hpp"
#include "reel/ops/elementwise.hpp"

namespace reel::detail {

void define_random_derivatives() {
  define(op::gamma,
         {keep::first | keep::result, REEL_FORMULA(std::move(g) * gamma_slope(s.input(0), s.output()))});
}

}  // namespace reel::detail
