#include <algorithm>
#include <cmath>
#include <numeric>
#include <reel/ops/sorting.hpp>

#include "test/support/testing.hpp"

namespace {

/// By the standard library, with NaN last.
template <class T>
Tensor stable_order(const Tensor& x, bool descending) {
  const std::vector<T> values = x.to_vector<T>();
  std::vector<std::int64_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [data = values.data(), descending](std::int64_t i, std::int64_t j) {
    if (std::isnan(data[i]) != std::isnan(data[j])) return std::isnan(data[j]);
    if (std::isnan(data[i]) || data[i] == data[j]) return i < j;
    return descending ? data[i] > data[j] : data[i] < data[j];
  });
  return from_vector(std::move(order));
}

}  // namespace

TEST_CASE("rows of every length and dtype sort stably", "[sorting]") {
  for (const std::int64_t length : {1, 95, 96, 1500}) {
    const Tensor noise = sample({length});
    for (const DType dtype : all_dtypes) {
      if (is_complex(dtype)) continue;
      const Tensor x = is_floating(dtype) ? where(noise > 0.9, -not_a_number, noise * 100).to(dtype)
                                          : (noise * 100).to(int64).to(dtype);
      for (const bool descending : {false, true}) {
        CAPTURE(length, dtype, descending);
        const Tensor expected = stable_order<double>(x, descending);
        CHECK(same(argsort(x, 0, {.descending = descending}), expected));
        CHECK(same(sort(x, 0, {.descending = descending}), take(x, expected)));
      }
    }
  }
}

TEST_CASE("keys that differ only in their last bits still sort", "[sorting]") {
  const Tensor small = (sample({600}) * 200).to(int64);
  const Tensor wide =
      concat({small, tensor({INT64_MAX, INT64_MIN}), small * (1LL << 30), small + (1LL << 62)});
  CHECK(same(argsort(wide), stable_order<std::int64_t>(wide, false)));
  const Tensor close = concat(
      {1 + small.to(float64) * 0x1p-52, tensor({-infinity, 0.0, -0.0, 5e-324, 0.0, infinity}, float64)});
  CHECK(same(argsort(close, 0, {.descending = true}), stable_order<double>(close, true)));
}

TEST_CASE("threads share a long row, or take several", "[sorting]") {
  const Tensor x = sample({140000}, float16).to(float32) * 1.1;
  const Tensor expected = stable_order<float>(x, false);
  const Tensor rows = reshape(x, {200, 700});
  for (const int threads : {1, 3}) {
    const ThreadCount count(threads);
    CHECK(same(argsort(x), expected));
    CHECK(same(argsort(rows)(-1), stable_order<float>(rows(-1), false)));
    CHECK(same(argsort(rows, 0)(colon, -1), stable_order<float>(rows(colon, -1), false)));
  }
}

TEST_CASE("top_k is the start of a stable sort", "[sorting]") {
  for (const Tensor& x : {(sample({2000}) * 300).to(int32), arange(2000.0), zeros({2000})}) {
    for (const bool largest : {false, true}) {
      const Tensor order = stable_order<double>(x, largest);
      for (const int k : {0, 1, 7, 250, 251, 2000}) {
        CAPTURE(largest, k);
        CHECK(same(top_k(x, k, {.largest = largest}).indices, order(Slice(0, k))));
      }
    }
  }
  const Tensor x = tensor({2.0, not_a_number, infinity, 1.0});
  CHECK(same(top_k(x, 2).indices, {1, 2}));
  CHECK(same(top_k(x, 4, {.largest = false}).indices, {3, 0, 2, 1}));
}

TEST_CASE("searchsorted agrees with the standard library", "[sorting]") {
  const Tensor sequences = sort((sample({3, 777}) * 100).to(int16));
  const Tensor sought = (sample({3, 3001}, float64, 2) * 110).to(int32);
  const Tensor left = searchsorted(sequences, sought);
  const Tensor right = searchsorted(sequences, sought, {.side = SearchSide::right});
  for (int row = 0; row < 3; ++row) {
    const std::vector<int> sorted = sequences(row).to_vector<int>();
    std::vector<std::int64_t> lower;
    std::vector<std::int64_t> upper;
    for (const int value : sought(row).to_vector<int>()) {
      lower.push_back(std::ranges::lower_bound(sorted, value) - sorted.begin());
      upper.push_back(std::ranges::upper_bound(sorted, value) - sorted.begin());
    }
    CHECK(same(left(row), from_vector(lower)));
    CHECK(same(right(row), from_vector(upper)));
  }
}

TEST_CASE("integers keep their digits among floating numbers", "[sorting]") {
  const Tensor ids = tensor({16777216, 16777217});
  CHECK(same(searchsorted(ids, tensor(16777216.0), {.side = SearchSide::right}), 1));
  CHECK(same(isin(ids, tensor({16777216.0, 3.0})), {true, false}));
  CHECK(same(isin(tensor({44}, uint8), 300), {false}));
  CHECK(same(isin(0.1, tensor({0.1, 0.2})), true));
}

TEST_CASE("both zeros are one value, and each NaN is its own", "[sorting]") {
  const UniqueAll found = unique_all(tensor({{not_a_number, -0.0, 3.0}, {0.0, not_a_number, 3.0}}));
  CHECK(same(found.values, {0, 3, not_a_number, not_a_number}));
  CHECK(same(found.indices, {1, 2, 0, 4}));
  CHECK(same(found.inverse_indices, {{2, 0, 1}, {0, 3, 1}}));
  CHECK(same(found.counts, {2, 2, 1, 1}));
  CHECK(same(unique_inverse(tensor(5)).inverse_indices, 0));
}

TEST_CASE("sorting errors give the function, the shapes and the rule", "[sorting]") {
  CHECK_ERROR(ValueError, top_k(ones({2, 3}), 4), "top_k", "4 entries", "[2, 3]");
  CHECK_ERROR(ShapeError, argsort(tensor(1)), "argsort", "axis -1");
  CHECK_ERROR(DTypeError, sort(ones({2}, complex64)), "sort", "no order");
  CHECK_ERROR(ShapeError, searchsorted(ones({2, 3}), ones({3})), "searchsorted", "[2, 3]", "[3]");
  CHECK_ERROR(ShapeError, searchsorted(ones({2}), 1, {.sorter = arange(3)}), "searchsorted", "sorter");
  CHECK_ERROR(IndexError, searchsorted(ones({2}), 1, {.sorter = tensor({0, 2})}), "searchsorted", "index 2");
}
