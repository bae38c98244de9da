#include <cmath>

#include "test/ops/linalg/matrices.hpp"

using linalg::matrix_norm;
using linalg::vector_norm;

TEST_CASE("the powers in a norm neither overflow nor underflow", "[linalg]") {
  CHECK(near(linalg::norm(tensor({3e20, 4e20})), tensor(5e20), 1e-7));
  for (const auto& [dtype, scale] :
       {std::pair{float32, 0x1p100}, {float32, 0x1p-140}, {float64, 0x1p1000}, {float64, 0x1p-1060}}) {
    CAPTURE(dtype, scale);
    const Tensor rows = tensor({{3 * scale, 4 * scale}, {0, 0}, {6, 8}}, dtype);
    const Tensor lengths = tensor({5 * scale, 0, 10}, dtype);
    CHECK(same(vector_norm(rows, {.axes = 1}), lengths));
    CHECK(same(vector_norm(contiguous(transpose(rows)), {.axes = 0}), lengths));
    CHECK(same(linalg::norm(rows(0) * std::complex(0.0, 1.0)), lengths(0)));
    CHECK(near(grad([](const Tensor& x) { return linalg::norm(x); })(rows(0)), doubles({0.6, 0.8}), 1e-7));
  }
  CHECK(near(vector_norm(tensor({3e20, 4e20, 5e20}), {.ord = 3}), tensor(6e20), 1e-6));
  CHECK(near(vector_norm(tensor({2e-30, 2e-30}), {.ord = -2}) * 1e30, tensor(std::sqrt(2.0)), 1e-6));
  CHECK(same(linalg::norm(tensor({3000, 4000}, float16)), tensor(5000, float16)));
}

TEST_CASE("a norm of low order is right across the whole range", "[linalg]") {
  // n equal elements have n^(1/p) times their size.
  CHECK(near(vector_norm(full({256}, 0x1p-20), {.ord = 0.0625}), tensor(0x1p108), 1e-5));
  CHECK(near(vector_norm(full({1024}, 0x1p60), {.ord = -0.0625}) * 0x1p100, tensor(1.0), 1e-5));
  const Tensor apart = tensor({0x1p80, 0x1p-80});
  CHECK(near(vector_norm(apart, {.ord = 1.0 / 32}), tensor(0x1p80 * std::pow(33.0 / 32, 32)), 1e-5));
  CHECK(near(grad([](const Tensor& x) { return vector_norm(x, {.ord = 0.5}); })(apart), tensor({1, 0x1p80}),
             1e-6));
}

TEST_CASE("norms pass on infinity and NaN", "[linalg]") {
  for (const DType dtype : {float32, float64}) {
    const Tensor rows = tensor({{1, -infinity}, {not_a_number, infinity}, {0, 2}}, dtype);
    for (const double order : {1.0, 2.0, 3.0, infinity}) {
      CHECK(same(vector_norm(rows, {.ord = order, .axes = 1}), {infinity, not_a_number, 2}));
    }
    CHECK(same(vector_norm(rows, {.ord = -1, .axes = 1}), {1, not_a_number, 0}));
    CHECK(same(vector_norm(rows, {.ord = -0.5, .axes = 1}), {1, not_a_number, 0}));
  }
}

TEST_CASE("a long norm is accurate, and the same on any number of threads", "[linalg]") {
  const Tensor x = sample({3, 50001}, float32);
  const auto lengths = [&](int threads) {
    const ThreadCount count(threads);
    return vector_norm(x, {.axes = 1});
  };
  CHECK(same(lengths(1), lengths(4)));
  CHECK(near(lengths(4), sqrt(sum(square(x.to(float64)), 1)), 1e-7));
}

TEST_CASE("every norm of zeros has gradient 0", "[linalg]") {
  const Tensor nothing = zeros({2, 2});
  CHECK(same(grad([](const Tensor& x) { return linalg::norm(x); })(nothing), nothing));
  for (const double order : {0.0, 0.5, 1.0, 2.0, 3.0, -1.0, infinity, -infinity}) {
    CAPTURE(order);
    CHECK(same(grad([&](const Tensor& x) { return vector_norm(x, {.ord = order}); })(nothing), nothing));
  }
  for (const linalg::MatrixOrder order : {linalg::frobenius, linalg::nuclear, {1}, {2}, {-2}, {infinity}}) {
    CHECK(same(grad([&](const Tensor& x) { return matrix_norm(x, {.ord = order}); })(nothing), nothing));
  }
  CHECK(
      same(grad([](const Tensor& x) { return vector_norm(x, {.ord = 0.5}); })(tensor({0.0, -4.0})), {0, -1}));
}

TEST_CASE("norm means for a matrix what it does in NumPy", "[linalg]") {
  const Tensor a = doubles({{3, 0}, {4, 5}});
  CHECK(near(linalg::norm(a), doubles(std::sqrt(50.0)), 1e-15));
  CHECK(near(linalg::norm(a, {.ord = 2}), doubles(std::sqrt(45.0)), 1e-15));
  CHECK(same(linalg::norm(a, {.ord = 1}), 7));
  CHECK(same(linalg::norm(a, {.ord = 1, .axes = {1, 0}}), 9));
  CHECK(same(linalg::norm(a, {.ord = 1, .axes = 1}), {3, 9}));
  CHECK(same(vector_norm(a, {.ord = 1}), 12));
  CHECK(same(linalg::norm(doubles(-3)), 3));
  CHECK_ERROR(ValueError, linalg::norm(a, {.ord = 3}), "linalg::norm", "order 3", "vector_norm");
  CHECK_ERROR(ShapeError, linalg::norm(ones({2, 2, 2}), {.ord = 1}), "linalg::norm", "not 3 of [2, 2, 2]");
  CHECK_ERROR(ValueError, vector_norm(a, {.ord = not_a_number}), "linalg::vector_norm", "NaN");
}

TEST_CASE("the norms of nothing are 0, unless they look for a least element", "[linalg]") {
  CHECK(same(vector_norm(zeros({2, 0}), {.ord = infinity, .axes = 1}), {0, 0}));
  CHECK(same(matrix_norm(zeros({0, 3}), {.ord = 2}), 0));
  CHECK_ERROR(ShapeError, vector_norm(zeros({0}), {.ord = -infinity}), "linalg::vector_norm", "empty");
  CHECK_ERROR(ShapeError, matrix_norm(zeros({0, 3}), {.ord = -2}), "linalg::matrix_norm", "[0, 3]");
  CHECK_ERROR(ShapeError, linalg::cond(zeros({0, 0})), "linalg::cond", "empty");
}

TEST_CASE("a singular matrix has an infinite condition number", "[linalg]") {
  const Tensor batch = doubles({{{0, 0}, {0, 0}}, {{1, 0}, {0, 0}}, {{4, 0}, {0, 1}}});
  for (const double order : {1.0, 2.0, infinity})
    CHECK(same(linalg::cond(batch, order), {infinity, infinity, 4}));
}

TEST_CASE("clipping leaves short vectors as they are, gradient included", "[linalg]") {
  const Function clipped_sum = [](const Tensor& x) { return sum(clip_by_norm(x, 2)); };
  CHECK(same(grad(clipped_sum)(zeros({3})), {1, 1, 1}));
  CHECK(same(grad(clipped_sum)(tensor({0.0, 2.0})), {1, 1}));
  const Tensor rows = tensor({{0.1, 0.7}, {0x3p100, 0x4p100}, {1, infinity}});
  CHECK(near(clip_by_norm(rows, 5, 1), tensor({{0.1, 0.7}, {3, 4}, {not_a_number, not_a_number}}), 1e-7));
  CHECK(same(clip_by_norm(rows(0), infinity), rows(0)));
  CHECK_ERROR(ValueError, clip_by_norm(rows, 0), "clip_by_norm", "positive");
}
