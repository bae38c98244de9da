// Solving, inverting and determinants.
#include <algorithm>
#include <array>
#include <utility>

#include "lib/core/observer.hpp"
#include "ops/linalg/arguments.hpp"
#include "ops/linalg/factors.hpp"
#include "reel/linalg.hpp"
#include "reel/ops/creation.hpp"
#include "reel/ops/elementwise.hpp"
#include "reel/ops/reduction.hpp"

namespace reel::linalg {

using namespace detail;

namespace {

Tensor has_zero_on_diagonal(const Tensor& a) {
  const Pause constant;
  return any(diagonal(a) == 0, -1);
}

void require_invertible_triangle(const char* op, const Tensor& triangle) {
  refuse_flagged(op, has_zero_on_diagonal(triangle), "is singular");
}

}  // namespace

LuFactors LuFactors::of(const Tensor& a) {
  const Pause constant;
  std::array<Tensor, 2> results;
  run_into(results, op::lu, {}, a);
  return {a, std::move(results[0]), std::move(results[1])};
}

Tensor LuFactors::solve(const Tensor& b, bool transposed) const {
  return run(op::lu_solve, Attributes::of(transposed), matrix, b, packed, pivots);
}

Tensor LuFactors::solve_adjoint(const Tensor& b) const { return conj(solve(conj(b), true)); }
Tensor LuFactors::inverse() const { return solve(identity_for(matrix)); }
Tensor LuFactors::determinant() const { return run(op::det, {}, matrix, packed, pivots); }
Tensor LuFactors::is_singular() const { return has_zero_on_diagonal(packed); }

Tensor divide_from_left(const Tensor& triangle, const Tensor& b, op::Triangular form) {
  return run(op::solve_triangular, Attributes::of(form), triangle, b);
}

Tensor divide_from_right(const Tensor& b, const Tensor& triangle, op::Triangular form) {
  form.upper = !form.upper;
  return matrix_transpose(divide_from_left(matrix_transpose(triangle), matrix_transpose(b), form));
}

Tensor solve(const Tensor& a, const Tensor& b) {
  constexpr const char* name = "linalg::solve";
  const Precision precision(name, {&a, &b});
  require_square(name, a);
  require_right_side(name, a, b);
  const LuFactors factors = LuFactors::of(precision.working(a));
  require_invertible_triangle(name, factors.packed);
  return precision.result(
      on_columns(a, precision.working(b), [&](const Tensor& columns) { return factors.solve(columns); }));
}

Tensor inv(const Tensor& a) {
  constexpr const char* name = "linalg::inv";
  const Precision precision(name, {&a});
  require_square(name, a);
  const LuFactors factors = LuFactors::of(precision.working(a));
  require_invertible_triangle(name, factors.packed);
  return precision.result(factors.inverse());
}

Tensor solve_triangular(const Tensor& a, const Tensor& b, Triangle triangle, SolveTriangularOptions options) {
  constexpr const char* name = "linalg::solve_triangular";
  const Precision precision(name, {&a, &b});
  require_square(name, a);
  require_right_side(name, a, b, options.left);
  if (!options.unit_diagonal) require_invertible_triangle(name, a);
  // Solving from the right is solving the transposed system.
  const bool transposes = options.adjoint == options.left;
  const op::Triangular form{(triangle == Triangle::upper) != transposes, options.unit_diagonal};
  Tensor matrix = options.adjoint ? conj(precision.working(a)) : precision.working(a);
  if (transposes) matrix = matrix_transpose(std::move(matrix));
  const auto oriented = [&](Tensor x) {
    return options.left || b.ndim() == 1 ? std::move(x) : matrix_transpose(std::move(x));
  };
  return precision.result(oriented(on_columns(a, oriented(precision.working(b)), [&](const Tensor& columns) {
    return divide_from_left(matrix, columns, form);
  })));
}

Tensor cholesky(const Tensor& a, TriangleOptions options) {
  const Precision precision(op::cholesky.name, {&a});
  require_square(op::cholesky.name, a);
  const auto oriented = [&](Tensor x) {
    return options.upper ? matrix_transpose(std::move(x)) : std::move(x);
  };
  return precision.result(oriented(run(op::cholesky, {}, oriented(precision.working(a)))));
}

Tensor cholesky_solve(const Tensor& factor, const Tensor& b, TriangleOptions options) {
  constexpr const char* name = "linalg::cholesky_solve";
  const Precision precision(name, {&factor, &b});
  require_square(name, factor);
  require_right_side(name, factor, b);
  require_invertible_triangle(name, factor);
  Tensor lower = precision.working(factor);
  Tensor upper = adjoint(lower);
  if (options.upper) std::swap(lower, upper);
  return precision.result(on_columns(factor, precision.working(b), [&](const Tensor& columns) {
    return divide_from_left(upper, divide_from_left(lower, columns, {.upper = false}), {.upper = true});
  }));
}

Tensor det(const Tensor& a) {
  const Precision precision(op::det.name, {&a});
  require_square(op::det.name, a);
  return precision.result(LuFactors::of(precision.working(a)).determinant());
}

SlogdetResult slogdet(const Tensor& a) {
  const Precision precision(op::slogdet.name, {&a});
  require_square(op::slogdet.name, a);
  const LuFactors factors = LuFactors::of(precision.working(a));
  std::array<Tensor, 2> results;
  run_into(results, op::slogdet, {}, factors.matrix, factors.packed, factors.pivots);
  return {precision.result(std::move(results[0])), precision.result(std::move(results[1]))};
}

LuResult lu(const Tensor& a) {
  const Precision precision(op::lu.name, {&a});
  require_matrices(op::lu.name, a);
  std::array<Tensor, 2> results;
  run_into(results, op::lu, {}, precision.working(a));
  const auto& [packed, pivots] = results;
  const std::int64_t k = pivots.shape(-1);
  return {precision.result(run(op::permutation, Attributes::of(a.shape(-2)), pivots).to(packed.dtype())),
          precision.result(set_diagonal(tril(corner(packed, a.shape(-2), k)), 1)),
          precision.result(triu(corner(packed, k, a.shape(-1))))};
}

}  // namespace reel::linalg
