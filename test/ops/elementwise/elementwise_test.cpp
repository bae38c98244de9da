#include <bit>
#include <cmath>
#include <complex>
#include <limits>
#include <random>

#include "test/cuda/every_device.hpp"

using namespace std::complex_literals;

namespace {

/// Every exponent, a dense stretch where the functions bend, and the special values.
template <class T>
std::vector<T> probes() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> values{0,
                        -T(0),
                        Limits::infinity(),
                        -Limits::infinity(),
                        Limits::quiet_NaN(),
                        Limits::denorm_min(),
                        Limits::min(),
                        Limits::max(),
                        Limits::lowest(),
                        T(88.38),
                        T(88.72),
                        T(-103.9),
                        T(709.7),
                        T(-745)};
  std::mt19937_64 engine(5);  // NOLINT(bugprone-random-generator-seed)
  for (int i = 0; i < 10000; ++i) {
    values.push_back(std::bit_cast<T>(
        static_cast<std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>(engine())));
    for (const double range : {1.0, 20.0, 800.0})
      values.push_back(T(std::uniform_real_distribution(-range, range)(engine)));
  }
  return values;
}

}  // namespace

TEST_CASE("division and roots are correctly rounded", "[elementwise][kernels]") {
  const std::vector<float> numerators = probes<float>();
  const std::vector<float> denominators(numerators.rbegin(), numerators.rend());
  std::vector<float> quotients(numerators.size());
  for (std::size_t i = 0; i < quotients.size(); ++i) quotients[i] = numerators[i] / denominators[i];
  CHECK(same(from_vector(numerators) / from_vector(denominators), from_vector(quotients)));
  CHECK(same(sqrt(square(arange(1000.0))), arange(1000.0)));
  CHECK(max(tanh(arange(0, 20, 0.001))).item<float>() == 1);
}

TEST_ON_EVERY_DEVICE("special values follow IEEE and NumPy", "[elementwise][kernels]") {
  for (const DType dtype : {float16, bfloat16, float32, float64}) {
    CAPTURE(dtype);
    const Tensor x = tensor({-infinity, -2.0, 0.0, 3.0, infinity, not_a_number}, dtype);
    CHECK(same(relu(x), {0, 0, 0, 3, infinity, not_a_number}));
    CHECK(same(sign(x), {-1, -1, 0, 1, 1, not_a_number}));
    CHECK(same(abs(-x), {infinity, 2, 0, 3, infinity, not_a_number}));
    CHECK(same(maximum(x, 1), {1, 1, 1, 3, infinity, not_a_number}));
    CHECK(same(minimum(1, x), {-infinity, -2, 0, 1, 1, not_a_number}));
    CHECK(same(pow(x, 0), {1, 1, 1, 1, 1, 1}));
    CHECK(same(pow(x, 3), {-infinity, -8, 0, 27, infinity, not_a_number}));
    CHECK(same(isfinite(x), {false, true, true, true, false, false}));
    CHECK(same(isnan(x), {false, false, false, false, false, true}));
    CHECK(same(x >= 0, {false, false, true, true, true, false}));
    CHECK(near(gelu(x),
               tensor({0.0, -0.04550026389635842, 0.0, 2.99595030590511, infinity, not_a_number}, float64),
               4e-3));
  }
  CHECK(gelu(tensor(-10.0, float64)).item<double>() == Approx(-7.619853024160526e-23).epsilon(1e-12));
  CHECK(std::signbit((-tensor(0.0)).item<float>()));
}

TEST_CASE("broadcasting agrees with explicit loops in any layout", "[elementwise][kernels]") {
  const std::vector<std::pair<Shape, Shape>> cases{
      {{3, 1, 5}, {4, 1}},         {{70, 1}, {1, 700}},    {{50, 9, 100}, {100}}, {{20000, 1, 3}, {3}},
      {{1, 300, 130}, {300, 130}}, {{2, 0, 3}, {3}},       {{1, 1, 1}, {}},       {{12000, 3}, {12000, 1}},
      {{7, 1000, 5}, {7, 1, 5}},   {{1100, 33}, {1100, 1}}};
  for (const auto& [left, right] : cases) {
    for (const DType dtype : {int16, float16, float32, complex128}) {
      const Tensor a = (sample(left) * 30).to(int64).to(dtype);
      const Tensor b = (sample(right, float64, 2) * 30).to(int64).to(dtype);
      const Tensor result = a - b;
      CAPTURE(left, right, dtype);
      const auto as = broadcast_to(a, result.shape()).to_vector<std::complex<double>>();
      auto expected = broadcast_to(b, result.shape()).to_vector<std::complex<double>>();
      for (std::size_t i = 0; i < as.size(); ++i) expected[i] = as[i] - expected[i];
      CHECK(near(result, from_vector(expected, result.shape()), 0));
      CHECK(same(scattered(a) - b, result));
      CHECK(same(transpose(contiguous(transpose(a))) - scattered(b), result));
    }
  }
  CHECK(same(tensor({{10}, {20}}) + tensor({1, 2, 3}), {{11, 12, 13}, {21, 22, 23}}));
  CHECK_ERROR(ShapeError, ones({2, 3}) * ones({4}), "multiply", "[2, 3]", "[4]", "3 and 4");
}

TEST_CASE("dtypes promote as documented", "[elementwise]") {
  const auto of = [](DType dtype) { return ones({2}, dtype); };
  CHECK((of(int64) + of(float32)).dtype() == float32);
  CHECK((of(float32) + ones({}, float64)).dtype() == float64);
  CHECK((of(uint8) + of(int8)).dtype() == int16);
  CHECK((of(float16) * of(bfloat16)).dtype() == float32);
  CHECK((of(float64) * of(complex64)).dtype() == complex128);
  CHECK((of(float16) * 0.5).dtype() == float16);
  CHECK((of(int8) * 2).dtype() == int8);
  CHECK((of(int8) * 0.5).dtype() == float32);
  CHECK((of(bool_) + 1).dtype() == int64);
  CHECK((of(float64) * 1.0i).dtype() == complex128);
  CHECK(exp(of(int32)).dtype() == float32);
  CHECK(abs(of(complex64)).dtype() == float32);
  CHECK((of(float64) * 0.1).to_vector<double>()[0] == 0.1);
  CHECK((tensor(0x1p-10, float16) * 0x1p20).item<double>() == 1024);
}

TEST_ON_EVERY_DEVICE("integers and bools compute exactly", "[elementwise]") {
  CHECK(same(tensor({100, -128}, int8) * 2, {-56, 0}));
  CHECK(same(tensor({INT64_MAX}) + 1, {INT64_MIN}));
  CHECK(same(tensor({1, 3}, uint8) / 256, tensor({1 / 256.0, 3 / 256.0})));
  CHECK(same(pow(tensor({2, -3, 0}), tensor({62, 3, 0})), {1LL << 62, -27, 1}));
  CHECK(same(tensor({0, 255}, uint8) > -1, {true, true}));
  CHECK(same(tensor({16777216, 16777217}) == 16777217.0, {false, true}));
  CHECK(same(tensor({0.1}, float16) == 0.1, {true}));
  CHECK(same(logical_and(tensor({2, 0, 1}), tensor({0.5, 1.0, 0.0})), {true, false, false}));
  CHECK(same(logical_or(tensor({true, false}), logical_not(tensor({1, 1}))), {true, false}));
  CHECK(same(tensor({true, true}) + tensor({true, false}), {true, true}));
  CHECK_ERROR(DTypeError, ones({1}, uint8) + 300, "add", "300", "uint8");
  CHECK_ERROR(DTypeError, -tensor(true), "negative", "bool");
  CHECK_ERROR(ValueError, pow(tensor(2), -1), "pow", "negative");
}

TEST_ON_EVERY_DEVICE("complex numbers have arithmetic but no order", "[elementwise]") {
  const Tensor z = tensor({3.0 + 4.0i}, complex128);
  CHECK(same(z * z, {-7.0 + 24.0i}));
  CHECK(same(abs(z), {5}));
  CHECK(near(sqrt(z), tensor({2.0 + 1.0i}), 1e-15));
  CHECK(same(pow(z * 0, 0), {1}));
  CHECK_ERROR(DTypeError, z < 1, "less", "complex128");
  CHECK_ERROR(DTypeError, relu(z), "relu", "complex128");
}

TEST_ON_EVERY_DEVICE("where takes tensors and numbers on either side", "[elementwise]") {
  const Tensor mask = tensor({true, false});
  CHECK(same(where(mask, tensor({{1}, {2}}), tensor(0.5)), tensor({{1.0, 0.5}, {2.0, 0.5}})));
  CHECK(same(where(mask, 1, ones({2}, float16) * 3), tensor({1, 3}, float16)));
  CHECK(same(where(mask, 1, 0), tensor({1, 0})));
  CHECK(same(where(mask, tensor({1, 2}), -infinity), tensor({1.0, -infinity})));
  CHECK_ERROR(DTypeError, where(ones({2}), 1, 0), "where", "bool", "float32");
}
