// Softmax and the loss built on it.
#pragma once

#include "reel/api.hpp"
#include "reel/axis.hpp"
#include "reel/tensor.hpp"

namespace reel {

/// An element of -inf gets 0. A row of only -inf, or with a NaN or +inf, is NaN.
REEL_API Tensor softmax(Tensor x, Axis axis = -1);
REEL_API Tensor log_softmax(Tensor x, Axis axis = -1);

/// The mean over examples of `-log_softmax(logits)` at each label, in one pass. `logits` is [classes] or
/// [batch, classes, ...]; `labels` holds integers, and has that shape without the classes.
REEL_API Tensor cross_entropy(const Tensor& logits, const Tensor& labels);

}  // namespace reel
