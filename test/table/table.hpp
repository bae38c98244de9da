// The rows as the checks see them, and what several checks do with a row.
#pragma once

#include <string>
#include <vector>

#include "test/support/testing.hpp"
#include "test/table/row.hpp"

namespace reel::table {

struct Entry {
  std::string family;
  Row row;
};

/// Every row; or, if REEL_TABLE_ROW is set, those whose expression holds that text.
std::vector<Entry> entries();

std::uint8_t kind_of(DType dtype);
bool is_inexact(DType dtype);
/// Neither refused nor skipped.
bool takes(const Row& row, DType dtype);

Tensors evaluate(const Row& row, Tensors inputs);

/// The float64 weights sin(phase), sin(phase + 1) and so on, which the reference computes too.
Tensor weights(const Shape& shape, double phase);

/// The gradients of `scalar` for the floating and complex inputs, and undefined tensors for the others.
Tensors gradients_of(const std::function<Tensor(const Tensors&)>& scalar, const Tensors& inputs);

/// How far rounding may move a result of this dtype, as a share of its size.
double tolerance_of(DType dtype);

/// Equal shapes, and each element within `tolerance` times the sum of 1, its own size and, if
/// `errors_spread`, the mean size. Integers must be equal.
Verdict agrees(const Tensor& actual, const Tensor& expected, double tolerance, bool errors_spread);

}  // namespace reel::table
