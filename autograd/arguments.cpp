#include "autograd/arguments.hpp"

#include <utility>

#include "lib/core/tensor_impl.hpp"
#include "reel/autograd/tape.hpp"

namespace reel::detail {

void require_argument_count(std::size_t parameters, std::size_t arguments) {
  if (parameters != arguments)
    fail<ValueError>("MultiFunction", "the function takes {} tensors, but was given {}", parameters,
                     arguments);
}

Tensor matched(const char* op, const char* role, const Tensor& given, const char* model_role,
               const Tensor& model) {
  if (checked(op, given).shape != checked(op, model).shape) {
    fail<ShapeError>(op, "{} has shape {}, but {} has shape {}", model_role, model.shape(), role,
                     given.shape());
  }
  if (is_complex(given.dtype()) && !is_complex(model.dtype()))
    fail<DTypeError>(op, "{} is {}, but {} is {}", model_role, model.dtype(), role, given.dtype());
  return given.dtype() == model.dtype() ? given : given.to(model.dtype());
}

ListFunction on_lists(const char* op, Function f) {
  require_function(op, f);
  return [f = std::move(f)](const TensorList& xs) { return TensorList{f(xs.front())}; };
}

ListFunction on_lists(const char* op, MultiFunction<Tensor> f) {
  require_function(op, f);
  return [f = std::move(f)](const TensorList& xs) { return TensorList{f(xs)}; };
}

ListFunction on_lists(const char* op, ListFunction f) {
  require_function(op, f);
  return f;
}

Function of_one_argument(ListFunction f) {
  return [f = std::move(f)](const Tensor& x) { return f(x).front(); };
}

MultiFunction<Tensor> with_one_result(ListFunction f) {
  return [f = std::move(f)](const TensorList& xs) { return f(xs).front(); };
}

TensorList as_constants(const char* op, const TensorList& tensors) {
  TensorList constants;
  constants.reserve(tensors.size());
  for (const Tensor& x : tensors) {
    checked(op, x);
    constants.push_back(stop_gradient(x));
  }
  return constants;
}

std::vector<std::int64_t> index_at(std::int64_t position, const Shape& shape) {
  std::vector<std::int64_t> index(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; position /= shape[axis])
    index[axis] = position % shape[axis];
  return index;
}

}  // namespace reel::detail
