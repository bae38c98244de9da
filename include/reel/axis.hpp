// Integer arguments that refuse a bool or a floating number, so that `cumsum(x, true)` does not compile.
#pragma once

#include "reel/shape.hpp"

namespace reel {

/// One axis. A negative one counts from the last.
struct Axis : Dim {
  using Dim::Dim;
};

/// A diagonal of a matrix: 0 is the main one, and positive ones lie above it.
struct Diagonal : Dim {
  using Dim::Dim;
};

}  // namespace reel
