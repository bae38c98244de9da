// The ops of this folder that derivative rules attach to, and their attributes.
#pragma once

#include <cstddef>
#include <cstdint>

#include "lib/core/op.hpp"

namespace reel::op {

using detail::Op;

extern const Op flip;   // AxisMask
extern const Op split;  // as concat, whose transpose it is
extern const Op pad;    // a PadWidth for each axis; the second input is the constant

/// One diagonal of the last two axes. The offset lies in [-rows, columns].
struct MatrixDiagonal {
  std::int64_t rows, columns, offset;
};
/// diag_embed is the transpose of diagonal, and so may give matrices that are not square.
extern const Op diagonal, diag_embed, set_diagonal;  // MatrixDiagonal

}  // namespace reel::op

namespace reel::detail {

/// A view of `count` entries along one axis, all of which exist.
Tensor narrow(const Tensor& x, std::size_t axis, std::int64_t start, std::int64_t count,
              std::int64_t step = 1);

}  // namespace reel::detail
