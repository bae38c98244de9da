// What must hold whichever method multiplies: the bound on rounding, the ends of the range, and the bits.
#include <algorithm>
#include <array>
#include <cmath>

#include "lib/core/task_diversion.hpp"
#include "test/support/testing.hpp"

namespace {

Tensor turned(const Tensor& x) { return transpose(contiguous(transpose(x))); }

/// The largest error of a float32 product, in units of 2^-24 times the sum of its terms' magnitudes. A
/// subnormal result may be off by its own spacing for each term.
double worst_error(const Tensor& a, const Tensor& b) {
  const Tensor wide_a = a.to(float64);
  const Tensor wide_b = b.to(float64);
  const Tensor unit = matmul(abs(wide_a), abs(wide_b)) * 0x1p-24 + static_cast<double>(a.shape(1)) * 0x1p-149;
  return max(abs(matmul(a, b) - matmul(wide_a, wide_b)) / unit).item<double>();
}

/// Runs the tasks backwards, and keeps the most that one launch had.
class Backwards final : public detail::TaskDiversion {
 public:
  void run(std::int64_t count, detail::FunctionRef<void(std::int64_t)> task) override {
    most = std::max(most, count);
    while (count-- > 0) task(count);
  }
  std::int64_t most = 0;
};

// Large enough for a matrix unit, where there is one, with ragged edges and two blocks of k.
constexpr int m = 203, k = 531, n = 211;

}  // namespace

TEST_CASE("float32 products round no worse than a plain sum", "[matmul][kernels]") {
  const Tensor a = sample({m, k}, float32, 1);
  const Tensor b = sample({k, n}, float32, 2);
  for (const bool is_positive : {false, true}) {
    const Tensor left = is_positive ? abs(a) : a;
    const Tensor right = is_positive ? abs(b) : b;
    Tensor plain = zeros({m, n});
    for (int term = 0; term < k; ++term) plain += left(colon, term, newaxis) * right(term);
    const Tensor exact = matmul(left.to(float64), right.to(float64));
    const auto error_of = [&](const Tensor& product) { return mean(square(product - exact)).item<double>(); };
    CHECK(error_of(matmul(left, right)) < error_of(plain));
    CHECK(error_of(matmul(turned(left), turned(right))) < error_of(plain));
  }
}

TEST_CASE("products keep every bit that float32 has", "[matmul][kernels]") {
  const Tensor x = sample({m, k}, float32, 1) * exp2(round(sample({m, k}, float32, 2) * 30));
  CHECK(same(matmul(x, eye(k)), x));
  CHECK(same(matmul(eye(m), x), x));
  // Twelve bits by twelve, in one term each.
  const Tensor a = round(sample({m, k}, float32, 3) * 4095);
  const Tensor scales = round(sample({k}, float32, 4) * 4095);
  CHECK(same(matmul(a, eye(k) * scales), a * scales));
}

TEST_CASE("products hold at both ends of float32's range", "[matmul][kernels]") {
  const Tensor a = sample({m, k}, float64, 1);
  const Tensor b = sample({k, n}, float64, 2);
  const std::vector<std::array<int, 2>> exponents{{-135, 100}, {100, -135}, {-115, 0},
                                                  {-110, 60},  {-64, -64},  {-70, -70},
                                                  {-50, -45},  {128, -20},  {60, 58}};
  for (const auto& [of_a, of_b] : exponents) {
    CAPTURE(of_a, of_b);
    const Tensor left = (a * std::ldexp(1.0, of_a)).to(float32);
    const Tensor right = (b * std::ldexp(1.0, of_b)).to(float32);
    CHECK(worst_error(left, right) < 8);
    // One such row or column among ordinary ones.
    CHECK(worst_error(index_set(a.to(float32), {40}, left(40)), (b * 0x1p-20).to(float32)) < 8);
    CHECK(worst_error((a * 0x1p-20).to(float32), index_set(b.to(float32), {colon, 70}, right(colon, 70))) <
          8);
  }
}

TEST_CASE("an infinity or a NaN reaches its own row or column alone", "[matmul][kernels]") {
  Tensor a = round(sample({m, k}, float32, 1) * 8);
  Tensor b = round(sample({k, n}, float32, 2) * 8);
  a = index_set(index_set(a, {5, 7}, infinity), {202, 530}, not_a_number);
  b = index_set(b, {300, 210}, -infinity);
  const Tensor bias = arange(n).to(float32);
  const Tensor expected = (matmul(a.to(float64), b.to(float64)) + bias).to(float32);
  REQUIRE(count_nonzero(isfinite(expected)).item<int>() == (m - 2) * (n - 1));
  CHECK(same(linear(a, transpose(b), bias), expected));
  CHECK(same(linear(turned(a), contiguous(transpose(b)), bias), expected));
}

TEST_CASE("bfloat16 factors lose nothing before the result is rounded", "[matmul][kernels]") {
  const Tensor a = round(sample({m, k}, float64, 1) * 128);
  const Tensor b = round(sample({k, n}, float64, 2) * 128);
  CHECK(same(matmul(a.to(bfloat16), b.to(bfloat16)), matmul(a, b).to(bfloat16)));
}

TEST_CASE("no method's bits depend on the threads", "[matmul][kernels][threads]") {
  const std::vector<std::array<int, 3>> sizes{{m, k, n},      {9, 300, 1100}, {700, 300, 7},  {20, 5000, 30},
                                              {1, 700, 1300}, {900, 20, 300}, {30, 600, 500}, {3, 70001, 1},
                                              {1, 300, 1030}, {1100, 800, 9}};
  const DType dtype = GENERATE(float32, float64);
  for (const auto& [rows, terms, columns] : sizes) {
    // Some tiles hold numbers that a matrix unit must leave to the ordinary kernel.
    const Tensor a =
        sample({rows, terms}, dtype, 1) * where(arange(rows) % 90 == 45, 1e-37, 1.0)(colon, newaxis);
    const Tensor b = sample({terms, columns}, dtype, 2);
    for (const Tensor& left : {a, turned(a)}) {
      for (const Tensor& right : {b, turned(b)}) {
        CAPTURE(dtype, rows, terms, columns, left.strides(), right.strides());
        const ThreadCount one(1);
        const Tensor alone = matmul(left, right);
        for (const int count : {3, 64}) {
          const ThreadCount many(count);
          if (count == 3) CHECK(same(matmul(left, right), alone));
          Backwards order;
          CHECK(same(matmul(left, right), alone));
        }
      }
    }
  }
}

TEST_CASE("equal rows times a vector give equal bits", "[matmul][kernels]") {
  for (const DType dtype : {float32, float64}) {
    for (int rows = 2; rows <= 19; ++rows) {
      const Tensor product = matmul(tile(sample({1, 301}, dtype, 1), {rows, 1}), sample({301}, dtype, 2));
      CAPTURE(dtype, rows);
      CHECK(same(product, tile(product(Slice(0, 1)), {rows})));
    }
  }
}

TEST_CASE("large products have work for 64 cores", "[matmul][kernels]") {
  const ThreadCount planned(64);
  // A piece is whole tiles of 6 rows, so 64 equal ones need a multiple of 384.
  const std::vector<std::array<int, 3>> sizes{{512, 256, 512}, {32, 65536, 32}, {7680, 64, 64},
                                              {1, 2048, 2048}, {2048, 2048, 1}, {1, 1 << 22, 1}};
  for (const auto& [rows, terms, columns] : sizes) {
    CAPTURE(rows, terms, columns);
    const Tensor a = ones({rows, terms});
    const Tensor b = ones({terms, columns});
    Backwards order;
    const Tensor product = matmul(a, b);
    CHECK(order.most >= 64);
    CHECK(same(product, full({rows, columns}, terms, float32)));
  }
}
