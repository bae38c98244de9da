#include "lib/optim/sdca/batch.hpp"

#include <algorithm>
#include <cmath>

#include "lib/core/fail.hpp"
#include "lib/core/parallel.hpp"
#include "lib/optim/sdca/losses.hpp"
#include "reel/ops/manipulation.hpp"

namespace reel::detail::sdca {
namespace {

/// A vector with an element for each example, converted.
Tensor read_column(const char* caller, const char* role, const Tensor& column, std::int64_t count,
                   DType dtype) {
  if (!column.defined()) fail<ValueError>(caller, "the {} are undefined", role);
  if (column.shape() != Shape{count})
    fail<ShapeError>(caller, "the {} are {}, but {} examples need [{}]", role, column.shape(), count, count);
  if (dtype == int64 ? !is_integer(column.dtype()) : is_complex(column.dtype()))
    fail<DTypeError>(caller, "the {} must be {}, not {}", role, dtype == int64 ? "integers" : "real",
                     column.dtype());
  return contiguous(column.to(Device::cpu()).to(dtype));
}

double checked_label(const char* caller, Loss loss, double label, std::int64_t row) {
  if (classifies(loss)) {
    if (label != 0 && label != 1) {
      fail<ValueError>(caller, "the label of row {} is {}, but this loss takes only 0 and 1{}", row, label,
                       label == -1 ? ": pass labels > 0" : "");
    }
    return 2 * label - 1;
  }
  if (!std::isfinite(label))
    fail<ValueError>(caller, "the label of row {} is {}, but must be finite", row, label);
  if (loss == Loss::poisson && label < 0)
    fail<ValueError>(caller, "the label of row {} is {}, but those of the Poisson loss must not be negative",
                     row, label);
  return label;
}

void check_scale(const char* caller, const SdcaOptions& options, const Rows& rows, std::int64_t row,
                 const Example& example) {
  if (std::isfinite(options.partitions * (example.weight / options.l2) * example.squared_norm)) return;
  if (!rows.is_finite(row))
    fail<ValueError>(caller, "row {} of the features holds a NaN or an infinity", row);
  fail<ValueError>(caller,
                   "row {} is out of scale: its weight {} times its squared norm {}, over l2 = {}, overflows",
                   row, example.weight, example.squared_norm, options.l2);
}

}  // namespace

Batch read_batch(const char* caller, const SdcaOptions& options, const optim::SdcaFeatures& features,
                 const Tensor& labels, const Tensor& weights) {
  Batch batch{.rows = read_rows(caller, features), .examples = {}};
  const Rows& rows = *batch.rows;
  const Tensor label_column = read_column(caller, "labels", labels, rows.count, float64);
  const Tensor weight_column =
      weights.defined() ? read_column(caller, "example weights", weights, rows.count, float64) : Tensor();
  const auto* label_of = label_column.data<double>();
  const double* weight_of = weights.defined() ? weight_column.data<double>() : nullptr;

  batch.examples.resize(rows.count);
  parallel_for(rows.count, rows.grain(), [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t row = begin; row < end; ++row) {
      const Rows::Summary summary = rows.summarize(row);
      batch.examples[row].squared_norm = summary.squared_norm + (options.intercept ? 1 : 0);
      batch.examples[row].fingerprint = static_cast<double>(summary.hash >> 12);
    }
  });

  // On one thread, so that an error names the first bad row.
  double squared_labels = 0;
  for (std::int64_t row = 0; row < rows.count; ++row) {
    Example& example = batch.examples[row];
    example.label = checked_label(caller, options.loss, label_of[row], row);
    example.weight = weight_of != nullptr ? weight_of[row] : 1;
    if (!std::isfinite(example.weight) || example.weight < 0)
      fail<ValueError>(caller, "the weight of row {} is {}, but must be finite and not negative", row,
                       example.weight);
    check_scale(caller, options, rows, row, example);
    example.old_slope = loss_slope(options.loss, 0, example.label);
    batch.total_weight += example.weight;
    squared_labels += example.weight * example.label * example.label;
  }
  if (!std::isfinite(batch.total_weight + squared_labels))
    fail<ValueError>(caller, "the labels or the example weights are so large that the loss overflows");
  return batch;
}

PooledVector<std::int64_t> read_ids(const char* caller, const Tensor& ids, std::int64_t count) {
  const Tensor column = read_column(caller, "ids", ids, count, int64);
  PooledVector<std::int64_t> given(column.data<std::int64_t>(), column.data<std::int64_t>() + count);
  PooledVector<std::int64_t> sorted = given;
  std::sort(sorted.begin(), sorted.end());
  if (const auto repeat = std::adjacent_find(sorted.begin(), sorted.end()); repeat != sorted.end())
    fail<ValueError>(caller, "the id {} is repeated within one batch", *repeat);
  return given;
}

}  // namespace reel::detail::sdca
