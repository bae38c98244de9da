#include <reel/ops/indexing.hpp>

#include "test/support/testing.hpp"

namespace {

/// Of the sum of `f`.
Tensor gradient_at(const Function& f, const Literal& x) {
  return grad([&](const Tensor& v) { return sum(f(v)); })(tensor(x, float64));
}

Tensor some_indices(const Shape& shape, std::int64_t length) {
  return (abs(sample(shape, float64, 7)) * 0.999 * length).to(int64);
}

}  // namespace

TEST_CASE("updates take any index, and a tensor or a number", "[indexing]") {
  const Tensor x = reshape(arange(6.0), {2, 3});
  CHECK(same(index_set(x, 0, 9), {{9, 9, 9}, {3, 4, 5}}));
  CHECK(same(index_set(x, {0, Slice(1, 3)}, tensor({{{7, 8}}})), {{0, 7, 8}, {3, 4, 5}}));
  CHECK(same(index_add(x, {colon, tensor({2, 2})}, 0.5), {{0, 1, 3}, {3, 4, 6}}));
  CHECK(same(index_set(x, x > 3, tensor({-1, -2})), {{0, 1, 2}, {3, -1, -2}}));
  CHECK(same(index_multiply(x, {ellipsis, -1}, tensor({2, 3})), {{0, 1, 4}, {3, 4, 15}}));
  CHECK(same(index_min(x, ellipsis, 2), {{0, 1, 2}, {2, 2, 2}}));
  CHECK(same(index_max(x, tensor(false), 9), x));
  CHECK(same(index_add(Variable(x), 1, Variable(ones({3}))), {{0, 1, 2}, {4, 5, 6}}));
  CHECK(same(x, {{0, 1, 2}, {3, 4, 5}}));
}

TEST_CASE("an update keeps the dtype, and refuses values of a higher kind", "[indexing]") {
  CHECK(same(index_set(zeros({2}, int32), 0, tensor(5)), tensor({5, 0}, int32)));
  CHECK(same(index_add(zeros({2}), 1, tensor(0.5, float64)), tensor({0.0, 0.5})));
  CHECK_ERROR(DTypeError, index_set(zeros({2}, int64), 0, 0.5), "index_set", "float64", "int64");
  CHECK_ERROR(DTypeError, index_add(zeros({2}), 0, ones({}, complex64)), "index_add", "complex64", "float32");
  CHECK_ERROR(DTypeError, index_set(zeros({2}, uint8), 0, 300), "index_set", "300", "uint8");
}

TEST_CASE("an update of an unshared tensor reuses its buffer", "[indexing]") {
  const Tensor ids = tensor({3, 900, 3});
  for (const DType dtype : {float32, float16, int64}) {
    Tensor x = zeros({1000, 4}, dtype);
    const void* buffer = x.bytes();
    x = index_set(std::move(x), {0, Slice(1, 3)}, 1);
    x = index_add(std::move(x), ids, 2);
    // NOLINTNEXTLINE(bugprone-use-after-move): moved last
    x = index_set(std::move(x), 1, x(0));
    x = scatter_max(std::move(x), tensor({{5}}), 7, 0);
    x = scatter_nd_add(std::move(x), tensor({5, 0}), 1);
    CHECK(x.bytes() == buffer);
    CHECK(same(x(tensor({0, 1, 2, 3, 5, 900})),
               {{0, 1, 1, 0}, {0, 1, 1, 0}, {0, 0, 0, 0}, {4, 4, 4, 4}, {8, 7, 7, 7}, {2, 2, 2, 2}}));
  }
}

TEST_CASE("updates work in place under a tape too", "[indexing]") {
  GradientTape tape;
  const Tensor v = tensor(3.0);
  tape.watch(v);
  Tensor x = zeros({1000});
  const void* buffer = x.bytes();
  x = index_set(std::move(x), 0, v);
  // NOLINTNEXTLINE(bugprone-use-after-move): moved last
  for (int i = 1; i < 4; ++i) x = index_add(std::move(x), i, x(i - 1) * 2);
  CHECK(x.bytes() == buffer);
  CHECK(same(tape.gradient(sum(x), v), 1 + 2 + 4 + 8));
}

TEST_CASE("no other holder sees an update", "[indexing]") {
  Tensor x = arange(4);
  const Tensor copy = x;
  x = index_set(std::move(x), 0, 9);
  CHECK(same(copy, {0, 1, 2, 3}));
  const Tensor view = x(Slice(0, 2));
  x = index_add(std::move(x), 1, 5);
  CHECK(same(view, {9, 1}));

  // Written in place, each of these would read what it has just written.
  x = arange(4);
  // NOLINTNEXTLINE(bugprone-use-after-move): moved last
  x = index_set(std::move(x), Slice(1, {}), x(Slice({}, -1)));
  CHECK(same(x, {0, 0, 1, 2}));
  x = index_add(std::move(x), Slice({}, {}, -1), x);  // NOLINT(bugprone-use-after-move): moved last
  CHECK(same(x, {2, 1, 1, 2}));
  x = tensor({1, 2, 3, 0});
  x = scatter_set(std::move(x), x, 0, 0);  // NOLINT(bugprone-use-after-move)
  CHECK(same(x, {0, 0, 0, 0}));

  CHECK(same(index_set(broadcast_to(tensor({1, 2}), {2, 2}), {0, 0}, 7), {{7, 2}, {1, 2}}));
  CHECK(same(index_set(transpose(reshape(arange(4), {2, 2})), {tensor({0}), tensor({1})}, 7),
             {{0, 7}, {1, 3}}));
}

TEST_CASE("a failed update leaves a moved tensor as it was", "[indexing]") {
  Tensor x = arange(3.0);
  // NOLINTBEGIN(bugprone-use-after-move)
  CHECK_ERROR(IndexError, index_set(std::move(x), tensor({0, 3}), 9), "index_set", "index 3");
  CHECK_ERROR(ShapeError, index_add(std::move(x), Slice(0, 2), ones({3})), "index_add", "[3]", "[2]");
  CHECK_ERROR(ValueError, index_min(std::move(x), 0, Tensor()), "index_min", "undefined");
  CHECK_ERROR(ShapeError, scatter_add(std::move(x), tensor({0}), 1, 1), "scatter_add", "axis 1");
  CHECK_ERROR(IndexError, scatter_nd_max(std::move(x), tensor({{0}, {-4}}), 9), "scatter_nd_max", "index -4");
  CHECK_ERROR(DTypeError, scatter_set(std::move(x), tensor({0.0}), 1, 0), "scatter_set", "integers");
  CHECK(same(x, {0, 1, 2}));
  // NOLINTEND(bugprone-use-after-move)
}

TEST_CASE("with repeated indices the last set wins, and alone gets the gradient", "[indexing]") {
  const Function set = [](const Tensor& v) { return scatter_set(zeros({2}, float64), tensor({0, 0}), v, 0); };
  CHECK(same(set(tensor({10, 20}, float64)), {20, 0}));
  CHECK(same(gradient_at(set, {10, 20}), {0, 1}));
  CHECK(same(gradient_at([](const Tensor& x) { return index_set(x, tensor({0, -3}), 5); }, {1, 2, 3}),
             {0, 1, 1}));
}

TEST_CASE("ties of min and max share the gradient, and NaN passes", "[indexing]") {
  const Tensor twice = tensor({0, 0, 0, 1});
  const Tensor target = tensor({4, 9}, float64);
  const Tensor values = tensor({4, 4, 4, 2}, float64);
  CHECK(same(gradient_at([&](const Tensor& v) { return scatter_max(target, twice, v, 0); }, {4, 4, 4, 2}),
             {0.25, 0.25, 0.25, 0}));
  CHECK(same(gradient_at([&](const Tensor& x) { return scatter_max(x, twice, values, 0); }, {4, 9}),
             {0.25, 1}));
  // What an empty segment would hold takes no share.
  CHECK(same(gradient_at([&](const Tensor& v) { return segment_min(v, twice, 2); }, {1, 1, 3, infinity}),
             {0.5, 0.5, 0, 1}));
  CHECK(same(index_min(tensor({not_a_number, 1.0}), tensor({0, 1, 1}), tensor({0.0, not_a_number, 0.0})),
             {not_a_number, not_a_number}));
}

TEST_CASE("the gradient of a product by segments holds at zeros", "[indexing]") {
  const Function f = [](const Tensor& v) { return segment_prod(v, tensor({0, 1, 0, 1, 1, 0}), 2); };
  CHECK(same(gradient_at(f, {5, 5, 0, 0, 0, 2}), {0, 0, 10, 0, 0, 0}));
}

TEST_CASE("16-bit sums accumulate in float32", "[indexing]") {
  const Tensor ids = zeros({1000}, int64);
  for (const std::int64_t length : {2, 50000}) {  // the whole is widened, or only what is written
    CHECK(same(index_add(ones({length, 2}, bfloat16), {ids, 1}, ones({}, bfloat16))(0), {1, 1000}));
  }
  CHECK(same(segment_sum(ones({1000}, bfloat16), ids, 1), tensor({1000}, bfloat16)));
  CHECK(same(segment_mean(full({1000}, 60000, float16), ids, 1), tensor({60000}, float16)));
}

TEST_CASE("a long float32 segment keeps its digits", "[indexing]") {
  // Beside 2^24, a running float32 sum would drop every 1.
  const Tensor x = index_set(ones({2001}), 0, 1 << 24);
  CHECK(same(segment_sum(x, zeros({2001}, int64), 1), tensor({(1 << 24) + 2000}, float32)));
}

TEST_CASE("a long run of additions into one element keeps its digits", "[indexing]") {
  // Every other id is 1 or 3. Beside 2^24, a running float32 sum would drop every 1.
  constexpr std::int64_t count = 6000;
  constexpr double start = 1 << 24;
  for (const auto& [length, width] : {std::pair{5, 1}, {1000, 3}, {2000, 3}, {50000, 1}, {50000, 17}}) {
    std::vector<std::int64_t> ids;
    std::vector<double> totals(length);
    totals[1] = totals[3] = start;
    const Tensor initial = from_vector(totals, {length, 1});
    for (std::int64_t i = 0; i < count; ++i) {
      ids.push_back(i % 2 == 0 ? i % 4 + 1 : 4 + i * 7 % (length - 4));
      totals[ids.back()] += 1;
    }
    const Tensor rows = from_vector(ids);
    const Tensor each = contiguous(broadcast_to(rows(colon, newaxis), {count, width}));
    for (const DType dtype : {float32, complex64}) {
      CAPTURE(length, width, dtype);
      const Tensor x = broadcast_to(initial, {length, width}).to(dtype);
      const Tensor expected = broadcast_to(from_vector(totals, {length, 1}), x.shape()).to(dtype);
      CHECK(same(index_add(x, rows, 1), expected));
      CHECK(same(scatter_add(x, each, ones(each.shape(), dtype), 0), expected));
      CHECK(same(scatter_add(transpose(x), reshape(rows, {1, count}), 1, 1), transpose(expected)));
      const Subscripts mixed{1, Slice({}, {}, -1), newaxis, reshape(rows, {2, -1}), tensor(0)};
      CHECK(same(index_add(broadcast_to(transpose(x)(ellipsis, newaxis), {2, width, length, 2}), mixed, 1),
                 reel::stack({reel::stack({transpose(x), transpose(x)}, -1),
                              reel::stack({transpose(expected), transpose(x)}, -1)})));
    }
  }
}

TEST_CASE("long sums keep their digits in gradients, in 16 bits and in place", "[indexing]") {
  const Tensor ids = full({4001}, -1);
  const Tensor values = index_set(ones({4001}), 0, 1 << 24);
  const Tensor total = tensor((1 << 24) + 4000, float32);
  for (const std::int64_t length : {2, 50000}) {
    const auto last_gradient = [&](const Function& read) {
      return grad([&](const Tensor& x) { return sum(read(x) * values); })(zeros({length}))(-1);
    };
    CHECK(same(last_gradient([&](const Tensor& x) { return take(x, ids); }), total));
    CHECK(same(last_gradient([&](const Tensor& x) { return x(ids); }), total));
    CHECK(same(segment_sum(values, ids + length, length)(-1), total));
    const Tensor cancelled = index_set(values, -1, -(1 << 24));
    CHECK(same(index_add(zeros({length}, float16), ids, cancelled)(-1), tensor(3999, float16)));

    Tensor x = zeros({length});
    const void* buffer = x.bytes();
    x = index_add(std::move(x), ids, values);
    CHECK(x.bytes() == buffer);
    CHECK(same(x(Slice(-2, {})), {0, (1 << 24) + 4000}));
  }
}

TEST_CASE("30,000,000 ones add up in one element", "[indexing][.large]") {
  const Tensor ids = zeros({30000000}, int64);
  for (const std::int64_t length : {1, 10000000})
    CHECK(same(index_add(zeros({length, 2}), ids, 1)(0), {30000000, 30000000}));
}

TEST_CASE("empty segments have stated values, and bad ids are errors", "[indexing]") {
  dirty_allocator();
  const Tensor x = tensor({2.0, 4.0});
  const Tensor ids = tensor({1, 1}, uint8);
  CHECK(same(segment_sum(x, ids, 2), {0, 6}));
  CHECK(same(segment_mean(x, ids, 2), {0, 3}));
  CHECK(same(segment_prod(x, ids, 2), {1, 8}));
  CHECK(same(segment_min(x, ids, 2), {infinity, 2}));
  CHECK(same(segment_max(x.to(int8), ids, 2), {-128, 4}));
  CHECK(segment_mean(zeros({0, 3}), zeros({0}, int64), 0).shape() == Shape{0, 3});
  CHECK_ERROR(IndexError, segment_sum(x, tensor({0, -1}), 2), "segment_sum", "[0, 2)", "-1");
  CHECK_ERROR(IndexError, segment_mean(x, ids, 1), "segment_mean", "[0, 1)");
  CHECK_ERROR(ShapeError, segment_max(x, tensor({0}), 1), "segment_max", "[1]", "[2]");
  CHECK_ERROR(ValueError, segment_min(x, ids, -1), "segment_min", "negative");
  CHECK_ERROR(DTypeError, segment_prod(x, x, 5), "segment_prod", "integers");
}

TEST_CASE("large scatters write in index order on any number of threads", "[indexing]") {
  struct Sizes {
    std::int64_t outer, count, inner;
    bool index_per_element;
  };
  constexpr std::int64_t length = 13;
  for (const auto [outer, count, inner, per_element] :
       {Sizes{1, 70000, 1, false}, Sizes{1, 3000, 33, false}, Sizes{1, 20, 5000, false},
        Sizes{9, 400, 20, false}, Sizes{1, 100, 700, true}, Sizes{300, 250, 1, true}}) {
    const Tensor values = sample({outer, count, inner}, float64);
    const Tensor indices = some_indices(per_element ? values.shape() : Shape{1, count, 1}, length);
    const auto flat_values = values.to_vector<double>();
    const auto flat_indices = broadcast_to(indices, values.shape()).to_vector<std::int64_t>();
    std::vector<double> sums(outer * length * inner);
    std::vector<double> lasts = sums;
    for (std::int64_t i = 0; i < values.size(); ++i) {
      const std::int64_t place = (i / (count * inner) * length + flat_indices[i]) * inner + i % inner;
      sums[place] += flat_values[i];
      lasts[place] = flat_values[i];
    }
    const Shape shape{outer, length, inner};
    for (const int threads : {1, 3}) {
      CAPTURE(outer, count, inner, threads);
      const ThreadCount scope(threads);
      CHECK(same(scatter_add(zeros(shape, float64), indices, values, 1), from_vector(sums, shape)));
      CHECK(same(scatter_set(zeros(shape, float64), indices, values, 1), from_vector(lasts, shape)));
    }
    const auto narrow_sums = [&](int threads) {
      const ThreadCount scope(threads);
      return scatter_add(zeros(shape), indices, values, 1);
    };
    CHECK(near(narrow_sums(1), from_vector(sums, shape), 1e-4));
    CHECK(same(narrow_sums(3), narrow_sums(1)));
  }
}
