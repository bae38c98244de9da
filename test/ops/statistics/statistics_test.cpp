#include <reel/ops/statistics.hpp>

#include "test/support/testing.hpp"

TEST_CASE("what a mask or a NaN hides gets no gradient", "[statistics]") {
  const Tensor x = tensor({{4.0, not_a_number, 4.0, 9.0}, {1.0, 2.0, 3.0, 4.0}});
  const Tensor mask = tensor({{true, false, true, false}, {false, false, false, false}});
  CHECK(same(masked_max(x, mask, 1), {4, -infinity}));
  CHECK(same(masked_min(ones({2, 0}, int8), tensor(true), 1), tensor({127, 127}, int8)));
  CHECK(same(grad([&](const Tensor& y) { return sum(masked_min(y, mask, 1)); })(x),
             {{0.5, 0, 0.5, 0}, {0, 0, 0, 0}}));
  const Tensor gaps = tensor({{1.0, not_a_number, 5.0}, {not_a_number, not_a_number, not_a_number}});
  CHECK(same(nanmean(gaps, 1), {3, not_a_number}));
  CHECK(same(grad([](const Tensor& y) { return sum(nanmean(y, 1)); })(gaps), {{0.5, 0, 0.5}, {0, 0, 0}}));
  CHECK_ERROR(DTypeError, masked_max(x, x), "masked_max", "bool");
  CHECK_ERROR(ShapeError, masked_min(x(0), mask), "masked_min", "[2, 4]", "[4]");
}

TEST_CASE("quantiles at the edges", "[statistics]") {
  CHECK(same(median(tensor({3e38, 3e38})), 3e38));
  CHECK(same(median(tensor({-1.5e308, 1.5e308}, float64)), 0));
  CHECK(same(quantile(tensor({infinity, 1.0, 2.0}), tensor({0.0, 0.5, 0.75, 1.0})),
             {1, 2, infinity, infinity}));
  CHECK(same(median(tensor({{1.0, not_a_number, 2.0}, {3.0, 1.0, 2.0}}), 1), {not_a_number, 2}));
  CHECK(same(median(tensor(4)), tensor(4.0)));
  CHECK(same(quantile(tensor({INT64_MAX, INT64_MAX - 1}), 0.5, {}, {.method = QuantileMethod::lower}),
             INT64_MAX - 1));
  CHECK(
      same(grad([](const Tensor& x) { return median(x); })(tensor({9.0, 1.0, 4.0, 2.0})), {0, 0, 0.5, 0.5}));
  const Function level = [](const Tensor& q) { return sum(quantile(tensor({6.0, 0.0, 2.0}), q)); };
  CHECK(same(grad(level)(tensor({0.0, 0.25, 0.5, 0.75})), {4, 4, 8, 8}));
  CHECK_ERROR(ValueError, quantile(ones({2}), 50), "quantile", "[0, 1]", "50");
  CHECK_ERROR(ValueError, quantile(ones({2}), not_a_number), "quantile", "nan");
  CHECK_ERROR(ShapeError, median(ones({2, 0}), 1), "median", "empty", "[2, 0]");
}

TEST_CASE("a bin holds its lower edge, and the last its upper edge too", "[statistics]") {
  const Tensor x = tensor({-1.0, 0.0, 1.0, 1.5, 2.0, 3.0, 3.5, not_a_number, infinity});
  CHECK(same(histogram(x, 3, {.range = {{0, 3}}}).counts, tensor({1, 2, 2})));
  CHECK(same(histogram(x, tensor({-infinity, 1.0, 1.0, infinity})).counts, {2, 0, 6}));
  CHECK(same(histogram(full({3}, 7), 2).edges, tensor({6.5, 7.0, 7.5}, float64)));
  const Tensor edges = linspace(0, 1, 50);
  CHECK(same(histogram(edges(Slice(0, -1)), 49, {.range = {{0, 1}}}).counts, ones({49}, int64)));

  CHECK_ERROR(ValueError, histogram(x), "histogram", "finite");
  CHECK_ERROR(ValueError, histogram(x, 0), "histogram", "0 bins");
  CHECK_ERROR(ValueError, histogram(x, 2, {.range = {{1, 0}}}), "histogram", "from 1 to 0");
  CHECK_ERROR(ValueError, histogram(tensor({1e8, 1e8 + 8}), 100), "histogram", "float32", "100 bins");
  CHECK_ERROR(ValueError, histogram(x, tensor({0, 2, 1})), "histogram", "ascend", "number 2 is 1");
  CHECK_ERROR(ShapeError, histogram(x, tensor({0})), "histogram", "[1]");
  CHECK_ERROR(ValueError, histogram(x, edges, {.range = {{0, 1}}}), "histogram", "no range");
}

TEST_CASE("a bin keeps the digits of many weights", "[statistics]") {
  constexpr std::int64_t count = 1 << 20;
  CHECK(same(bincount(ones({count}, uint8), {.weights = full({count}, 0.1)}), {0, 0.1 * count}));
  CHECK_ERROR(IndexError, bincount(tensor({1, -2})), "bincount", "-2");
  CHECK_ERROR(ShapeError, bincount(ones({2, 2}, int64)), "bincount", "[2, 2]");
  CHECK_ERROR(ValueError, bincount(tensor({1}), {.minlength = -1}), "bincount", "minlength");
}

TEST_CASE("a large mean does not cancel", "[statistics]") {
  const Tensor x = tensor({{0, 1, 1, 3}, {3, 2, 2, 0}});
  const Tensor expected = tensor({{1.1875, -1.1875}, {-1.1875, 1.1875}});
  CHECK(near(cov(x.to(float32) + 1e7, {.correction = 0}), expected, 1e-6));
  CHECK(same(cov(x + 2000000000, {.correction = 0}), expected));
  CHECK(same(var(x + 2000000000, 1), diagonal(expected)));
}

TEST_CASE("interp follows its line, and is flat outside", "[statistics]") {
  const Tensor xp = tensor({0.0, 1.0, 1.0, 3.0});
  const Tensor fp = tensor({0.0, 2.0, 5.0, 4.0});
  const Tensor x = tensor({-infinity, 0.0, 0.5, 1.0, 3.0, 4.0});
  CHECK(same(interp(x, xp, fp), {0, 0, 1, 5, 4, 4}));
  CHECK(same(grad([&](const Tensor& at) { return sum(interp(at, xp, fp)); })(x), {0, 2, 2, -0.5, 0, 0}));
  CHECK(same(interp(tensor(not_a_number), xp, fp), not_a_number));
  CHECK(same(interp(tensor(2000000001), tensor({2000000000, 2000000004}), tensor({0.0, 1.0})), tensor(0.25)));
  CHECK_ERROR(ValueError, interp(x, flip(xp), fp), "interp", "ascend");
  CHECK_ERROR(ShapeError, interp(x, ones({0}), ones({0})), "interp", "[0]");
}
