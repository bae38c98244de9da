#include "reel/ops/sorting.hpp"

#include <array>
#include <utility>

#include "lib/core/element.hpp"
#include "lib/core/fail.hpp"
#include "lib/core/observer.hpp"
#include "ops/operands.hpp"
#include "ops/statistics/descriptions.hpp"
#include "reel/ops/elementwise.hpp"
#include "reel/ops/indexing.hpp"
#include "reel/ops/manipulation.hpp"
#include "reel/ops/reduction.hpp"

namespace reel {

using namespace detail;

namespace {

Spec describe_sort(const Call& call, std::size_t output) {
  Spec spec{call.input(0).shape, output == 0 ? call.input(0).dtype : int64};
  spec.shape[-1] = call.attributes.as<op::Sorting>().kept;
  return spec;
}

void compute_sort(Call& call, const Spec& spec) {
  const TensorImpl& values = call.allocate(spec);
  const TensorImpl& positions = call.allocate(describe_sort(call, 1), 1);
  if (values.size == 0) return;
  call.backend().sequences().sort(call.attributes.as<op::Sorting>().order, values, positions,
                                  impl(materialize(call.input(0), spec.dtype)));
}

ValuesAndIndices in_order(const Op& op, const Tensor& x, std::size_t axis, op::Sorting sorting) {
  if (axis + 1 != x.shape().size()) {
    auto [values, indices] = in_order(op, moveaxis(x, axis, -1), x.shape().size() - 1, sorting);
    return {moveaxis(std::move(values), -1, axis), moveaxis(std::move(indices), -1, axis)};
  }
  std::array<Tensor, 2> results;
  run_into(results, op, Attributes::of(sorting), x);
  return {std::move(results[0]), std::move(results[1])};
}

ValuesAndIndices sort_all(const char* name, const Tensor& x, Axis axis, SortOptions options) {
  const Shape& shape = checked_ordered(name, x).shape;
  const std::size_t along = resolve_axis(name, axis.value, shape);
  return in_order(op::sort, x, along, {{.descending = options.descending, .nan_first = false}, shape[along]});
}

Spec describe_search(const Call& call, std::size_t /*output*/) { return {call.input(1).shape, int64}; }

void compute_search(Call& call, const Spec& spec) {
  const TensorImpl& result = call.allocate(spec);
  if (result.size == 0) return;
  const DType common = comparison_dtype(call.input(0).dtype, call.input(1).dtype);
  const DType dtype = is_floating(common) ? compute_dtype(common) : int64;
  call.backend().sequences().search(call.attributes.as<SearchSide>() == SearchSide::right, result,
                                    impl(materialize(call.input(0), dtype)),
                                    impl(materialize(call.input(1), dtype)));
}

constinit const Op search_op{"searchsorted", describe_search, compute_search};

Tensor arranged(const Tensor& sequence, const Tensor& sorter) {
  if (checked(search_op.name, sorter).shape != sequence.shape()) {
    fail<ShapeError>(search_op.name, "the sorter is {}, but the sequence is {}", sorter.shape(),
                     sequence.shape());
  }
  return take_along_axis(
      sequence, checked_indices(search_op.name, impl(sorter), sequence.ndim() - 1, sequence.shape(-1)), -1);
}

}  // namespace

constinit const Op op::sort{"sort", describe_sort, compute_sort};
constinit const Op op::top_k{"top_k", describe_sort, compute_sort};

const TensorImpl& detail::checked_ordered(const char* op, const Tensor& x) {
  const TensorImpl& header = checked(op, x);
  if (is_complex(header.dtype)) fail<DTypeError>(op, "not defined for {}, which has no order", header.dtype);
  return header;
}

void detail::require_ascending(const char* op, const char* role, const Tensor& x, std::int64_t shortest) {
  if (checked_ordered(op, x).ndim() != 1 || x.size() < shortest) {
    fail<ShapeError>(op, "the {} must be a vector of length {} or more, not {}", role, shortest, x.shape());
  }
  const Tensor ascends = drop_last(x, {0, false}) <= drop_last(x, {0, true});
  if (all(ascends)) return;
  const auto at = argmin(ascends).item<std::int64_t>() + 1;
  fail<ValueError>(op, "the {} must ascend, but number {} is {}, after {}", role, at, x(at).item<double>(),
                   x(at - 1).item<double>());
}

DType detail::comparison_dtype(DType a, DType b) {
  const DType common = promote_types(a, b);
  return is_inexact(common) && (is_integer(a) || is_integer(b)) ? promote_types(common, float64) : common;
}

Tensor detail::comparable_number(const char* op, const Scalar& value, const Tensor& x) {
  const DType dtype = checked(op, x).dtype;
  return new_number(op, value, is_inexact(dtype) ? promote_with_number(dtype, value.dtype()) : value.dtype());
}

Tensor sort(const Tensor& x, Axis axis, SortOptions options) {
  return sort_all("sort", x, axis, options).values;
}

Tensor argsort(const Tensor& x, Axis axis, SortOptions options) {
  const Pause constant;
  return sort_all("argsort", x, axis, options).indices;
}

ValuesAndIndices top_k(const Tensor& x, Dim k, TopKOptions options) {
  const Shape& shape = checked_ordered("top_k", x).shape;
  const std::size_t axis = resolve_axis("top_k", options.axis.value, shape);
  if (k.value < 0 || k.value > shape[axis]) {
    fail<ValueError>("top_k", "cannot pick {} entries along axis {} of {}", k.value, axis, shape);
  }
  return in_order(op::top_k, x, axis,
                  {{.descending = options.largest, .nan_first = options.largest}, k.value});
}

Tensor searchsorted(const Tensor& sorted, const Tensor& values, const SearchOptions& options) {
  const Shape& sequences = checked_ordered(search_op.name, sorted).shape;
  const Shape& sought = checked_ordered(search_op.name, values).shape;
  if (sequences.empty()) fail<ShapeError>(search_op.name, "the sequence needs an axis, but its shape is []");
  const std::size_t last = sequences.size() - 1;
  if (last > 0 &&
      (sought.size() != sequences.size() || subshape(sought, 0, last) != subshape(sequences, 0, last))) {
    fail<ShapeError>(search_op.name, "cannot search {} for {}: all axes but the last must be equal",
                     sequences, sought);
  }
  return run(search_op, Attributes::of(options.side),
             options.sorter ? arranged(sorted, *options.sorter) : sorted, values);
}

Tensor searchsorted(const Tensor& sorted, Scalar value, const SearchOptions& options) {
  return searchsorted(sorted, comparable_number(search_op.name, value, sorted), options);
}

}  // namespace reel
