#include "autograd/derivative.hpp"

namespace reel::detail {

void define_fft_derivatives() {}

}  // namespace reel::detail
