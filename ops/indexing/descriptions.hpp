// The ops that read and write picked elements.
//
// The attributes of each are a list of Cut, and its second input holds positions. The `indexed` axes leave
// the result; a position is a row-major one within them, and is known to be in range. The positions broadcast
// against the result, and alone vary along its `insert` axes.
#pragma once

#include <span>

#include "lib/core/kernels/indexing.hpp"
#include "ops/descriptions.hpp"

namespace reel::op {

using Cuts = std::span<const Cut>;

/// Of the result of the cuts.
Shape shape_after(Cuts cuts);
/// Of the tensor that they cut.
Shape shape_before(Cuts cuts);

extern const Op gather;
/// The transpose of gather.
extern const Op gather_gradient;

/// Inputs: values, positions, and the tensor to write them to. That comes last so that its derivative may
/// overwrite the gradient. Not for exchange.
const Op& scatter(detail::ScatterKind kind);
/// The same without a third input: it starts from the value that changes nothing. Not for set or exchange.
const Op& segment(detail::ScatterKind kind);

/// From one int64 label for each position, the label of the previous write to the same element, or -1.
extern const Op previous_write;

}  // namespace reel::op
