#include <algorithm>
#include <cmath>
#include <complex>
#include <utility>

#include "test/support/testing.hpp"

using namespace std::complex_literals;

namespace {

/// Folds each element into its result, by the definition.
Tensor reference(const Tensor& x, unsigned mask, double start, double (*combine)(double, double)) {
  Shape shape = x.shape();
  for (int axis = 0; axis < x.ndim(); ++axis) shape[axis] = (mask >> axis & 1U) != 0 ? 1 : shape[axis];
  std::vector<double> results(shape.elements(), start);
  const auto targets =
      broadcast_to(reshape(arange(shape.elements()), shape), x.shape()).to_vector<std::int64_t>();
  const auto values = x.to_vector<double>();
  for (std::size_t i = 0; i < values.size(); ++i)
    results[targets[i]] = combine(results[targets[i]], values[i]);
  return from_vector(results, shape);
}

template <class T>
constexpr bool mistakes_options_for_axes =
    requires(T x) { var(x, {.correction = 1}); } || requires(T x) { stddev(x, {.correction = 1}); };
template <class T>
constexpr bool takes_braced_axes = requires(T x) { var(x, {}), var(x, {0}), stddev(x, {0, 1}); };
template <class T>
constexpr bool takes_a_bool_as_axis = requires(T x) { sum(x, true); } || requires(T x) { sum(x, {true}); };
static_assert(!takes_a_bool_as_axis<Tensor>);
static_assert(!mistakes_options_for_axes<Tensor> && takes_braced_axes<Tensor>);

}  // namespace

TEST_CASE("reductions over every set of axes agree with the definition", "[reduction][kernels]") {
  for (const Shape& shape : {Shape{3, 4, 1, 5}, Shape{300, 2, 37}, Shape{5, 9001}, Shape{2, 1, 1}}) {
    for (const DType dtype : {int8, float32, float64}) {
      const Tensor x = (sample(shape) * 100).to(int64).to(dtype);  // so that every order of sums is exact
      for (unsigned mask = 0; mask < 1U << shape.size(); ++mask) {
        std::vector<int> axes;
        for (int axis = 0; axis < x.ndim(); ++axis) {
          if ((mask >> axis & 1U) != 0) axes.push_back(axis);
        }
        const Tensor sums = reference(x, mask, 0, [](double a, double b) { return a + b; });
        const Tensor lows = reference(x, mask, infinity, [](double a, double b) { return std::min(a, b); });
        for (const Tensor& layout : {x, scattered(x), moveaxis(contiguous(moveaxis(x, 0, -1)), -1, 0)}) {
          CAPTURE(shape, dtype, mask, layout.strides());
          CHECK(near(sum(layout, axes, true), sums, 0));
          CHECK(near(min(layout, axes, true), lows, 0));
          CHECK(near(max(-layout, axes), -squeeze(lows, axes), 0));
        }
      }
    }
  }
}

TEST_CASE("long float32 sums keep their digits along any axis", "[reduction][kernels]") {
  const Tensor tall = ones({30000000, 2});
  CHECK(same(sum(tall, 0), {30000000, 30000000}));
  CHECK(same(sum(tall(colon, 1)), 30000000));
  CHECK(same(sum(transpose(tall), 1), {30000000, 30000000}));
  CHECK(near(mean(tall * 0.1, 0), tensor({0.1, 0.1}), 2e-7));
  CHECK(same(mean(full({100000}, 3, float16)), 3));
}

TEST_CASE("short rows reduce along either axis, and keep to themselves", "[reduction][kernels]") {
  for (const DType dtype : {float32, float64}) {
    for (int length = 1; length <= 65; ++length) {
      CAPTURE(dtype, length);
      // Integers have plain loops of their own.
      const Tensor whole = (sample({83, length}, float64, length) * 50).to(int64);
      const Tensor x = whole.to(dtype);
      for (const int axis : {0, 1}) {
        CHECK(same(sum(x, axis), sum(whole, axis).to(dtype)));
        CHECK(same(min(x, axis), min(whole, axis).to(dtype)));
        CHECK(same(max(x, axis), max(whole, axis).to(dtype)));
      }
      const Tensor spoilt = index_set(x, {20, 0}, not_a_number);
      CHECK(same(sum(spoilt, 1), index_set(sum(x, 1), {20}, not_a_number)));
      CHECK(same(max(spoilt, 1), index_set(max(x, 1), {20}, not_a_number)));
      CHECK(same(min(spoilt, 0), index_set(min(x, 0), {0}, not_a_number)));
      const Tensor row = sample({1, length}, dtype);
      CHECK(same(sum(tile(row, {83, 1}), 1), tile(sum(row, 1), {83})));
    }
  }
}

TEST_CASE("NaN wins in any lane", "[reduction][kernels]") {
  for (const DType dtype : {float16, float32, float64}) {
    const Tensor x = where(arange(150)(colon, newaxis) == arange(150), not_a_number, sample({150}, dtype));
    for (const int axis : {0, 1}) {
      CHECK(static_cast<bool>(all(isnan(max(x, axis)))));
      CHECK(static_cast<bool>(all(isnan(min(x, axis)))));
      CHECK(same(argmax(x, axis), arange(150)));
      CHECK(same(argmin(x, axis), arange(150)));
    }
  }
  CHECK(same(argmax(tensor({2.0, not_a_number, 9.0, not_a_number})), 1));
}

TEST_CASE("the other reductions give known values", "[reduction]") {
  const Tensor x = tensor({{1, 5, 5}, {4, 2, 0}});
  CHECK(same(prod(x, 1), tensor({25, 0})));
  CHECK(same(prod(x.to(float32), 0), {4, 10, 0}));
  CHECK(same(mean(x, 0), tensor({2.5, 3.5, 2.5})));
  CHECK(same(mean(tensor({true, false, false, false})), tensor(0.25)));
  CHECK(same(mean(tensor({INT64_MAX, INT64_MAX})), 0x1p63));
  CHECK(same(sum(full({300}, 255, uint8)), tensor(76500)));
  CHECK(same(sum(tensor({1.0i, 2.0})), 2.0 + 1.0i));
  CHECK(same(argmax(x), 1));
  CHECK(same(argmax(transpose(x), {}, true), {{2}}));
  CHECK(same(argmin(x, -1, true), tensor({{0}, {2}})));
  CHECK(same(all(x, 1), {true, false}));
  CHECK(same(any(x > 4, 0), {false, true, true}));
  CHECK(near(var(x, 1), tensor({32.0 / 9, 8.0 / 3}), 1e-6));
  CHECK(
      near(stddev(x, 1, {.correction = 1, .keepdims = true}), tensor({{std::sqrt(16.0 / 3)}, {2.0}}), 1e-6));
  CHECK(near(var(tensor({1.0i, -1.0i})), tensor(1.0), 0));
  CHECK(near(var(tensor({0.0, 1.0, 1.0, 3.0}) + 1e7), tensor(1.1875), 1e-6));
  CHECK(near(logsumexp(tensor({1000.0, 1000.0}, float64)), tensor(1000 + std::log(2.0), float64), 1e-15));
  CHECK(same(logsumexp(tensor({{-infinity, -infinity}, {0.0, -infinity}, {infinity, 1.0}}), 1),
             {-infinity, 0, infinity}));
}

TEST_CASE("empty reductions give their identity, or an error", "[reduction]") {
  dirty_allocator();
  const Tensor empty = zeros({0, 2});
  CHECK(same(sum(empty, 0), {0, 0}));
  CHECK(same(prod(empty), 1));
  CHECK(same(all(empty), true));
  CHECK(same(any(empty), false));
  CHECK(same(mean(empty), not_a_number));
  CHECK(same(logsumexp(empty), -infinity));
  CHECK(max(empty, 1).shape() == Shape{0});
  CHECK_ERROR(ShapeError, max(empty, 0), "max", "empty", "[0, 2]");
  CHECK_ERROR(ShapeError, argmin(empty), "argmin", "empty");
  CHECK_ERROR(ShapeError, sum(empty, 2), "sum", "axis 2", "[0, 2]");
  CHECK_ERROR(ShapeError, mean(empty, {1, -1}), "mean", "twice");
  CHECK_ERROR(DTypeError, min(tensor(1.0i)), "min", "complex64");
}

TEST_CASE("softmax and cross-entropy agree with the definition", "[softmax][kernels]") {
  for (const std::int64_t classes : {1, 3, 10, 16, 37, 2500}) {
    for (const auto& [dtype, tolerance] : {std::pair{float32, 2e-6}, {float64, 1e-13}, {float16, 2e-3}}) {
      CAPTURE(classes, dtype);
      const Tensor logits = sample({5, classes}, dtype) * 8;
      const std::vector<std::int64_t> labels{0, classes - 1, classes / 2, 0, classes / 3};
      std::vector<double> logs = logits.to_vector<double>();
      double loss = 0;
      for (int row = 0; row < 5; ++row) {
        double* values = logs.data() + row * classes;
        double total = 0;
        for (std::int64_t j = 0; j < classes; ++j) total += std::exp(values[j]);
        for (std::int64_t j = 0; j < classes; ++j) values[j] -= std::log(total);
        loss -= values[labels[row]] / 5;
      }
      const Tensor expected = from_vector(logs, logits.shape());
      CHECK(near(log_softmax(logits), expected, tolerance));
      CHECK(near(softmax(transpose(logits), 0), transpose(exp(expected)), tolerance));
      CHECK(near(cross_entropy(scattered(logits), from_vector(labels)), tensor(loss, float64), tolerance));
      CHECK(near(cross_entropy(transpose(logits)(newaxis), from_vector(labels, {1, 5}).to(int32)),
                 tensor(loss, float64), tolerance));
    }
  }
}

TEST_CASE("softmax and cross-entropy at the edges", "[softmax][kernels]") {
  CHECK(same(softmax(tensor({{2.0, -infinity, 2.0}, {-infinity, -infinity, -infinity}, {1e30, 0.0, 0.0}})),
             {{0.5, 0, 0.5}, {not_a_number, not_a_number, not_a_number}, {1, 0, 0}}));
  CHECK(near(cross_entropy(tensor({1e8, 1e8}), tensor(1)), tensor(std::log(2.0)), 1e-7));
  CHECK(softmax(zeros({2, 0})).shape() == Shape{2, 0});
  CHECK_ERROR(ShapeError, softmax(ones({2}), 1), "softmax", "axis 1");
  CHECK_ERROR(IndexError, cross_entropy(ones({1, 10}), tensor({10})), "cross_entropy", "label 10",
              "10 classes");
  CHECK_ERROR(IndexError, cross_entropy(ones({1, 10}), tensor({-1})), "cross_entropy", "label -1");
  CHECK_ERROR(ShapeError, cross_entropy(ones({4, 10}), zeros({4, 1}, int64)), "cross_entropy", "[4, 1]",
              "need integers [4]");
  CHECK_ERROR(DTypeError, cross_entropy(ones({4, 10}), zeros({4})), "cross_entropy", "labels", "float32");
  CHECK_ERROR(DTypeError, cross_entropy(zeros({4}, int64), ones({4, 10})), "cross_entropy", "logits");
}

TEST_CASE("a NaN or +inf anywhere in a long row makes all of its softmax NaN", "[softmax][kernels]") {
  constexpr int length = 77;
  for (const DType dtype : {float32, float64}) {
    for (const double spoiler : {not_a_number, infinity}) {
      CAPTURE(dtype, spoiler);
      const Tensor rows = set_diagonal(sample({length, length}, dtype), spoiler);
      CHECK(all(isnan(softmax(rows))));
      CHECK(all(isnan(log_softmax(rows))));
      CHECK(all(isnan(cross_entropy(rows, zeros({length}, int64), {.reduction = Reduction::none}))));
    }
    CHECK(all(isnan(softmax(full({length}, -infinity, dtype)))));
  }
}

TEST_CASE("an exponential's bits do not depend on its neighbours", "[softmax][kernels]") {
  for (const auto& [dtype, end] : {std::pair{float32, 90.0}, {float64, 715.0}}) {
    const Tensor x = linspace(-end, end, 20001, dtype);
    const Tensor among_extremes = stack({x, full_like(x, -1000)}, 1);
    CHECK(same(exp(among_extremes)(colon, 0), exp(x)));
  }
}

TEST_CASE("large views with gaps reduce as their copies do, without one", "[reduction][kernels]") {
  for (const DType dtype : {int8, float16, float32}) {
    const Tensor base = (sample({70, 50, 130}) * 3).to(int64).to(dtype);
    for (const Tensor& view : {base(ellipsis, Slice(1, -2)), flip(transpose(base), {0, 2}),
                               broadcast_to(base(0, colon, newaxis), {50, 40, 130}),
                               reshape(base, {2, 1, -1})(ellipsis, Slice({}, {}, 2))}) {
      const Tensor copy = contiguous(view);
      CAPTURE(dtype, view.strides());
      for (const Axes& axes : {Axes(), Axes(0), Axes(1), Axes(2), Axes{0, 2}}) {
        CHECK(same(sum(view, axes), sum(copy, axes)));
        CHECK(same(max(view, axes, true), max(copy, axes, true)));
      }
      for (const int axis : {0, 1, 2}) CHECK(same(argmin(view, axis), argmin(copy, axis)));
    }
  }

  const Tensor view = sample({1000, 1001}, float32)(colon, Slice(1, {}));
  const Tensor shared = [&] {
    const ThreadCount count(3);
    return sum(view, 0);
  }();
  const ThreadCount count(1);
  reset_peak_memory();
  CHECK(same(sum(view, 0), shared));
  CHECK(memory_stats().peak_bytes_in_use - memory_stats().bytes_in_use < 1000000);
}

TEST_CASE("the first extreme is found across nodes and bands", "[reduction][kernels]") {
  for (const auto& [lines, length] : {std::pair{3, 9000}, {2100, 40}, {70, 600}}) {
    const Tensor first = ((sample({lines}) + 1) * (length / 2)).to(int64);
    const Tensor steps = arange(length) >= first(colon, newaxis);
    for (const DType dtype : {bool_, int32, bfloat16, float64}) {
      const Tensor x = steps.to(dtype);
      CAPTURE(lines, length, dtype);
      CHECK(same(argmax(x, 1), first));
      CHECK(same(argmax(transpose(x), 0), first));
      CHECK(same(argmax(contiguous(transpose(x)), 0), first));
    }
  }
  CHECK(same(argmin(ones({3, 1}), 1), {0, 0, 0}));
}

TEST_CASE("the minimum's Jacobian agrees with differences of step 1", "[reduction][autograd]") {
  const Tensor x = reshape(arange(1, 49, 1, float64), {2, 3, 4, 2});
  const Tensor steps = reshape(eye(48, float64), {48, 2, 3, 4, 2});
  for (const Axes& axes : {Axes{1, 2}, Axes(1), Axes(2)}) {
    const Function lowest = [&](const Tensor& y) { return flatten(min(y, axes)); };
    std::vector<Tensor> columns;
    for (const Tensor& step : unstack(steps)) columns.push_back((lowest(x + step) - lowest(x - step)) / 2);
    CHECK(near(flatten(jacobian(lowest)(x), 1), stack(columns, 1), 1e-8));
  }
}

TEST_CASE("a large constant tensor has that constant for both extremes", "[reduction][kernels]") {
  const Tensor halves = full({10000, 3000}, 0.5);
  CHECK(same(min(halves), 0.5));
  CHECK(same(max(halves), 0.5));
}

TEST_CASE("complex variance has curvature where the values are equal", "[reduction][autograd]") {
  const Function spread = [](const Tensor& x) { return var(x * 1.0i); };
  CHECK(same(hessian(spread)(ones({2})), {{0.5, -0.5}, {-0.5, 0.5}}));
}

TEST_CASE("reductions, padding and rolling reach past 2^31 elements", "[reduction][.large]") {
  constexpr std::int64_t last = (std::int64_t{1} << 31) + 5;
  const Tensor x = pad(ones({1}, uint8), {{last, 0}});
  CHECK(same(argmax(x), last));
  CHECK(same(sum(flip(x)), 1));
  CHECK(same(roll(x, -1)(Slice(-3, {})), {0, 1, 0}));
}
