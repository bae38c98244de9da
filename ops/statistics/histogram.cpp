// Counting elements by bin.
#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "lib/core/element.hpp"
#include "lib/core/fail.hpp"
#include "ops/operands.hpp"
#include "ops/statistics/descriptions.hpp"
#include "reel/ops/creation.hpp"
#include "reel/ops/elementwise.hpp"
#include "reel/ops/indexing.hpp"
#include "reel/ops/manipulation.hpp"
#include "reel/ops/reduction.hpp"
#include "reel/ops/scan.hpp"
#include "reel/ops/sorting.hpp"
#include "reel/ops/statistics.hpp"

namespace reel {

using namespace detail;

namespace {

using Weights = std::optional<Tensor>;

void check_weights(const char* name, const Tensor& x, const Weights& weights) {
  if (weights && checked(name, *weights).shape != x.shape()) {
    fail<ShapeError>(name, "the weights are {}, but the elements are {}", weights->shape(), x.shape());
  }
}

/// In 64 bits, since a bin may take millions of weights one after another.
Tensor totals_by_bin(const Tensor& bins, std::int64_t count, const Weights& weights) {
  const DeviceScope device(bins.device());
  if (!weights) return scatter_add(zeros({count}, int64), bins, 1, 0);
  const DType wide = promote_types(weights->dtype(), is_inexact(weights->dtype()) ? float64 : int64);
  return scatter_add(zeros({count}, wide), bins, converted(flatten(*weights), wide), 0);
}

Tensor in_dtype_of(const Weights& weights, Tensor totals) {
  if (!weights || !is_inexact(weights->dtype())) return totals;
  return converted(std::move(totals), weights->dtype());
}

Tensor even_edges(const Tensor& x, std::int64_t bins, const std::optional<HistogramRange>& given) {
  if (bins < 1 || bins == std::numeric_limits<std::int64_t>::max())
    fail<ValueError>("histogram", "there cannot be {} bins", bins);
  auto [low, high] = given.value_or(HistogramRange(0, 1));
  if (!given && x.size() != 0) {
    low = min(x).item<double>();
    high = max(x).item<double>();
  }
  if (!std::isfinite(low) || !std::isfinite(high) || low > high) {
    fail<ValueError>("histogram", "the range from {} to {} must be finite, and ascend", low, high);
  }
  const double margin = low == high ? 0.5 : 0;
  const DeviceScope device(x.device());
  Tensor edges = linspace(low - margin, high + margin, bins + 1,
                          is_floating(x.dtype()) ? compute_dtype(x.dtype()) : float64);
  if (!all(diff(edges) > 0)) {
    fail<ValueError>("histogram", "{} cannot tell {} bins apart between {} and {}", edges.dtype(), bins, low,
                     high);
  }
  return edges;
}

Histogram count_between(const Tensor& x, const Tensor& edges, const HistogramOptions& options) {
  check_weights("histogram", x, options.weights);
  const DType dtype = comparison_dtype(x.dtype(), edges.dtype());
  const Tensor elements = converted(flatten(x), dtype);
  const std::int64_t bins = edges.size() - 1;
  // Slot 0 takes what lies below the edges, and the last slot what lies above.
  const Tensor slots = where(elements == converted(edges(-1), dtype), bins,
                             searchsorted(edges, elements, {.side = SearchSide::right}));
  Tensor counts = totals_by_bin(slots, bins + 2, options.weights)(Slice(1, -1));
  if (!options.density) return {in_dtype_of(options.weights, std::move(counts)), edges};

  const DType given = promote_types(x.dtype(), options.weights ? options.weights->dtype() : bool_);
  counts = converted(counts, promote_types(counts.dtype(), float64));
  return {converted(counts / sum(counts) / diff(converted(edges, float64)),
                    is_inexact(given) ? given : default_dtype()),
          edges};
}

}  // namespace

Tensor bincount(const Tensor& x, const BincountOptions& options) {
  if (checked("bincount", x).dtype != bool_) require_integers("bincount", "elements", impl(x));
  if (x.ndim() != 1) fail<ShapeError>("bincount", "expected a vector, but the shape is {}", x.shape());
  check_weights("bincount", x, options.weights);
  std::int64_t count = options.minlength.value;
  if (count < 0) fail<ValueError>("bincount", "the minlength {} is negative", count);
  if (x.size() != 0) {
    const auto lowest = min(x).item<std::int64_t>();
    const auto highest = max(x).item<std::int64_t>();
    if (lowest < 0 || highest == std::numeric_limits<std::int64_t>::max()) {
      fail<IndexError>("bincount", "there is no bin for {}: they are numbered from 0",
                       lowest < 0 ? lowest : highest);
    }
    count = std::max(count, highest + 1);
  }
  return in_dtype_of(options.weights, totals_by_bin(converted(x, int64), count, options.weights));
}

Histogram histogram(const Tensor& x, Dim bins, const HistogramOptions& options) {
  checked_ordered("histogram", x);
  return count_between(x, even_edges(x, bins.value, options.range), options);
}

Histogram histogram(const Tensor& x, const Tensor& edges, const HistogramOptions& options) {
  checked_ordered("histogram", x);
  require_ascending("histogram", "edges", edges, 2);
  if (options.range) fail<ValueError>("histogram", "the edges are given, so there can be no range");
  return count_between(x, edges, options);
}

}  // namespace reel
