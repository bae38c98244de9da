// Checking what the tape and the transforms are given, and giving every kind of function one form.
#pragma once

#include <cstdint>
#include <vector>

#include "lib/core/fail.hpp"
#include "reel/autograd/function.hpp"

namespace reel::detail {

/// `given` in the dtype of `model`. Throws unless it has that shape, and is real if the model is. The
/// message calls them by their roles.
Tensor matched(const char* op, const char* role, const Tensor& given, const char* model_role,
               const Tensor& model);

template <class F>
void require_function(const char* op, const F& f) {
  if (!f) fail<ValueError>(op, "the function is empty");
}

using ListFunction = MultiFunction<TensorList>;

/// These throw if `f` is empty.
ListFunction on_lists(const char* op, Function f);
ListFunction on_lists(const char* op, MultiFunction<Tensor> f);
ListFunction on_lists(const char* op, ListFunction f);

/// The way back, for a function that has one result.
Function of_one_argument(ListFunction f);
MultiFunction<Tensor> with_one_result(ListFunction f);

/// The same values under new identities, which no tape follows.
TensorList as_constants(const char* op, const TensorList& tensors);

/// The index, along each axis, of the element at `position` in row-major order.
std::vector<std::int64_t> index_at(std::int64_t position, const Shape& shape);

}  // namespace reel::detail
