#include <reel/xtensor.hpp>

#include "test/support/testing.hpp"

TEST_CASE("from_xtensor evaluates any expression in any layout", "[interop]") {
  const xt::xarray<float, xt::layout_type::column_major> columns{{1, 2, 3}, {4, 5, 6}};
  const xt::xarray<float> row{10, 20, 30};
  CHECK(same(from_xtensor(columns), tensor({{1., 2., 3.}, {4., 5., 6.}})));
  CHECK(same(from_xtensor(columns + row), {{11, 22, 33}, {14, 25, 36}}));
  CHECK(same(from_xtensor(row > 15.F), tensor({false, true, true})));
  CHECK(same(from_xtensor(xt::xarray<float>(7.F)), 7));
  CHECK(from_xtensor(xt::xarray<float>::from_shape({0, 2})).shape() == Shape{0, 2});
  CHECK(same(from_xtensor(xt::xarray<std::size_t>{{1, 2}, {3, 4}}), tensor({{1, 2}, {3, 4}})));
  CHECK_ERROR(DTypeError, from_xtensor(xt::xarray<std::size_t>{1, SIZE_MAX}), "int64");
}

TEST_CASE("as_xtensor shows a tensor of any strides, and holds it", "[interop]") {
  Tensor x = reshape(arange(12, float32), {3, 4});
  const auto whole = as_xtensor<float>(x);
  CHECK(&whole(0, 0) == x.data<float>());
  static_assert(!std::is_assignable_v<decltype(as_xtensor<float>(x)(0, 0)), float>);
  for (const Tensor& view : {x, transpose(x), x(Slice({}, {}, -1), Slice(3, {}, -2)), x(colon, 1), x(1, 2),
                             x(Slice(0, 0)), broadcast_to(x(1), {2, 4})}) {
    CHECK(same(from_xtensor(as_xtensor<float>(view)), view));
    const auto shown = as_xtensor<float>(view);
    CHECK(std::vector<float>(shown.begin(), shown.end()) == view.to_vector<float>());
  }
  const Tensor column = x(colon, Slice(1, 2));
  CHECK(same(from_xtensor(whole + as_xtensor<float>(column)), x + column));

  const auto only_holder = as_xtensor<float>(full({1000}, 3.0));
  dirty_allocator();
  CHECK(only_holder(999) == 3);
  CHECK_ERROR(DTypeError, as_xtensor<float>(arange(2)), "as_xtensor", "int64", "float32");
}
