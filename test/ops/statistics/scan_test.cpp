#include <cmath>
#include <reel/ops/indexing.hpp>
#include <reel/ops/scan.hpp>

#include "test/support/testing.hpp"

TEST_CASE("long float32 scans keep their digits", "[scan]") {
  constexpr std::int64_t length = 1 << 20;
  const Tensor counts = arange(1, length + 1, 1, float64);
  CHECK(near(cumsum(full({length}, 0.1)), counts * 0.1F, 1e-7));
  CHECK(near(cumsum(full({length, 2}, 0.1), 0, {.reverse = true})(0, 1), counts(-1) * 0.1F, 1e-7));
  CHECK(near(cumprod(full({length}, 1 + 0x1p-20))(-1), tensor(std::pow(1 + 0x1p-20, length), float64), 1e-7));
  CHECK(near(logcumsumexp(zeros({length})), log(counts), 1e-7));
  CHECK(same(cumsum(ones({5000}, float16))(-1), 5000));
  // The first entry's share of total j is 1 / j: a harmonic number.
  const Tensor shares = grad([](const Tensor& x) { return sum(logcumsumexp(x)); })(zeros({length}));
  CHECK(near(shares(0), sum(1 / counts), 1e-6));
}

TEST_CASE("scans cross bands and tasks", "[scan]") {
  const Tensor x = (sample({3, 140, 600}) * 9).to(int64);
  for (const int axis : {0, 1, 2}) {
    CHECK(same(diff(cumulative_sum(x, axis, {.include_initial = true}), {.axis = axis}), x));
    const auto [values, indices] = cummax(x, axis);
    CHECK(same(take(values, tensor(-1), axis), max(x, axis)));
    CHECK(same(take_along_axis(x, indices, axis), values));
  }
}

TEST_CASE("cumprod's derivatives hold at zeros", "[scan][autograd]") {
  // a + ab + abc
  const Function total = [](const Tensor& x) { return sum(cumprod(x, 0)); };
  CHECK(same(grad(total)(tensor({5.0, 0.0, 2.0})), {1, 15, 0}));
  CHECK(same(grad(total)(tensor({0.0, 0.0, 2.0})), {1, 0, 0}));
  CHECK(same(hessian(total)(tensor({5.0, 0.0, 2.0})), {{0, 3, 0}, {3, 0, 5}, {0, 5, 0}}));
  CHECK(same(jacobian(hessian(total))(zeros({3}))(0), {{0, 0, 0}, {0, 0, 1}, {0, 1, 0}}));
  CHECK(same(grad([](const Tensor& x) { return sum(cumprod(x, 0, {.exclusive = true})); })(
                 tensor({2.0, 3.0, infinity})),
             {4, 2, 0}));

  // Entry i of n ones is in n - i products, each with its other factors.
  constexpr std::int64_t length = 200000;
  const Tensor curvature = grad([&](const Tensor& x) { return grad(total)(x)(0); })(ones({length}));
  CHECK(same(curvature(Slice(1, {})), arange(length - 1, 0, -1, float32)));
}

TEST_CASE("logcumsumexp takes infinities and large values", "[scan][autograd]") {
  CHECK(same(
      logcumsumexp(tensor({-infinity, -infinity, 1000.0, -1000.0, infinity, infinity, not_a_number, 0.0})),
      {-infinity, -infinity, 1000, 1000, infinity, infinity, not_a_number, not_a_number}));
  const Function total = [](const Tensor& x) { return sum(logcumsumexp(x)); };
  CHECK(same(grad(total)(tensor({-infinity, -1000.0, 1000.0, -infinity})), {0, 1, 2, 0}));
  CHECK(near(grad(total)(full({3}, 1e8)), tensor({11.0 / 6, 5.0 / 6, 1.0 / 3}), 1e-6));
}

TEST_CASE("scans have the documented dtypes and errors", "[scan]") {
  CHECK(same(cumsum(full({2}, 200, uint8)), tensor({200, 400})));
  CHECK(same(cumulative_sum(full({2}, 200, uint8), {}, {.dtype = uint8}), tensor({200, 144}, uint8)));
  CHECK(same(cumprod(tensor(3)), {3}));
  CHECK(diff(ones({3}), {.n = 5}).shape() == Shape{0});
  CHECK_ERROR(ShapeError, cumulative_sum(ones({2, 3})), "cumulative_sum", "[2, 3]", "axis");
  CHECK_ERROR(ShapeError, cumulative_prod(ones({2}), 1), "cumulative_prod", "axis 1");
  CHECK_ERROR(ValueError, diff(ones({2}), {.n = -1}), "diff", "-1");
  CHECK_ERROR(ShapeError, diff(ones({2, 3}), {.prepend = ones({3, 1})}), "diff", "[3, 1]", "[2, 3]");
}
