#include <array>
#include <complex>

#include "test/support/testing.hpp"

using namespace std::complex_literals;

namespace {

/// Small integers, so that every order of summing is exact and any misplaced element shows.
Tensor integers(const Shape& shape, DType dtype, unsigned seed) {
  return (sample(shape, float64, seed) * 8).to(int64).to(dtype);
}

Tensor reference(const Tensor& a, const Tensor& b) {
  const std::int64_t m = a.shape(0);
  const std::int64_t k = a.shape(1);
  const std::int64_t n = b.shape(1);
  const auto left = a.to_vector<double>();
  const auto right = b.to_vector<double>();
  std::vector<double> product(m * n);
  for (std::int64_t i = 0; i < m; ++i) {
    double* row = product.data() + i * n;
    for (std::int64_t p = 0; p < k; ++p) {
      const double factor = left[i * k + p];
      const double* other = right.data() + p * n;
      for (std::int64_t j = 0; j < n; ++j) row[j] += factor * other[j];
    }
  }
  return from_vector(std::move(product), {m, n});
}

std::array<Tensor, 4> layouts(const Tensor& x) {
  const Slice reversed({}, {}, -1);
  return {x, transpose(contiguous(transpose(x))), scattered(x),
          contiguous(x(reversed, reversed))(reversed, reversed)};
}

}  // namespace

TEST_CASE("every edge of the micro-kernel's tile is right", "[matmul][kernels]") {
  for (const DType dtype : {float32, float64}) {
    const Tensor a = integers({13, 9}, dtype, 1);
    const Tensor b = integers({9, 70}, dtype, 2);
    const Tensor expected = reference(a, b);
    for (int m = 1; m <= 13; ++m) {
      for (int n = 1; n <= 70; ++n) {
        CAPTURE(dtype, m, n);
        CHECK(near(matmul(a(Slice(0, m)), contiguous(b(colon, Slice(0, n)))),
                   expected(Slice(0, m), Slice(0, n)), 0));
      }
    }
  }
}

TEST_CASE("a ragged edge gets its bias and each block of a long sum once", "[matmul][kernels]") {
  for (const DType dtype : {float32, float64}) {
    for (const int k : {9, 700}) {
      const Tensor a = integers({13, k}, dtype, 1);
      const Tensor b = integers({k, 70}, dtype, 2);
      const Tensor bias = integers({70}, dtype, 3);
      const Tensor expected = reference(a, b) + bias;
      // Few rows read B where it lies, and more may pack it.
      for (const Slice rows : {Slice(0, 7), Slice(0, 13)}) {
        for (int n = 2; n <= 70; ++n) {
          const Slice columns(0, n);
          for (const Tensor& right : layouts(contiguous(b(colon, columns)))) {
            CAPTURE(dtype, k, n, right.strides());
            CHECK(near(linear(a(rows), transpose(right), bias(columns)), expected(rows, columns), 0));
          }
        }
      }
    }
  }
}

TEST_CASE("products with a vector are right at every short length", "[matmul][kernels]") {
  for (const DType dtype : {float32, float64}) {
    for (const int k : {1, 2, 7, 8, 9, 17, 131}) {
      const Tensor a = integers({70, k}, dtype, 1);
      const Tensor x = integers({k, 1}, dtype, 2);
      const Tensor expected = reference(a, x);
      for (int m = 1; m <= 70; ++m) {
        const Slice rows(0, m);
        std::vector<Tensor> matrices{transpose(contiguous(transpose(a)))(rows)};  // with gaps
        for (const Tensor& matrix : layouts(a(rows) + 0)) matrices.push_back(matrix);
        for (const Tensor& matrix : matrices) {
          CAPTURE(dtype, m, k, matrix.strides());
          CHECK(near(matmul(matrix, x), expected(rows), 0));
          CHECK(near(matmul(transpose(x), transpose(matrix)), transpose(expected(rows)), 0));
        }
      }
    }
  }
}

TEST_CASE("an infinity near a ragged end stays one, in its own row", "[matmul][kernels]") {
  for (const DType dtype : {float32, float64}) {
    for (const int m : {3, 9}) {
      for (int place = 0; place < 19; ++place) {
        const Tensor expected = index_set(full({m}, 19, dtype), {1}, infinity);
        const Tensor spike = index_set(ones({19}, dtype), {place}, infinity);
        for (const Tensor& matrix : layouts(index_set(ones({m, 19}, dtype), {1}, spike))) {
          CAPTURE(dtype, m, place, matrix.strides());
          CHECK(same(matmul(matrix, ones({19}, dtype)), expected));
          CHECK(same(matmul(ones({m, 19}, dtype), spike), full({m}, infinity, dtype)));
        }
      }
    }
  }
}

TEST_CASE("products are right on every path and in every layout", "[matmul][kernels]") {
  const std::vector<std::array<int, 3>> sizes{
      {1, 1, 1},    {7, 1, 19},       {1, 2500, 1},  {1, 1100, 531}, {531, 1100, 1}, {4, 700, 64},
      {32, 64, 64}, {101, 333, 275},  {64, 40, 600}, {700, 30, 10},  {9, 301, 270},  {7, 521, 523},
      {131, 70, 9}, {1025, 1025, 16}, {70, 530, 7},  {21, 2100, 30}, {230, 70, 450}, {63, 64, 61},
      {5, 203, 90}, {1, 150001, 1},   {9, 20011, 1}, {50, 400, 5}};
  for (const auto& [m, k, n] : sizes) {
    const Tensor a = integers({m, k}, float64, 1);
    const Tensor b = integers({k, n}, float64, 2);
    const Tensor bias = integers({n}, float64, 3);
    const Tensor expected = reference(a, b);
    for (const DType dtype : {float32, float64}) {
      for (const Tensor& left : layouts(a.to(dtype))) {
        for (const Tensor& right : layouts(b.to(dtype))) {
          CAPTURE(m, k, n, dtype, left.strides(), right.strides());
          CHECK(static_cast<bool>(all(matmul(left, right) == expected)));
          CHECK(static_cast<bool>(
              all(linear(left, transpose(right), scattered(bias.to(dtype))) == expected + bias)));
        }
      }
    }
  }
}

TEST_CASE("batches broadcast and vectors count as rows or columns", "[matmul][kernels]") {
  const Tensor a = integers({2, 1, 5, 9}, float32, 1);
  const Tensor b = integers({3, 9, 4}, float32, 2);
  const Tensor product = matmul(a, b);
  REQUIRE(product.shape() == Shape{2, 3, 5, 4});
  for (int i = 0; i < 2; ++i) {
    for (int j = 0; j < 3; ++j) CHECK(near(product(i, j), reference(a(i, 0), b(j)), 0));
  }
  CHECK(same(matmul(a, b(1)), product(colon, Slice(1, 2))));
  CHECK(same(matmul(a(1, 0, 2), b), product(1, colon, 2)));
  CHECK(same(matmul(a, b(2, colon, 3)), product(colon, Slice(2, 3), colon, 3)));
  CHECK(same(matmul(a(0, 0, 0), b(0, colon, 0)), product(0, 0, 0, 0)));

  const Tensor square = reshape(arange(16.0), {4, 4});
  CHECK(same(matmul(square(Slice(0, 3), Slice(0, 3)), square(Slice(0, 3), -1)), {29, 113, 197}));
}

TEST_CASE("every dtype multiplies", "[matmul]") {
  for (const DType dtype : all_dtypes) {
    CAPTURE(dtype);
    CHECK(same(matmul(tensor({{1, 0}, {1, 1}}, dtype), tensor({{0, 1}, {1, 1}}, dtype)),
               tensor({{0, 1}, {1, 2}}, dtype)));
  }
  CHECK(same(matmul(tensor({1.0i, 2.0}), tensor({1.0i, 1.0i})), -1.0 + 2.0i));
  CHECK(same(matmul(ones({5000}, float16), ones({5000}, float16)), 5000));
  CHECK(matmul(ones({2, 2}, int64), ones({2}, float32)).dtype() == float32);
}

TEST_CASE("long float32 products keep their digits", "[matmul][kernels]") {
  const Tensor tall = ones({1 << 25, 2});
  CHECK(same(matmul(tall(colon, 0), tall), {1 << 25, 1 << 25}));
  CHECK(same(matmul(transpose(tall), tall)(0), {1 << 25, 1 << 25}));
}

TEST_CASE("empty products are zeros, and mismatches are errors", "[matmul]") {
  dirty_allocator();
  CHECK(same(matmul(zeros({2, 4, 0}), zeros({2, 0, 5})), zeros({2, 4, 5})));
  CHECK(same(linear(zeros({2, 0}), zeros({1, 0}), tensor({3.0})), {{3}, {3}}));
  CHECK(matmul(zeros({3, 0, 2}), zeros({2, 5})).shape() == Shape{3, 0, 5});
  CHECK_ERROR(ShapeError, matmul(ones({32, 784}), ones({128, 10})),
              "matmul: cannot multiply [32, 784] by [128, 10]: the inner sizes 784 and 128 differ");
  CHECK_ERROR(ShapeError, matmul(zeros({2, 4, 0}), zeros({3, 0, 5})), "matmul", "batch sizes 2 and 3");
  CHECK_ERROR(ShapeError, matmul(tensor(1.0), ones({1})), "matmul", "at least one axis");
  CHECK_ERROR(ShapeError, linear(ones({2, 3}), ones({5, 4})), "linear", "[2, 3]", "[5, 4]");
  CHECK_ERROR(ShapeError, linear(ones({2, 4}), ones({5, 4}), ones({4})), "linear", "bias", "[5]");
}

TEST_CASE("complex products are right on every path and in every layout", "[matmul][kernels]") {
  for (const auto& [m, k, n] : {std::array{1, 1, 1}, {1, 300, 40}, {50, 300, 1}, {37, 170, 45}}) {
    const Tensor a = integers({m, k}, float64, 1) + integers({m, k}, float64, 2) * 1.0i;
    const Tensor b = integers({k, n}, float64, 3) + integers({k, n}, float64, 4) * 1.0i;
    const Tensor expected = reference(real(a), real(b)) - reference(imag(a), imag(b)) +
                            (reference(real(a), imag(b)) + reference(imag(a), real(b))) * 1.0i;
    for (const DType dtype : {complex64, complex128}) {
      for (const Tensor& left : layouts(a.to(dtype))) {
        for (const Tensor& right : layouts(b.to(dtype))) {
          CAPTURE(m, k, n, dtype, left.strides(), right.strides());
          CHECK(static_cast<bool>(all(matmul(left, right) == expected)));
          CHECK(static_cast<bool>(all(linear(left, transpose(right), right(0)) == expected + b(0))));
        }
      }
    }
  }
}
