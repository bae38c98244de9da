#include <cmath>
#include <utility>

#include "test/support/testing.hpp"

TEST_CASE("the fused Adam step follows its formula", "[update][kernels]") {
  for (const auto& [dtype, tolerance] : {std::pair{float64, 1e-15}, {float32, 3e-7}, {float16, 5e-4}}) {
    const DType wide = dtype == float64 ? float64 : float32;
    const Shape shape{7, 3001};
    Variable weight(sample(shape, dtype, 1));
    Variable m(sample(shape, wide, 2));
    Variable v(abs(sample(shape, wide, 3)) + 0.1);
    const Tensor gradient = scattered(sample(shape, dtype, 4));
    auto weights = weight.to_vector<double>();
    auto ms = m.to_vector<double>();
    auto vs = v.to_vector<double>();
    const auto gs = gradient.to_vector<double>();
    for (std::size_t i = 0; i < gs.size(); ++i) {
      ms[i] = 0.9 * ms[i] + 0.1 * gs[i];
      vs[i] = 0.999 * vs[i] + 0.001 * gs[i] * gs[i];
      weights[i] -= 0.05 * ms[i] / (std::sqrt(vs[i]) + 0.01);
    }

    const Tensor snapshot = m;
    const void* buffer = weight.value().bytes();
    adam_update(weight, m, v, gradient, {.step_size = 0.05, .beta1 = 0.9, .beta2 = 0.999, .epsilon = 0.01});
    CAPTURE(dtype);
    CHECK(near(weight, from_vector(weights, shape), tolerance));
    CHECK(near(m, from_vector(ms, shape), tolerance));
    CHECK(near(v, from_vector(vs, shape), tolerance));
    CHECK(weight.value().bytes() == buffer);
    CHECK(same(snapshot, sample(shape, wide, 2)));
  }
}

TEST_CASE("a refused Adam step changes nothing", "[update]") {
  Variable weight(ones({2}));
  Variable m(zeros({2}));
  Variable v(zeros({2}));
  Variable wide(zeros({2}, float64));
  const AdamCoefficients step{.step_size = 1};
  CHECK_ERROR(ShapeError, adam_update(weight, m, v, ones({3}), step), "adam_update", "[3]");
  CHECK_ERROR(DTypeError, adam_update(weight, m, wide, ones({2}), step), "adam_update", "float64");
  CHECK_ERROR(ValueError, adam_update(weight, m, m, ones({2}), step), "adam_update", "three variables");
  adam_update(weight, m, v, zeros({2}), step);  // 0 / 0, with an epsilon of 0
  CHECK(same(weight, {1, 1}));
}

TEST_CASE("writes to some rows work in place, in order, and spare a snapshot", "[update]") {
  Variable table(zeros({3, 2}));
  const void* buffer = table.value().bytes();
  table.assign_rows(tensor({2, -1, 0}), tensor({{1.0, 1.0}, {2.0, 3.0}, {4.0, 5.0}}));
  table.assign_add_rows(tensor({{1}, {1}}, uint8), tensor({10, 20}));
  table.assign_sub_rows(tensor(0), tensor(1, uint8));
  table.assign_sub_rows(zeros({0}, int64), zeros({0, 2}));
  CHECK(same(table, {{3, 4}, {20, 40}, {2, 3}}));
  CHECK(table.value().bytes() == buffer);

  const Tensor snapshot = table;
  table.assign_rows(tensor({1, 2}), snapshot(Slice(0, 2)));
  CHECK(same(snapshot, {{3, 4}, {20, 40}, {2, 3}}));
  CHECK(same(table, {{3, 4}, {3, 4}, {20, 40}}));
  CHECK(table.value().is_contiguous());

  const Variable x(ones({2}));
  GradientTape tape;
  table.assign_add_rows(tensor({0}), x);
  CHECK_FALSE(tape.gradient(sum(table)).contains(x));
}

TEST_CASE("a refused write to some rows changes nothing", "[update]") {
  Variable table(ones({3, 2}));
  const Tensor first = tensor({0});
  CHECK_ERROR(IndexError, table.assign_rows(tensor({0, 3}), zeros({2})), "assign_rows", "3");
  CHECK_ERROR(ShapeError, table.assign_add_rows(first, ones({2, 2})), "assign_add_rows", "[2, 2]", "[1, 2]");
  CHECK_ERROR(DTypeError, table.assign_sub_rows(first, ones({2}, float64)), "assign_sub_rows", "float64");
  CHECK_ERROR(DTypeError, table.assign_rows(first, arange(2)), "assign_rows", "int64");
  CHECK_ERROR(DTypeError, table.assign_rows(tensor({true, false, true}), zeros({2})), "assign_rows", "bool");
  CHECK_ERROR(ShapeError, Variable(ones({})).assign_rows(first, ones({})), "assign_rows", "no rows");
  CHECK(same(table, ones({3, 2})));
}
