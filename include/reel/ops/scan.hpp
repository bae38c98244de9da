// Running totals along an axis, or over the flattened tensor without one.
#pragma once

#include <optional>

#include "reel/api.hpp"
#include "reel/axis.hpp"
#include "reel/ops/sorting.hpp"
#include "reel/tensor.hpp"

namespace reel {

struct ScanOptions {
  /// Leaves each entry out of its own total, so that the first total is that of nothing.
  bool exclusive = false;
  /// Runs from the last entry to the first.
  bool reverse = false;
};
/// Integers and bools give int64. Floating totals are carried in float64.
REEL_API Tensor cumsum(const Tensor& x, std::optional<Axis> axis = {}, ScanOptions options = {});
/// Its derivatives never divide by `x`, and so hold at zeros.
REEL_API Tensor cumprod(const Tensor& x, std::optional<Axis> axis = {}, ScanOptions options = {});
/// `log(cumsum(exp(x)))`, without overflow.
REEL_API Tensor logcumsumexp(const Tensor& x, std::optional<Axis> axis = {}, ScanOptions options = {});

struct CumulativeOptions {
  /// Puts the total of nothing first, which makes the axis one longer.
  bool include_initial = false;
  /// `x` is converted to this, and the result has it.
  std::optional<DType> dtype = {};
};
/// The Array API's forms, which need an axis unless `x` is a vector.
REEL_API Tensor cumulative_sum(const Tensor& x, std::optional<Axis> axis = {},
                               CumulativeOptions options = {});
REEL_API Tensor cumulative_prod(const Tensor& x, std::optional<Axis> axis = {},
                                CumulativeOptions options = {});

/// The extreme so far, and its position: the latest among equals, which gets the gradient. NaN wins.
REEL_API ValuesAndIndices cummax(const Tensor& x, std::optional<Axis> axis = {});
REEL_API ValuesAndIndices cummin(const Tensor& x, std::optional<Axis> axis = {});

struct DiffOptions {
  Axis axis = -1;
  /// How many times the difference is taken.
  int n = 1;
  /// Joined to `x` first. One with no axes stands for one entry.
  std::optional<Tensor> prepend = {}, append = {};
};
/// Each entry less the one before it; for bools, whether they differ.
REEL_API Tensor diff(const Tensor& x, const DiffOptions& options = {});

}  // namespace reel
