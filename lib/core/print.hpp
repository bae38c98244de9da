// What the types that print numbers share.
#pragma once

#include <iosfwd>

#include "reel/tensor.hpp"

namespace reel::detail {

/// With the stream's precision, if one was set.
PrintOptions print_options_of(const std::ostream& out);

}  // namespace reel::detail
