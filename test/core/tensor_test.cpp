#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <iomanip>
#include <limits>
#include <reel/fmt.hpp>
#include <set>
#include <sstream>
#include <thread>

#include "test/support/testing.hpp"

using namespace std::complex_literals;

namespace {

template <class A>
concept MaxTakes = requires(Tensor x, A a) { max(x, a); };
template <class A>
concept ArgmaxTakes = requires(Tensor x, A a) { argmax(x, a); };
template <class A>
concept IndexTakes = requires(Tensor x, A a) { x(a); };
template <class T>
concept ElementIsAssignable = requires(T x, Tensor y) { x(0) = y; } || requires(T x, Tensor y) { x(0) += y; };

// Likely slips do not compile.
static_assert(MaxTakes<int> && !MaxTakes<double> && !MaxTakes<bool> && !MaxTakes<Tensor>);
static_assert(ArgmaxTakes<int> && !ArgmaxTakes<double> && !ArgmaxTakes<bool>);
static_assert(IndexTakes<std::size_t> && !IndexTakes<double> && !IndexTakes<bool>);
static_assert(!ElementIsAssignable<Tensor> && !ElementIsAssignable<Variable>);
static_assert(!std::is_copy_constructible_v<GradientTape> && !std::is_assignable_v<Variable&, Tensor>);
static_assert(sizeof(Tensor) == sizeof(void*));

}  // namespace

TEST_CASE("literals take their dtype from their kind, at full precision", "[tensor]") {
  CHECK(tensor(1.5).dtype() == float32);
  CHECK(tensor({1, 2}).dtype() == int64);
  CHECK(tensor({true, false}).dtype() == bool_);
  CHECK(tensor({1, 2.5}).dtype() == float32);
  CHECK(tensor({1.0, 2.0i}).dtype() == complex64);
  CHECK(tensor({{1}, {2}}).shape() == Shape{2, 1});
  CHECK(tensor({}).shape() == Shape{0});
  CHECK(tensor(0.1, float64).item<double>() == 0.1);
  CHECK(tensor(9007199254740993).item<std::int64_t>() == 9007199254740993);
  CHECK_ERROR(ShapeError, tensor({{1, 2}, {3}}), "tensor", "ragged");
  CHECK_ERROR(ShapeError, tensor({1, {2, 3}}), "tensor", "ragged");
  CHECK_ERROR(DTypeError, tensor(300, uint8), "tensor", "300", "uint8");
  CHECK_ERROR(DTypeError, tensor(1.0i, float32), "tensor", "complex");
}

TEST_CASE("the shape and strides of a temporary outlive it", "[tensor]") {
  const Shape& shape = zeros({2, 3}).shape();
  const Shape& strides = zeros({2, 3}).strides();
  const Tensor in_its_memory = zeros({7, 5});
  CHECK(shape == Shape{2, 3});
  CHECK(strides == Shape{3, 1});
}

TEST_CASE("every dtype holds small numbers and converts to every other", "[tensor]") {
  for (const DType from : all_dtypes) {
    for (const DType to : all_dtypes) {
      CAPTURE(from, to);
      const Tensor x = tensor({0, 1, 1, 0}, from);
      if (is_complex(from) && !is_complex(to) && to != bool_) {
        CHECK_ERROR(DTypeError, x.to(to), "imaginary");
      } else {
        CHECK(same(x(Slice({}, {}, 2)).to(to), tensor({0, 1}, to)));
      }
    }
  }
}

TEST_CASE("conversions are defined at the edges", "[tensor]") {
  CHECK(same(tensor({2.9, -2.9, 1e10, -1e10, not_a_number}).to(int8), {2, -2, 127, -128, 0}));
  CHECK(same(tensor({256, -1}).to(uint8), {0, 255}));
  CHECK(same(tensor({0.5, not_a_number, -0.0}).to(bool_), {true, true, false}));
  // 65520 is halfway to the next power of two, and 2^-25 halfway to the smallest subnormal.
  CHECK(tensor({65519.0, 65520.0, 0x1p-24, 0x1p-25, 0x1.8p-24, 2049.0, 2051.0})
            .to(float16)
            .to_vector<double>() == std::vector{65504.0, infinity, 0x1p-24, 0.0, 0x1p-23, 2048.0, 2052.0});
  CHECK(tensor({257.0, 259.0}).to(bfloat16).to_vector<double>() == std::vector{256.0, 260.0});
  // Rounding to float32 first would make this a tie, and round it down.
  CHECK(tensor(2049 + 1e-9, float64).to(float16).item<double>() == 2050);
  CHECK(std::isnan(tensor(not_a_number).to(float16).item<float>()));
  CHECK(std::isnan(tensor(not_a_number).to(bfloat16).item<float>()));
}

TEST_CASE("every finite float16 has the value that its fields define", "[tensor]") {
  constexpr int finite = 31 << 10;
  const Tensor halves = from_writer({finite}, float16, [](void* bytes) {
    for (int bits = 0; bits < finite; ++bits)
      static_cast<std::uint16_t*>(bytes)[bits] = static_cast<std::uint16_t>(bits);
  });
  std::vector<double> expected(finite);
  for (int bits = 0; bits < finite; ++bits) {
    expected[bits] = bits < 1024 ? std::ldexp(bits, -24) : std::ldexp(1024 + bits % 1024, bits / 1024 - 25);
  }
  CHECK(near(halves, from_vector(expected), 0));
  CHECK(same(from_vector(expected).to(float16), halves));
}

TEST_CASE("runs of 16-bit floats widen exactly, and narrow to the nearest or the even", "[tensor][kernels]") {
  for (const DType dtype : {float16, bfloat16}) {
    CAPTURE(dtype);
    const int finite = dtype == float16 ? 31 << 10 : 255 << 7;
    const Tensor all_bits = from_writer({finite + 1}, dtype, [&](void* bytes) {
      for (int bits = 0; bits <= finite; ++bits)
        static_cast<std::uint16_t*>(bytes)[bits] = static_cast<std::uint16_t>(bits);
    });
    for (const Tensor& halves : {all_bits, -all_bits}) {
      const Tensor wide = halves.to(float32);
      CHECK(same(wide, halves.to(float64).to(float32)));
      CHECK(same(wide.to(dtype), halves));
      const Slice lower(0, finite - 1);
      const Slice upper(1, finite);
      const Tensor middle = wide(lower) + (wide(upper) - wide(lower)) / 2;
      CHECK(same(nextafter(middle, wide(lower)).to(dtype), halves(lower)));
      CHECK(same(nextafter(middle, wide(upper)).to(dtype), halves(upper)));
      CHECK(same(middle.to(dtype), where(arange(finite - 1) % 2 == 0, halves(lower), halves(upper))));
    }
    CHECK(same(full({35}, 3.4e38F).to(dtype), full({35}, infinity, dtype)));
    // Whatever its payload, a NaN narrows to one pattern.
    const Tensor nans = from_writer({35}, float32, [](void* bytes) {
                          for (std::uint32_t i = 0; i < 35; ++i)
                            static_cast<std::uint32_t*>(bytes)[i] = 0x7f800000U + (1U << (i % 23));
                        }).to(dtype);
    const auto* bits = static_cast<const std::uint16_t*>(nans.bytes());
    CHECK(std::count(bits, bits + 35, dtype == float16 ? 0x7e00 : 0x7fc0) == 35);
  }
}

TEST_CASE("reading converts, and refuses what does not fit", "[tensor]") {
  CHECK(tensor(2.75).item<int>() == 2);
  CHECK(tensor(0.5).item<long double>() == 0.5L);
  CHECK(tensor({{3}}).item<std::size_t>() == 3);
  CHECK(tensor({1, 0}).to_vector<bool>() == std::vector{true, false});
  CHECK(transpose(tensor({{1, 2}, {3, 4}})).to_vector<long long>() == std::vector<long long>{1, 3, 2, 4});
  CHECK(static_cast<bool>(tensor(2) > 1));
  CHECK_ERROR(DTypeError, tensor(1LL << 40).item<int>(), "item", "1099511627776");
  CHECK_ERROR(DTypeError, tensor(-1).item<std::size_t>(), "item", "unsigned");
  CHECK_ERROR(DTypeError, tensor({200}, uint8).to_vector<std::int8_t>(), "to_vector", "200");
  CHECK_ERROR(DTypeError, tensor(not_a_number).item<int>(), "item", "nan");
  CHECK_ERROR(DTypeError, tensor(1.0i).item<double>(), "item", "imaginary");
  CHECK_ERROR(ShapeError, ones({2}).item<float>(), "item", "[2]");
  CHECK_ERROR(ShapeError, static_cast<bool>(ones({2})), "bool", "[2]");
  CHECK_ERROR(DTypeError, ones({2}).data<double>(), "data", "float32");
  CHECK_ERROR(ShapeError, transpose(ones({2, 3})).data<float>(), "data", "contiguous");
}

TEST_CASE("tensors are made from vectors, ranges and constants", "[tensor]") {
  std::vector<float> values{1, 2, 3, 4, 5, 6};
  const float* address = values.data();
  const Tensor adopted = from_vector(std::move(values), {2, 3});
  CHECK(adopted.data<float>() == address);
  CHECK(same(from_vector(std::vector{true, false}), tensor({true, false})));
  CHECK(same(from_vector(std::vector<std::size_t>{1, 2}), tensor({1, 2})));
  CHECK_ERROR(DTypeError, from_vector(std::vector{SIZE_MAX}), "int64");
  CHECK_ERROR(ValueError, from_writer({1}, int8, {}), "from_writer", "empty");
  CHECK_ERROR(DTypeError, zeros({2}, static_cast<DType>(40)), "40 is not a dtype");
  CHECK(from_vector(std::vector<std::int16_t>{}).shape() == Shape{0});
  CHECK_ERROR(ShapeError, from_vector(std::vector{1, 2}, {3}), "from_vector", "[3]", "2");

  CHECK(same(arange(3), tensor({0, 1, 2})));
  CHECK(same(arange(5, 0, -2), tensor({5, 3, 1})));
  CHECK(same(arange(0, 1, 0.25), tensor({0.0, 0.25, 0.5, 0.75})));
  CHECK(arange(-3).size() == 0);
  CHECK_ERROR(ValueError, arange(0, 1, 0), "arange", "steps of 0");
  CHECK_ERROR(DTypeError, arange(300, uint8), "arange", "299");

  CHECK(same(full({2}, 7), tensor({7, 7})));
  CHECK(same(ones_like(zeros({2}, int8)), tensor({1, 1}, int8)));
  CHECK_ERROR(ShapeError, zeros({2, -1}), "zeros", "[2, -1]", "negative");
  CHECK_ERROR(ShapeError, ones({1LL << 40, 1LL << 40}), "ones", "64 bits");
}

TEST_CASE("shapes hold up to 32 axes", "[tensor]") {
  const Tensor x = reshape(arange(1024), std::vector<std::int64_t>(10, 2));
  CHECK(sum(transpose(x) * x).item<std::int64_t>() == sum(x * transpose(x)).item<std::int64_t>());
  CHECK(transpose(x)(1, 0, 0, 0, 0, 0, 0, 0, 0, 0).item<int>() == 1);
  CHECK(x.shape(-10) == 2);
  CHECK_ERROR(ShapeError, x.shape(10), "axis 10");
  CHECK_ERROR(ShapeError, expand_dims(ones(std::vector<std::int64_t>(32, 1)), 0), "expand_dims", "32");
}

TEST_CASE("scopes change the defaults of one thread", "[tensor]") {
  {
    const DTypeScope scope(float64);
    CHECK(zeros({1}).dtype() == float64);
    CHECK((arange(2) / 2).dtype() == float64);
    DType elsewhere = bool_;
    std::thread([&] { elsewhere = default_dtype(); }).join();
    CHECK(elsewhere == float32);
  }
  CHECK(default_dtype() == float32);
  CHECK_ERROR(DTypeError, DTypeScope(int32), "int32");
  CHECK_ERROR(DeviceError, DeviceScope(Device::cuda()), "cuda:0");
  CHECK_ERROR(DeviceError, ones({1}).to(Device::cuda(1)), "to", "cuda:1");
}

TEST_CASE("an undefined tensor is an error that names the op", "[tensor]") {
  const Tensor none;
  const Tensor x = ones({1, 1, 2, 2});
  const std::vector<std::pair<std::string, std::function<void()>>> uses{
      {"shape", [&] { none.shape(); }},
      {"item", [&] { none.item<int>(); }},
      {"to", [&] { none.to(float32); }},
      {"exp", [&] { exp(none); }},
      {"add", [&] { x + none; }},
      {"multiply", [&] { 2 * none; }},
      {"where", [&] { where(x > 0, none, 1); }},
      {"sum", [&] { sum(none); }},
      {"mean", [&] { mean(none); }},
      {"var", [&] { var(none); }},
      {"any", [&] { any(none); }},
      {"argmax", [&] { argmax(none); }},
      {"reshape", [&] { reshape(none, {1}); }},
      {"concat", [&] { concat({x, none}); }},
      {"index", [&] { x(none); }},
      {"take", [&] { take(x, none); }},
      {"matmul", [&] { matmul(x, none); }},
      {"linear", [&] { linear(x, x, none); }},
      {"conv2d", [&] { conv2d(x, none); }},
      {"max_pool2d", [&] { max_pool2d(none, 2); }},
      {"softmax", [&] { softmax(none); }},
      {"cross_entropy", [&] { cross_entropy(x, none); }},
      {"Variable", [&] { const Variable v(none); }},
  };
  for (const auto& [op, use] : uses) CHECK(throws<ValueError>(use, {op + ":", "undefined"}));
  CHECK(to_string(none) == "undefined");
}

// The expected texts are those of numpy.array2string, with precision=4 and max_line_width=80.
TEST_CASE("tensors print as NumPy's arrays do", "[tensor]") {
  CHECK(to_string(tensor(1.5)) == "1.5");
  CHECK(to_string(tensor(true)) == "True");
  CHECK(to_string(tensor({true, false})) == "[ True False]");
  CHECK(to_string(tensor({{1, -20}, {300, 4}})) == "[[  1 -20]\n [300   4]]");
  CHECK(to_string(tensor({{0.5, -1.25}, {100.0, 1.0 / 3}})) == "[[  0.5     -1.25  ]\n [100.       0.3333]]");
  CHECK(to_string(tensor({1e-5, 12.5, 0.0})) == "[1.00e-05 1.25e+01 0.00e+00]");
  CHECK(to_string(tensor({1e100, -1.0}, float64)) == "[ 1.e+100 -1.e+000]");
  CHECK(to_string(tensor({not_a_number, -infinity, 2.5})) == "[ nan -inf  2.5]");
  CHECK(to_string(tensor({1.5 + 2.0i, -3.0 - 0.25i})) == "[ 1.5+2.j   -3. -0.25j]");
  CHECK(to_string(reshape(arange(8), {2, 2, 2})) == "[[[0 1]\n  [2 3]]\n\n [[4 5]\n  [6 7]]]");
  CHECK(to_string(arange(30)) ==
        "[ 0  1  2  3  4  5  6  7  8  9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25\n 26 27 28 29]");
  CHECK(to_string(zeros({0, 3})) == "[]");
  CHECK(to_string(reshape(arange(2000), {40, 50})) ==
        "[[   0    1    2 ...   47   48   49]\n [  50   51   52 ...   97   98   99]\n [ 100  101  102 ...  "
        "147  148  149]\n ...\n [1850 1851 1852 ... 1897 1898 1899]\n [1900 1901 1902 ... 1947 1948 1949]\n "
        "[1950 1951 1952 ... 1997 1998 1999]]");
}

TEST_CASE("streams and fmt print the library's types", "[tensor]") {
  std::ostringstream text;
  text << tensor({0.123456}) << ' ' << std::setprecision(2) << Variable(tensor({0.123456})) << ' '
       << Shape{2, 3} << ' ' << bool_;
  CHECK(text.str() == "[0.1235] [0.12] [2, 3] bool");
  CHECK(fmt::format("{} {:.1} {} {:>8} {}", arange(2), tensor(0.26), Shape{4}, float32, Device::cpu()) ==
        "[0 1] 0.3 [4]  float32 cpu");
  CHECK(to_string(broadcast_to(tensor(1), {1LL << 50})) == "[1 1 1 ... 1 1 1]");
}

TEST_CASE("a variable is a shared cell whose reads are snapshots", "[tensor]") {
  Variable v(tensor(2));
  const Variable alias = v;
  const Tensor first = v;
  v.assign(tensor(47));
  const Tensor second = v;
  v.assign_add(tensor(3));
  CHECK(first.item<int>() == 2);
  CHECK(second.item<int>() == 47);
  CHECK(alias.item<int>() == 50);
  CHECK(alias == v);
  CHECK(Variable(first) != Variable(first));
  CHECK(std::set<Variable>{v, alias}.size() == 1);
  CHECK_FALSE(v.trainable());

  CHECK_ERROR(ShapeError, v.assign(tensor({1})), "assign", "[]", "[1]");
  CHECK_ERROR(DTypeError, v.assign(tensor(1.0)), "assign", "int64", "float32");
  CHECK_ERROR(ShapeError, v.assign_add(tensor({1, 2})), "assign_add", "[2]");
  CHECK_ERROR(DTypeError, v.assign_sub(tensor(0.5)), "assign_sub", "float32");
  CHECK(v.item<int>() == 50);
}

TEST_CASE("updating a variable never changes the tensor that it was made from", "[tensor]") {
  const Tensor initial = ones({3, 2});
  Variable whole(initial);
  Variable part(initial(0));
  Variable spread(broadcast_to(tensor(1.0), {2}));
  for (Variable* v : {&whole, &part, &spread}) v->assign_add(tensor({1.0, 2.0}));
  CHECK(same(initial, ones({3, 2})));
  CHECK(same(part, {2, 3}));
  CHECK(same(spread, {2, 3}));
}
