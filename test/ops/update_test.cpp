#include "test/support/testing.hpp"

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
