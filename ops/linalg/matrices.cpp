#include "ops/linalg/matrices.hpp"

#include <algorithm>

namespace reel::linalg {

using namespace detail;

Entries::Entries(const TensorImpl& tensor, const Shape& batch, int axes)
    : data_(tensor.data),
      rows_(tensor.shape[-axes]),
      columns_(axes == 2 ? tensor.shape[-1] : 1),
      row_step_(tensor.strides[-axes]),
      column_step_(axes == 2 ? tensor.strides[-1] : 0),
      batch_(batch),
      steps_(batch) {
  const int own_axes = static_cast<int>(tensor.ndim()) - axes;
  std::int64_t inner = 1;
  for (int axis = -1; axis >= -static_cast<int>(batch.size()); inner *= batch[axis--]) {
    const bool repeats = -axis > own_axes || tensor.shape[axis - axes] == 1 || tensor.size == 0;
    steps_[axis] = repeats ? 0 : tensor.strides[axis - axes];
    if (inner == 1) step_ = steps_[axis];
    even_ = even_ && (batch[axis] == 1 || steps_[axis] == step_ * inner);
  }
}

std::int64_t Entries::offset(std::int64_t index) const {
  std::int64_t total = 0;
  for (std::size_t axis = batch_.size(); axis-- > 0; index /= batch_[axis]) {
    total += index % batch_[axis] * steps_[axis];
  }
  return total;
}

Shape batch_of(const Shape& shape) { return subshape(shape, 0, shape.size() - 2); }

const TensorImpl& allocate_column_major(Call& call, std::size_t output) {
  const Spec spec = call.op.describe(call, output);
  count_elements(call.op.name, spec.shape);
  Shape strides = contiguous_strides(spec.shape);
  strides[-2] = 1;
  strides[-1] = std::max<std::int64_t>(spec.shape[-2], 1);
  return impl(call.outputs[output] = new_tensor(spec.shape, strides, spec.dtype, call.device));
}

const TensorImpl& allocate_row_major(Call& call, std::size_t output) {
  const Spec spec = call.op.describe(call, output);
  count_elements(call.op.name, spec.shape);
  return call.allocate(spec, output);
}

std::string name_entry(const Shape& batch, std::int64_t index) {
  if (batch.empty()) return "the matrix";
  Shape position = batch;
  for (std::size_t axis = batch.size(); axis-- > 0; index /= batch[axis])
    position[axis] = index % batch[axis];
  return "the matrix at " + to_string(position) + " of the batch";
}

}  // namespace reel::linalg
