#include "reel/autograd/tensor_array.hpp"

#include <algorithm>
#include <exception>
#include <numeric>
#include <utility>

#include "lib/core/axes.hpp"
#include "lib/core/fail.hpp"
#include "ops/operands.hpp"
#include "reel/ops/creation.hpp"
#include "reel/ops/manipulation.hpp"

namespace reel {

using namespace detail;

namespace {

std::vector<std::int64_t> first_indices(std::size_t count) {
  std::vector<std::int64_t> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

std::vector<std::int64_t> listed(const char* op, const Tensor& indices) {
  require_integers(op, "indices", checked(op, indices));
  if (indices.ndim() != 1)
    fail<ShapeError>(op, "the indices must have one axis, but have shape {}", indices.shape());
  return indices.to_vector<std::int64_t>();
}

Shape shape_of_row(const char* op, const Tensor& rows) {
  if (checked(op, rows).ndim() == 0) fail<ShapeError>(op, "the tensor has no axes, and so no rows");
  return splice(rows.shape(), 0, 1, {});
}

}  // namespace

TensorArray::TensorArray(DType dtype, Dim size, TensorArrayOptions options)
    : dtype_(dtype), options_(std::move(options)) {
  if (size.value < 0) fail<ValueError>("TensorArray", "the size is {}, which is negative", size.value);
  if (options_.element_shape) count_elements("TensorArray", *options_.element_shape);
  resize("TensorArray", size.value);
}

void TensorArray::resize(const char* op, std::int64_t size) {
  try {
    elements_.resize(static_cast<std::size_t>(size));
  } catch (const std::exception&) {
    fail<MemoryError>(op, "cannot allocate a list of {} tensors", size);
  }
}

void TensorArray::require_fit(const char* op, const Tensor& source, const Shape& shape) const {
  if (source.dtype() != dtype_)
    fail<DTypeError>(op, "the array is {}, but the value is {}", dtype_, source.dtype());
  if (options_.element_shape && shape != *options_.element_shape)
    fail<ShapeError>(op, "the elements have shape {}, but the value has shape {}", *options_.element_shape,
                     shape);
}

void TensorArray::adopt(const Shape& shape, Device device) {
  if (options_.infer_shape) options_.element_shape = shape;
  device_ = device;
}

void TensorArray::store(const char* op, const std::vector<std::int64_t>& indices,
                        std::vector<Tensor> values) {
  std::int64_t last = -1;
  for (const std::int64_t index : indices) {
    if (index < 0) fail<IndexError>(op, "index {} is negative", index);
    if (index >= size() && !options_.dynamic_size)
      fail<IndexError>(op, "index {} is out of range for size {}, and dynamic_size is not set", index,
                       size());
    last = std::max(last, index);
  }
  if (last >= size()) resize(op, last == INT64_MAX ? last : last + 1);
  for (std::size_t i = 0; i < indices.size(); ++i) elements_[indices[i]] = {std::move(values[i])};
}

void TensorArray::replace(const char* op, std::vector<Tensor> values) {
  const std::int64_t count = std::ssize(values);
  if (count > size() && !options_.dynamic_size)
    fail<ShapeError>(op, "{} elements do not fit the size {}, and dynamic_size is not set", count, size());
  store(op, first_indices(count), std::move(values));
  resize(op, count);
}

void TensorArray::write(Dim index, Tensor value) {
  constexpr const char* op = "TensorArray::write";
  const TensorImpl& given = checked(op, value);
  require_fit(op, value, given.shape);
  store(op, {index.value}, {value});
  adopt(given.shape, given.device);
}

void TensorArray::scatter(const Tensor& indices, const Tensor& rows) {
  constexpr const char* op = "TensorArray::scatter";
  const Shape row = shape_of_row(op, rows);
  const std::vector<std::int64_t> positions = listed(op, indices);
  if (rows.shape(0) != indices.size())
    fail<ShapeError>(op, "there are {} indices, but the rows have shape {}", indices.size(), rows.shape());
  require_fit(op, rows, row);
  store(op, positions, reel::unstack(rows));
  adopt(row, rows.device());
}

void TensorArray::unstack(const Tensor& rows) {
  constexpr const char* op = "TensorArray::unstack";
  const Shape row = shape_of_row(op, rows);
  require_fit(op, rows, row);
  replace(op, reel::unstack(rows));
  adopt(row, rows.device());
}

void TensorArray::split(const Tensor& rows, const std::vector<std::int64_t>& lengths) {
  constexpr const char* op = "TensorArray::split";
  const Shape row = shape_of_row(op, rows);
  if (lengths.empty() || (std::ssize(lengths) != size() && !options_.dynamic_size))
    fail<ShapeError>(op, "there are {} lengths for an array of size {}", lengths.size(), size());
  std::vector<std::int64_t> ends;
  std::int64_t left = rows.shape(0);
  for (const std::int64_t length : lengths) {
    if (length < 0 || length > left) break;
    require_fit(op, rows, join_shapes({length}, row));
    if (options_.infer_shape && length != lengths.front())
      fail<ShapeError>(op, "the lengths {} and {} differ, and infer_shape is set", lengths.front(), length);
    left -= length;
    ends.push_back(rows.shape(0) - left);
  }
  if (left != 0 || ends.size() != lengths.size())
    fail<ShapeError>(op, "the lengths must not be negative, and must add up to the {} rows", rows.shape(0));
  ends.pop_back();
  replace(op, reel::split(rows, ends));
  adopt(join_shapes({lengths.front()}, row), rows.device());
}

Tensor TensorArray::peek(const char* op, std::int64_t index) const {
  if (index < 0 || index >= size())
    fail<IndexError>(op, "index {} is out of range for size {}", index, size());
  const Element& element = elements_[index];
  if (element.cleared) {
    fail<ValueError>(
        op, "element {} was cleared when it was read: to read it again, pass {{.clear_after_read = false}}",
        index);
  }
  if (element.value.defined()) return element.value;
  if (!options_.element_shape)
    fail<ShapeError>(op, "element {} was not written, and the shape of its zeros is not known", index);
  const DeviceScope device(device_);
  return zeros(*options_.element_shape, dtype_);
}

Tensor TensorArray::read(Dim index) {
  Tensor value = peek("TensorArray::read", index.value);
  if (options_.clear_after_read) elements_[index.value] = {.value = {}, .cleared = true};
  return value;
}

Tensor TensorArray::stacked(const char* op, const std::vector<std::int64_t>& indices) const {
  std::vector<Tensor> parts;
  for (const std::int64_t index : indices) {
    parts.push_back(peek(op, index));
    if (parts.back().shape() == parts.front().shape()) continue;
    fail<ShapeError>(op, "cannot stack {} and {}: the shapes must be equal", parts.front().shape(),
                     parts.back().shape());
  }
  if (!parts.empty()) return reel::stack(parts);
  const DeviceScope device(device_);
  return zeros(join_shapes({0}, options_.element_shape.value_or(Shape())), dtype_);
}

Tensor TensorArray::stack() const { return stacked("TensorArray::stack", first_indices(elements_.size())); }

Tensor TensorArray::gather(const Tensor& indices) const {
  return stacked("TensorArray::gather", listed("TensorArray::gather", indices));
}

Tensor TensorArray::concat() const {
  constexpr const char* op = "TensorArray::concat";
  std::vector<Tensor> parts;
  for (std::int64_t index = 0; index < size(); ++index) {
    const Shape row = shape_of_row(op, parts.emplace_back(peek(op, index)));
    if (row == shape_of_row(op, parts.front())) continue;
    fail<ShapeError>(op, "cannot join {} and {}: all axes but the first must be equal", parts.front().shape(),
                     parts.back().shape());
  }
  if (!parts.empty()) return reel::concat(parts);
  const Tensor none = stack();
  return none.ndim() > 1 ? reshape(none, splice(none.shape(), 1, 1, {})) : none;
}

}  // namespace reel
