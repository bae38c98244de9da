#include "autograd/derivative.hpp"

namespace reel::detail {

void define_linalg_derivatives() {}

}  // namespace reel::detail
