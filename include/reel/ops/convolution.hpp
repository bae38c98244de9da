// Sliding windows over images, which are [batch, channels, height, width] or [channels, height, width].
// Results are stored channels-last, which changes their strides and not their meaning.
#pragma once

#include <initializer_list>
#include <optional>

#include "reel/api.hpp"
#include "reel/shape.hpp"
#include "reel/tensor.hpp"

namespace reel {

/// One number for all spatial axes, or one for each.
class PerAxis {
 public:
  template <class T, class = detail::IfInteger<T>>
  PerAxis(T value) : values_{value} {}
  PerAxis(std::initializer_list<int> values) {
    for (int value : values) values_.push_back(value);
  }
  /// One value for each of `axes` axes. Throws ShapeError, naming `op` and `what`, if the count is wrong.
  REEL_API Shape expand(int axes, const char* op, const char* what) const;

 private:
  Shape values_;
};

struct ConvOptions {
  PerAxis stride = 1;
  /// Zeros added at both ends of each axis.
  PerAxis padding = 0;
  PerAxis dilation = 1;
  int groups = 1;
};

/// Cross-correlation with `weight` [out, in / groups, height, width], plus `bias` [out], as in PyTorch.
REEL_API Tensor conv2d(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias = {},
                       const ConvOptions& options = {});

struct PoolOptions {
  /// The window's size unless told.
  std::optional<PerAxis> stride = {};
  /// At most half the window's size.
  PerAxis padding = 0;
};

/// The largest of each window, or NaN. Padding never wins, and the first of equals takes the gradient.
REEL_API Tensor max_pool2d(const Tensor& x, const PerAxis& size, const PoolOptions& options = {});
/// The mean of each window. Padding counts as zeros.
REEL_API Tensor avg_pool2d(const Tensor& x, const PerAxis& size, const PoolOptions& options = {});

namespace detail {
/// g++ 12 would read `{.stride = 2}`, in place of the size, as the size 2.
struct OptionsWithoutSize {
  std::nullopt_t unused = std::nullopt;
  std::optional<Dim> stride = {}, padding = {};
};
}  // namespace detail
Tensor max_pool2d(const Tensor& x, detail::OptionsWithoutSize options) = delete;
Tensor avg_pool2d(const Tensor& x, detail::OptionsWithoutSize options) = delete;

}  // namespace reel
