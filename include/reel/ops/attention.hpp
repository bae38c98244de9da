// Attention, with PyTorch's meaning.
#pragma once

#include <optional>

#include "reel/api.hpp"
#include "reel/tensor.hpp"

namespace reel {

struct AttentionOptions {
  /// Query `i` sees the keys up to `i`.
  bool causal = false;
  /// Broadcasts to [..., queries, keys]. A bool_ one says what may be seen; a floating one is added.
  std::optional<Tensor> mask = {};
  /// One over the root of the width, unless told.
  std::optional<double> scale = {};
};

/// `softmax(q k^T scale) v`, for [..., queries, width], [..., keys, width] and [..., keys, any]. A query that
/// sees no key gives zeros. It holds all the scores in memory.
REEL_API Tensor scaled_dot_product_attention(const Tensor& q, const Tensor& k, const Tensor& v,
                                             const AttentionOptions& options = {});

}  // namespace reel
