// The ops of this folder that derivative rules attach to, and what its files share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "lib/core/kernels/sequences.hpp"
#include "lib/core/op.hpp"
#include "ops/descriptions.hpp"
#include "reel/scalar.hpp"

namespace reel::op {

using detail::Op;

extern const Op cumsum, cumprod, logcumsumexp;
/// Each result is its entry of the first input, plus its entry of the second times the result before. The
/// derivatives of the scans that multiply are recurrences, and so are its own.
extern const Op recurrence;  // all: ScanPath

// These give values and their positions.
extern const Op cummax, cummin;  // ScanPath
struct Sorting {
  detail::SortOrder order;
  std::int64_t kept;
};
/// Along the last axis.
extern const Op sort, top_k;  // Sorting

}  // namespace reel::op

namespace reel::detail {

/// Throws DTypeError if `x` is complex.
const TensorImpl& checked_ordered(const char* op, const Tensor& x);
/// Throws unless `x`, which the message calls `role`, is a real vector of at least that length, in order.
void require_ascending(const char* op, const char* role, const Tensor& x, std::int64_t shortest);
/// As promote_types(), but an integer meets a floating number in float64, where it keeps its digits.
DType comparison_dtype(DType a, DType b);
/// A number to compare with `x`: rounded to its dtype if that is floating, and at full width otherwise.
Tensor comparable_number(const char* op, const Scalar& value, const Tensor& x);

/// A view without the last entry along the path.
Tensor drop_last(const Tensor& x, ScanPath path);
/// With one more entry, which is the first along the path.
Tensor lead_with(const Scalar& value, const Tensor& x, ScanPath path);
/// Moves every entry one step along the path, and puts `value` first.
Tensor delayed(const Tensor& x, ScanPath path, const Scalar& value);

Shape reduced_shape(const Shape& shape, op::Reduction reduction);
/// From the mean along the axes, in the floating or complex dtype in which `x` is computed.
Tensor deviations(const Tensor& x, const Axes& axes);
/// The axes that are kept, and then the reduced ones.
std::vector<int> reduced_last_order(std::size_t ndim, AxisMask axes);
/// `x` with the reduced axes merged into a last one.
Tensor with_reduced_axes_last(const Tensor& x, AxisMask axes);

}  // namespace reel::detail
