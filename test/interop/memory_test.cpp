#include <complex>
#include <reel/interop.hpp>
#include <reel/ops/indexing.hpp>

#include "test/support/testing.hpp"

namespace {

// Were it to compile, the floats would be read as doubles, and past their end.
template <class T>
constexpr bool takes_a_dtype = requires(T* data) { copy_from_pointer(data, float64, {2}); } ||
                               requires(T* data) { borrow_pointer(data, float64, {2}); };
static_assert(takes_a_dtype<void> && takes_a_dtype<const char>);
static_assert(!takes_a_dtype<float> && !takes_a_dtype<const int>);

}  // namespace

TEST_CASE("a pointer is copied or borrowed with any strides", "[interop]") {
  std::array<double, 6> values{0, 1, 2, 3, 4, 5};
  const Tensor copied = copy_from_pointer(values.data(), {2, 3});
  CHECK(same(copy_from_pointer(&values[4], {3, 2}, {-2, 1}), {{4, 5}, {2, 3}, {0, 1}}));
  {
    const Tensor borrowed = borrow_pointer(values.data(), {2, 3});
    CHECK(borrowed.data<double>() == values.data());
    CHECK(same(borrowed, copied));
    CHECK(same(borrow_pointer(&values[5], {2, 2}, {.strides = {-1, -3}}) + 1, {{6, 3}, {5, 2}}));
    CHECK(same(borrow_pointer(&values[1], {2, 1, 2}, {.strides = {0, INT64_MIN, 1}}), {{{1, 2}}, {{1, 2}}}));
    CHECK(same(borrow_pointer(&values[2], {}), 2));
  }
  values.fill(9);
  CHECK(same(copied, tensor({{0, 1, 2}, {3, 4, 5}}, float64)));

  const std::array<std::uint16_t, 2> halves{0x3c00, 0xc000};
  CHECK(same(borrow_pointer(halves.data(), float16, {2}), tensor({1, -2}, float16)));
  const std::array<std::uint8_t, 3> flags{0, 2, 255};
  CHECK(same(copy_from_pointer(flags.data(), bool_, {3}).to(int32), {0, 1, 1}));
  CHECK(same(borrow_pointer(nullptr, int8, {0, 3}), zeros({0, 3}, int8)));
  CHECK(same(copy_from_pointer(nullptr, int8, {0, 3}), zeros({0, 3}, int8)));
}

TEST_CASE("the deleter is called once, after the last view or on an error", "[interop]") {
  const std::array<float, 4> values{1, 2, 3, 4};
  int calls = 0;
  const auto count = [&] { ++calls; };
  Tensor row = borrow_pointer(values.data(), {2, 2}, {.deleter = count})(1);
  CHECK(calls == 0);
  CHECK(same(row, {3, 4}));
  row = Tensor();
  CHECK(calls == 1);
  borrow_pointer(values.data(), {0}, {.deleter = count});
  CHECK(calls == 2);

  const char* misaligned = reinterpret_cast<const char*>(values.data()) + 2;
  CHECK_ERROR(ValueError, borrow_pointer(misaligned, float32, {1}, {.deleter = count}), "borrow_pointer",
              "4 bytes");
  CHECK_ERROR(ValueError, borrow_pointer(nullptr, float32, {1}, {.deleter = count}), "null");
  CHECK_ERROR(ShapeError, borrow_pointer(values.data(), {-1}, {.deleter = count}), "negative");
  CHECK_ERROR(ShapeError, borrow_pointer(values.data(), {2, 2}, {.strides = {1}, .deleter = count}), "[2, 2]",
              "[1]");
  CHECK_ERROR(ShapeError, borrow_pointer(values.data(), {2}, {.strides = {INT64_MIN}, .deleter = count}),
              "spans");
  CHECK(calls == 7);
  CHECK_ERROR(ValueError, copy_from_pointer(misaligned, complex64, {1}), "copy_from_pointer", "aligned");
  CHECK_ERROR(MemoryError, copy_from_pointer(values.data(), {1LL << 50}, {0}), "copy_from_pointer");
}

TEST_CASE("borrowed memory is never written", "[interop]") {
  const std::vector<float> original(1000, 2);
  const std::vector<float> values(1000, 2);
  const auto borrowed = [&] { return borrow_pointer(values.data(), {10, 100}); };
  CHECK(same(-borrowed(), full({10, 100}, -2.0)));
  CHECK(same(square(reshape(transpose(borrowed()), {-1})), full({1000}, 4.0)));
  CHECK(near(softmax(contiguous(borrowed())), full({10, 100}, 0.01), 1e-6));
  CHECK(same(index_set(borrowed(), {3, 4}, 7)(3, 4), 7));
  Tensor sum = borrowed();
  sum += 1;
  CHECK(same(sum, full({10, 100}, 3.0)));

  Variable variable(borrowed());
  variable.assign_add(ones({100}));
  CHECK(same(variable.value(), sum));
  variable.assign(borrowed());
  optim::Adam adam({variable}, {.learning_rate = 0.5});
  adam.minimize([&] { return reel::sum(variable); });
  CHECK(near(variable.value(), full({10, 100}, 1.5), 1e-6));
  CHECK(values == original);
}

TEST_CASE("an accessor reads strided elements, and holds them", "[interop]") {
  Tensor x = reshape(arange(6, float32), {2, 3});
  const auto flipped = accessor<float, 2>(transpose(x)(Slice({}, {}, -1)));
  x = -std::move(x);
  CHECK(flipped.shape(0) == 3);
  CHECK(flipped.shape(-1) == 2);
  CHECK(flipped(0, 1) == 5);
  CHECK(flipped(std::size_t{2}, 1) == 3);
  CHECK(flipped.at(-2, -1) == 4);
  CHECK(accessor<bool, 0>(tensor(true))());
  CHECK_ERROR(IndexError, flipped.at(0, 2), "at", "index 2", "axis 1");
  CHECK_ERROR(IndexError, flipped.at(-4, 0), "index -4");
  CHECK_ERROR(IndexError, flipped.at(SIZE_MAX, 0), "axis 0");
  CHECK_ERROR(ShapeError, flipped.shape(2), "[3, 2]");
  CHECK_ERROR(DTypeError, (accessor<double, 2>(x)), "accessor", "float32", "float64");
  CHECK_ERROR(ShapeError, (accessor<float, 1>(x)), "accessor", "[2, 3]");
  CHECK_ERROR(ValueError, (accessor<float, 1>(Tensor())), "accessor", "undefined");
  static_assert(!std::is_invocable_v<decltype(flipped), double, int>);
}

TEST_CASE("generate calls a function of the indices", "[interop]") {
  CHECK(same(generate({2, 3}, [](auto i, auto j) { return 10 * i + j; }), tensor({{0, 1, 2}, {10, 11, 12}})));
  CHECK(same(generate({2}, [](int i) { return i + 0.5; }), tensor({0.5, 1.5}, float64)));
  CHECK(same(generate({2}, [](int i) { return i == 1; }), tensor({false, true})));
  CHECK(same(generate({}, [] { return std::complex(1.F, 2.F); }), tensor(std::complex(1., 2.))));
  CHECK(same(generate({2, 1, 2}, [calls = 0U](int, int, int) mutable { return calls++; }),
             tensor({{{0, 1}}, {{2, 3}}})));
  CHECK(generate({1LL << 50, 0}, [](int, int) { return 1.F; }).size() == 0);
  CHECK_ERROR(ShapeError, generate({2, 3}, [](int i) { return i; }), "generate", "1 indices", "[2, 3]");
  CHECK_ERROR(ShapeError, generate({-1}, [](int i) { return i; }), "generate", "negative");
  CHECK_ERROR(DTypeError, generate({1}, [](int) { return SIZE_MAX; }), "int64");
}
