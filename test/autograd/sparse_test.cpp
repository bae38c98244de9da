// Gradients for some rows of a variable.
#include <complex>
#include <type_traits>

#include "reel/autograd/check_gradients.hpp"
#include "test/support/testing.hpp"

namespace {

// Iterating must not make a table's worth of zeros unasked.
static_assert(!std::is_convertible_v<Gradient, Tensor>);

template <class Axis>
concept TakesAxis = requires(Variable table, Tensor ids, Axis axis) { take(table, ids, axis); };
static_assert(TakesAxis<int> && TakesAxis<std::int64_t> && !TakesAxis<double> && !TakesAxis<bool>);

}  // namespace

TEST_CASE("take on a variable gives a gradient for those rows", "[sparse]") {
  const Variable table(tensor({10.0, 20.0, 30.0}));
  GradientTape tape({.persistent = true});
  const Tensor rows = take(table, tensor({1, 1, 0}));
  CHECK(same(rows, {20, 20, 10}));
  const GradientOptions upstream{.output_gradient = tensor({2, 5, 1})};
  const Gradients gradients = tape.gradient(rows, upstream);
  const auto [indices, values] = gradients.at(table).sparse();
  CHECK(same(indices, tensor({1, 1, 0})));
  CHECK(same(values, {2, 5, 1}));
  CHECK(same(gradients[table], {1, 7, 0}));
  CHECK(same(tape.gradient(rows, table, upstream), {1, 7, 0}));
  CHECK(tape.gradient(rows, {table}, upstream).begin()->second.is_sparse());
  CHECK(gradients.subset({table}).at(table).is_sparse());
  CHECK_ERROR(IndexError, take(table, tensor({3})), "take", "3");
  CHECK_ERROR(ShapeError, take(table, tensor({0}), 1), "take", "axis");
  CHECK_ERROR(DTypeError, take(table, tensor({0.5})), "take", "float32");
}

TEST_CASE("indexing a variable by one integer tensor is take", "[sparse]") {
  Variable table(tensor({10.0, 20.0, 30.0}));
  const void* address = table.value().bytes();
  GradientTape tape({.persistent = true});
  const Tensor last = table(tensor(-1));
  const Tensor rows = table(tensor({{1}, {1}}, uint8));
  table.assign_add(ones({}));
  CHECK(table.value().bytes() == address);
  CHECK(same(rows * last, {{600}, {600}}));
  const Gradients gradients = tape.gradient(sum(rows * last));
  CHECK(gradients.at(table).is_sparse());
  CHECK(same(gradients[table], {0, 60, 40}));
  CHECK(same(tape.gradient(sum(table(tensor({true, false, true}))), table), {1, 0, 1}));
  CHECK_ERROR(IndexError, table(tensor({3})), "index: ", "3");
  CHECK_ERROR(DTypeError, table(tensor({0.5})), "index: ", "float32");
  CHECK_ERROR(IndexError, Variable(ones({}))(tensor({0})), "index: ", "too many");
}

TEST_CASE("several takes concatenate, and any dense use makes the gradient dense", "[sparse]") {
  const Variable table(zeros({4, 2}));
  const Variable other(zeros({3}));
  GradientTape tape({.persistent = true});
  Tensor y = sum(take(table, tensor({{3}, {-1}}, int8), -2));
  y += 5 * take(other, tensor(2));
  y += 2 * sum(take(table, tensor(0)));
  const Gradients sparse = tape.gradient(y);
  CHECK(same(sparse.at(table).sparse().indices, tensor({3, 3, 0})));
  CHECK(same(sparse.at(table).sparse().values, {{1, 1}, {1, 1}, {2, 2}}));
  CHECK(same(sparse[other], {0, 0, 5}));

  const Gradients mixed = tape.gradient(y + 10 * sum(take(table, tensor({1}), 1)));
  CHECK_ERROR(GradientError, mixed.at(table).sparse(), "dense", "[4, 2]");
  CHECK(same(mixed[table], {{2, 12}, {0, 10}, {0, 10}, {2, 12}}));
  CHECK(mixed.at(other).is_sparse());
}

TEST_CASE("a sparse gradient costs nothing for the other rows, and holds no snapshot", "[sparse][memory]") {
  Variable table(ones({100'000, 4}));
  const void* address = table.value().bytes();
  const Tensor ids = tensor({7, 99'999, 7});
  reset_peak_memory();
  const std::size_t before = memory_stats().bytes_in_use;
  GradientTape tape;
  const Tensor loss = sum(square(take(table, ids)));
  table.assign_add_rows(ids, ones({}));
  const IndexedSlices merged = merge_rows(tape.gradient(loss).at(table).scaled(0.5).sparse());
  table.assign_sub_rows(merged.indices, merged.values);
  CHECK(memory_stats().peak_bytes_in_use - before < 20'000);
  CHECK(same(merged.values, {{2, 2, 2, 2}, {1, 1, 1, 1}}));
  CHECK(same(take(table, ids), ones({3, 4})));
  CHECK(table.value().bytes() == address);
}

TEST_CASE("a sparse gradient is differentiable", "[sparse]") {
  const DType dtype = GENERATE(float64, complex128);
  const Variable table(sample({4, 2}).to(dtype) *
                       (dtype == float64 ? Scalar(1) : Scalar(std::complex(1.0, 0.5))));
  const auto sparse = [&] { return exp(take(table, tensor({1, 1, -1}))) * take(table, tensor({0, 1, 2})); };
  CHECK(check_gradients(sparse, {table}, {.order = 2}));
  CHECK(check_gradients([&] { return sparse() * sum(square(table)); }, {table}, {.order = 2}));

  const Variable x(tensor({1.0, 3.0}));
  GradientTape outer;
  GradientTape inner;
  const IndexedSlices first = merge_rows(inner.gradient(sum(pow(take(x, tensor({1, 1})), 3))).at(x).sparse());
  const Gradients second = outer.gradient(sum(first.values));
  CHECK(second.at(x).is_sparse());
  CHECK(same(second[x], {0, 36}));
}

TEST_CASE("rows are merged before anything that is not linear", "[sparse]") {
  Variable accumulator(zeros({3}));
  const IndexedSlices merged = merge_rows({tensor({2, 0, 2}, int32), tensor({1.0, 5.0, 3.0})});
  CHECK(same(merged.indices, tensor({0, 2})));
  accumulator.assign_add_rows(merged.indices, square(merged.values));
  CHECK(same(accumulator, {25, 0, 16}));
  CHECK(same(merge_rows({tensor({{1, 1}}), ones({1, 2, 3})}).values, {{2, 2, 2}}));
  CHECK_ERROR(IndexError, merge_rows({tensor({-1}), ones({1})}), "merge_rows", "-1");
  CHECK_ERROR(ShapeError, merge_rows({tensor({0, 1}), ones({3})}), "merge_rows", "[3]", "[2]");
}

TEST_CASE("a sparse gradient with no rows is no error", "[sparse]") {
  const Variable table(ones({3, 2}));
  GradientTape tape;
  const Gradients gradients = tape.gradient(sum(take(table, zeros({0}, int64))));
  const IndexedSlices merged = merge_rows(gradients.at(table).sparse());
  CHECK(merged.indices.shape() == Shape{0});
  CHECK(merged.values.shape() == Shape{0, 2});
  CHECK(same(gradients[table], zeros({3, 2})));
  optim::Adam({table}).apply(gradients);
  CHECK(same(table, ones({3, 2})));
}

TEST_CASE("repeated 16-bit rows are summed in float32", "[sparse]") {
  const Variable table(zeros({1}, bfloat16));
  const Tensor ids = zeros({1000}, int64);
  const Tensor thousand = full({1}, 1000, bfloat16);
  GradientTape tape({.persistent = true});
  const Tensor y = sum(take(table, ids));
  Gradients gradients = tape.gradient(y);
  CHECK(same(tape.gradient(y, table), thousand));
  CHECK(same(gradients[table], thousand));
  CHECK(same(merge_rows(gradients.at(table).sparse()).values, thousand));
  gradients.add(table, zeros({1}, bfloat16));
  CHECK(same(gradients[table], thousand));
  CHECK(same(tape.gradient(y + sum(table * 3) + sum(table * 21), table), {1024}));
}

TEST_CASE("Gradients adds sparse and dense ones in any order", "[sparse]") {
  const Variable v(zeros({3}));
  const IndexedSlices some{tensor({-1, 0}), tensor({1.0, 2.0})};
  Gradients gradients;
  gradients.add(v, some);
  gradients.add(v, {tensor(2), tensor(10.0)});
  CHECK(same(gradients.at(v).sparse().indices, tensor({2, 0, 2})));

  Gradients halved;
  for (const auto& [variable, gradient] : gradients)
    halved.add(variable, gradient.scaled(tensor(0.5, float64)));
  CHECK(same(halved.at(v).sparse().values, tensor({0.5, 1.0, 5.0})));

  const Tensor dense = full({3}, 100.0);
  gradients.add(v, dense);
  gradients.add(v, some);
  CHECK_FALSE(gradients.at(v).is_sparse());
  CHECK(same(gradients[v], {104, 100, 112}));
  CHECK(same(dense, {100, 100, 100}));

  CHECK_ERROR(IndexError, halved.add(v, {tensor({3}), ones({1})}), "Gradients::add", "3");
  CHECK_ERROR(ShapeError, halved.add(v, {tensor({0}), ones({2})}), "Gradients::add", "[1]", "[2]");
  CHECK_ERROR(DTypeError, halved.add(v, {tensor({0}), ones({1}, float64)}), "Gradients::add", "float64");
  CHECK_ERROR(ShapeError, halved.add(Variable(zeros({})), some), "Gradients::add", "no rows");
  CHECK_ERROR(ShapeError, halved.add(Variable(zeros({5})), halved.at(v)), "Gradients::add", "3 rows");
  CHECK_ERROR(ShapeError, halved.at(v).scaled(ones({3})), "Gradient::scaled", "[3]");
  CHECK(same(halved[v], {1, 0, 5.5}));
}
