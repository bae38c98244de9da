// Finding the elements that are not zero.
#include <utility>
#include <vector>

#include "lib/core/fail.hpp"
#include "lib/core/kernels/indexing.hpp"
#include "lib/core/op.hpp"
#include "ops/operands.hpp"
#include "reel/ops/indexing.hpp"
#include "reel/ops/manipulation.hpp"

namespace reel {

using namespace detail;

namespace {

// A description reads no element, so the count is found first and given as the attribute.
Spec describe_find(const Call& call, std::size_t /*output*/) {
  return {{call.attributes.as<std::int64_t>()}, int64};
}

void compute_find(Call& call, const Spec& spec) {
  const TensorImpl& result = call.allocate(spec);
  if (result.size != 0) call.backend().indexing().find_true(result, call.input(0));
}

// From flat positions in the shape that is the attribute, one row of indices for each axis.
Spec describe_unravel(const Call& call, std::size_t /*output*/) {
  return {{call.attributes.as_list<std::int64_t>().size(), call.input(0).size}, int64};
}

void compute_unravel(Call& call, const Spec& spec) {
  const TensorImpl& result = call.allocate(spec);
  const TensorImpl& positions = call.input(0);
  const Shape shape = call.attributes.as_shape();
  for (std::int64_t axis = 0; result.size != 0 && axis < std::ssize(shape); ++axis) {
    Shape strides = shape;
    for (std::int64_t i = 0; i < std::ssize(shape); ++i) strides[i] = i == axis ? 1 : 0;
    call.backend().indexing().restride(impl(new_view(result, positions.shape, {1}, axis * positions.size)),
                                       positions, shape, strides);
  }
}

constinit const Op find_op{"nonzero", describe_find, compute_find};
constinit const Op unravel_op{"unravel_index", describe_unravel, compute_unravel};

Tensor indices_by_axis(const Tensor& x) {
  return run(unravel_op, Attributes::of_shape(x.shape()), flatnonzero(x));
}

}  // namespace

Tensor flatnonzero(const Tensor& x) {
  checked("flatnonzero", x);
  const Tensor mask = contiguous(converted(x, bool_));
  const std::int64_t count = mask.size() == 0 ? 0 : backend(mask.device()).indexing().count_true(impl(mask));
  return run(find_op, Attributes::of(count), mask);
}

std::vector<Tensor> nonzero(const Tensor& x) {
  if (checked("nonzero", x).ndim() == 0)
    fail<ShapeError>("nonzero", "a tensor of shape [] has no axis to index");
  return x.ndim() == 1 ? std::vector{flatnonzero(x)} : unstack(indices_by_axis(x));
}

Tensor argwhere(const Tensor& x) {
  checked("argwhere", x);
  return contiguous(transpose(indices_by_axis(x)));
}

}  // namespace reel
