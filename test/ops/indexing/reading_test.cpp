#include <reel/ops/indexing.hpp>
#include <type_traits>

#include "test/support/testing.hpp"

// None of these may pass for an integer.
static_assert(std::is_invocable_v<Tensor, int, Slice, Tensor>);
static_assert(!std::is_invocable_v<Tensor, bool> && !std::is_invocable_v<Tensor, double>);
static_assert(!std::is_convertible_v<bool, Subscripts> && !std::is_convertible_v<double, Subscript>);
static_assert(std::is_constructible_v<Slice, std::size_t, std::optional<std::int64_t>, int>);
static_assert(!std::is_constructible_v<Slice, int, double> && !std::is_constructible_v<Slice, bool, int>);
static_assert(!std::is_constructible_v<Slice, int, int, double>);

template <class Table, class T>
constexpr bool is_axis_of_take = requires(Table x, Tensor ids, T axis) { take(x, ids, axis); };
static_assert(is_axis_of_take<Tensor, std::size_t> && is_axis_of_take<Variable, int>);
static_assert(!is_axis_of_take<Tensor, bool> && !is_axis_of_take<Tensor, double>);
static_assert(!is_axis_of_take<Variable, bool> && !is_axis_of_take<Variable, double>);

TEST_CASE("masks index as in NumPy", "[indexing]") {
  const Tensor x = reshape(arange(24), {2, 3, 4});
  const Tensor rows = tensor({true, false, true});
  CHECK(same(x(x > 20), {21, 22, 23}));
  CHECK(same(x(1, rows), {{12, 13, 14, 15}, {20, 21, 22, 23}}));
  CHECK(same(x(colon, rows, tensor({1, -1})), {{1, 11}, {13, 23}}));
  CHECK(same(x(tensor({{false, true, false}, {false, false, true}}), Slice({}, {}, -2)), {{7, 5}, {23, 21}}));
  // The integer and the mask stand apart, so their axis comes first.
  CHECK(same(x(0, colon, tensor({true, false, false, true})), {{0, 4, 8}, {3, 7, 11}}));
  CHECK(x(x < 0).shape() == Shape{0});

  CHECK(same(x(tensor(true)), x(newaxis)));
  CHECK(x(ellipsis, tensor(false)).shape() == Shape{2, 3, 4, 0});
  CHECK(same(x(1, 2, tensor(true), tensor({0, 3})), {20, 23}));
  CHECK(same(tensor(7)(tensor(true)), tensor({7})));

  CHECK_ERROR(ShapeError, x(rows), "index", "mask is [3]", "[2, 3, 4]", "axis 0");
  CHECK_ERROR(ShapeError, x(colon, rows, tensor({0, 1, 2})), "index", "[2]", "[3]");
  CHECK_ERROR(IndexError, x(0, x > 0), "4 indices", "[2, 3, 4]");
}

TEST_CASE("an index can be built at run time", "[indexing]") {
  std::vector<Subscript> index(2, colon);
  index[0] = tensor({1, 0});  // which the list keeps alive
  index.emplace_back(-1);
  CHECK(same(index_get(reshape(arange(8), {2, 2, 2}), index), {{5, 7}, {1, 3}}));
  CHECK(same(index_get(tensor({4, 5}), std::vector<Subscript>()), {4, 5}));
  CHECK_ERROR(IndexError, index_get(tensor({4, 5}), 2), "index_get", "index 2");
}

TEST_CASE("gathers read a vast view where it lies", "[indexing]") {
  const std::int64_t vast = 1LL << 40;
  const Tensor x = broadcast_to(reshape(arange(6), {2, 1, 3}), {2, vast, 3});
  CHECK(same(gather_nd(x, tensor({{1, vast - 1, 2}, {0, -vast, 1}})), {5, 1}));
  CHECK(same(take_along_axis(x, full({1, 1, 1}, vast - 1), 1), {{{0, 1, 2}}, {{3, 4, 5}}}));
}

TEST_CASE("gathers name what is wrong with their indices", "[indexing]") {
  const Tensor x = zeros({2, 3});
  CHECK_ERROR(ShapeError, take_along_axis(x, tensor({0})), "take_along_axis", "[1]", "as many axes",
              "[2, 3]");
  CHECK_ERROR(ShapeError, take_along_axis(x, zeros({3, 1}, int64)), "take_along_axis", "[3, 1]", "3 and 2");
  CHECK_ERROR(IndexError, take_along_axis(x, tensor({{-4}})), "take_along_axis", "index -4", "axis 1");
  CHECK_ERROR(DTypeError, take_along_axis(x, x > 0), "take_along_axis", "integers", "bool");
  CHECK_ERROR(ShapeError, gather_nd(x, tensor({0, 0, 0})), "gather_nd", "[3]", "at most 2");
  CHECK_ERROR(IndexError, gather_nd(x, tensor({0, 3})), "gather_nd", "index 3", "axis 1");
  for (const std::int64_t extreme : {INT64_MIN, INT64_MAX}) {
    CHECK_ERROR(IndexError, x(tensor({extreme})), "out of range");
    CHECK_ERROR(IndexError, zeros({0})(tensor({extreme})), "out of range");
  }
  CHECK_ERROR(IndexError, take(zeros({0, 2}), tensor({0})), "take", "length 0");
}

TEST_CASE("nonzero counts NaN and imaginary parts, but no zero of either sign", "[indexing]") {
  CHECK(same(flatnonzero(tensor({0.0, -0.0, not_a_number, 1e-45})), {2, 3}));
  CHECK(same(flatnonzero(tensor({std::complex(0.0, 0.0), std::complex(0.0, 1.0)})), tensor({1})));
  CHECK(argwhere(tensor(3)).shape() == Shape{1, 0});
  CHECK(argwhere(zeros({2, 0, 3})).shape() == Shape{0, 3});
  CHECK_ERROR(ShapeError, nonzero(tensor(3)), "nonzero", "[]");
}

TEST_CASE("large gathers and masks are right on any number of threads", "[indexing]") {
  const Tensor x = sample({70, 50, 41});
  const std::vector<double> values = x.to_vector<double>();
  std::vector<double> large;
  std::vector<std::int64_t> places;
  for (std::int64_t i = 0; i < x.size(); ++i) {
    if (values[i] <= 0.3) continue;
    large.push_back(values[i]);
    places.insert(places.end(), {i / (50 * 41), i / 41 % 50, i % 41});
  }
  const Tensor coordinates = from_vector(places, {large.size(), 3});
  const Tensor long_rows = reshape(x, {7, -1});
  for (const int threads : {1, 3}) {
    const ThreadCount count(threads);
    CHECK(same(argwhere(x > 0.3), coordinates));
    CHECK(same(scattered(x)(x > 0.3), from_vector(large)));
    CHECK(same(gather_nd(x, coordinates), from_vector(large)));
    CHECK(same(take(x, arange(49, -1, -1), 1), x(colon, Slice({}, {}, -1))));
    CHECK(same(take(long_rows, arange(6, -1, -1)), long_rows(Slice({}, {}, -1))));
  }
}

TEST_CASE("take reads the rows of a table that is larger than the cache", "[indexing]") {
  const std::int64_t width = GENERATE(2, 70);
  const std::int64_t rows = 140'000 / width;
  const Tensor table = reshape(arange(rows * width), {rows, width});
  for (const std::int64_t count : {5, 100}) {
    const Tensor ids = (rows - 1 + arange(count) * 7919) % rows;
    CHECK(same(take(table, ids), ids(ellipsis, newaxis) * width + arange(width)));
  }
}

TEST_CASE("indices reach past 2^31 elements", "[indexing][.large]") {
  const std::int64_t size = (1LL << 31) + 3;
  const Tensor mask = index_set(zeros({size}, bool_), tensor({-1, 5}), true);
  CHECK(same(flatnonzero(mask), {5, size - 1}));
  CHECK(same(mask(tensor({size - 2, size - 1})), {false, true}));
}
