// Sorting, searching and sets. Positions and counts are int64.
#pragma once

#include <cstdint>
#include <optional>

#include "reel/api.hpp"
#include "reel/axis.hpp"
#include "reel/scalar.hpp"
#include "reel/tensor.hpp"

namespace reel {

struct SortOptions {
  bool descending = false;
};
/// Stable, in either direction, and NaN comes last in both.
REEL_API Tensor sort(const Tensor& x, Axis axis = -1, SortOptions options = {});
/// The positions that sort() takes its values from.
REEL_API Tensor argsort(const Tensor& x, Axis axis = -1, SortOptions options = {});

struct ValuesAndIndices {
  Tensor values, indices;
};

struct TopKOptions {
  Axis axis = -1;
  bool largest = true;
};
/// The `k` largest or smallest entries, the most extreme first. Among equals the earliest wins. NaN counts as
/// larger than any number.
REEL_API ValuesAndIndices top_k(const Tensor& x, Dim k, TopKOptions options = {});

/// Before the entries that equal a value, or after them.
enum class SearchSide : std::uint8_t { left, right };
struct SearchOptions {
  SearchSide side = SearchSide::left;
  /// The argsort() of a sequence that is not sorted.
  std::optional<Tensor> sorter = {};
};
/// Where each value would go in the ascending vector, whose order is not checked. With sequences [..., n],
/// the values are [..., m], and each row is searched in its own sequence.
REEL_API Tensor searchsorted(const Tensor& sorted, const Tensor& values, const SearchOptions& options = {});
REEL_API Tensor searchsorted(const Tensor& sorted, Scalar value, const SearchOptions& options = {});

struct UniqueCounts {
  Tensor values, counts;
};
struct UniqueInverse {
  Tensor values, inverse_indices;
};
struct UniqueAll {
  Tensor values;
  /// Of each value's first occurrence in the flattened tensor.
  Tensor indices;
  /// With the shape of `x`, which is `take(values, inverse_indices)`.
  Tensor inverse_indices;
  Tensor counts;
};
/// The distinct elements in ascending order, by the real part first if complex. Every NaN is distinct. A
/// value's gradient goes to its first occurrence.
REEL_API Tensor unique_values(const Tensor& x);
REEL_API UniqueCounts unique_counts(const Tensor& x);
REEL_API UniqueInverse unique_inverse(const Tensor& x);
REEL_API UniqueAll unique_all(const Tensor& x);

struct IsinOptions {
  bool invert = false;
};
/// Whether each element of `x` equals any of `candidates`, which may have any shape.
REEL_API Tensor isin(const Tensor& x, const Tensor& candidates, IsinOptions options = {});
REEL_API Tensor isin(const Tensor& x, Scalar candidate, IsinOptions options = {});
REEL_API Tensor isin(Scalar x, const Tensor& candidates, IsinOptions options = {});

}  // namespace reel
