// Gradients at singular matrices and repeated values, and those that do not exist.
#include <cmath>

#include "test/ops/linalg/matrices.hpp"

using namespace linalg;

namespace {

/// Laplace's expansion: sums and products alone, whose derivatives know nothing of singularity.
Tensor expanded_det(const Tensor& a) {
  const std::int64_t n = a.shape(-1);
  if (n == 1) return a(ellipsis, 0, 0);
  const Tensor below = a(ellipsis, Slice(1, {}), colon);
  Tensor total = zeros_like(a(ellipsis, 0, 0));
  for (std::int64_t j = 0; j < n; ++j) {
    const Tensor rest = concat({below(ellipsis, Slice(0, j)), below(ellipsis, Slice(j + 1, {}))}, -1);
    total += a(ellipsis, 0, j) * expanded_det(rest) * (j % 2 == 0 ? 1 : -1);
  }
  return total;
}

/// The derivative along a fixed direction.
Function along(const Function& f, const Tensor& direction) {
  return [=](const Tensor& a) { return real(sum(grad(f)(a) * direction)); };
}

}  // namespace

TEST_CASE("the determinant of a singular matrix has the adjugate as its gradient", "[linalg]") {
  CHECK(near(grad(det)(tensor({{1.0, 2.0}, {2.0, 4.0}})), tensor({{4.0, -2.0}, {-2.0, 1.0}}), 1e-6));
  CHECK(same(grad(det)(zeros({1, 1})), ones({1, 1})));
  CHECK(same(grad(det)(zeros({3, 3})), zeros({3, 3})));
  CHECK(near(grad(det)(ones({20, 20})), zeros({20, 20}), 1e-30));
}

TEST_CASE("the determinant's derivatives are right to the third order at every rank", "[linalg]") {
  const Tensor ranks = doubles({{{0, 0, 0}, {0, 0, 0}, {0, 0, 0}},
                                {{1, 2, 3}, {2, 4, 6}, {-1, -2, -3}},
                                {{1, 2, 3}, {4, 5, 6}, {7, 8, 9}},
                                {{1, 2, 3}, {4, 5, 6}, {7, 8, 9 + 1e-11}},
                                {{1, 2, 3}, {4, 5, 6}, {7, 8, 10}}});
  for (const DType dtype : {float64, complex128}) {
    const Tensor a = ranks * drawn({3}, dtype, 7);
    const Tensor weights = drawn({5}, dtype);
    Function ours = [&](const Tensor& x) { return real(sum(det(x) * weights)); };
    Function reference = [&](const Tensor& x) { return real(sum(expanded_det(x) * weights)); };
    for (unsigned order = 1; order <= 3; ++order) {
      CAPTURE(dtype, order);
      CHECK(near(grad(ours)(a), grad(reference)(a), 1e-11));
      ours = along(ours, drawn(a.shape(), dtype, order));
      reference = along(reference, drawn(a.shape(), dtype, order));
    }
  }
}

TEST_CASE("repeated values leave the gradients of values finite", "[linalg]") {
  for (const DType dtype : {float64, complex128}) {
    const Tensor a = eye(3, dtype) * 2;
    const auto gradient_of_squares = [&](const Function& values) {
      return grad([&](const Tensor& x) { return real(sum(square(values(x)))); })(a);
    };
    CHECK(near(gradient_of_squares(svdvals), a * 2, 1e-14));
    CHECK(near(gradient_of_squares(eigvals), a * 2, 1e-14));
    CHECK(near(gradient_of_squares([](const Tensor& x) { return svd(x).s; }), a * 2, 1e-14));
    CHECK(near(gradient_of_squares([](const Tensor& x) { return eigvalsh(x); }), a * 2, 1e-14));
    CHECK(near(gradient_of_squares([](const Tensor& x) { return eigh(x).eigenvalues; }), a * 2, 1e-14));
    CHECK(near(grad([](const Tensor& x) { return matrix_norm(x, {.ord = nuclear}); })(a), a / 2, 1e-14));
    CHECK(near(grad([](const Tensor& x) { return matrix_norm(x, {.ord = 2}); })(a), a / 6, 1e-14));
    CHECK(near(grad([](const Tensor& x) { return real(trace(pinv(x))); })(a), -a / 8, 1e-14));
    CHECK(near(jvp([](const Tensor& x) { return sum(svdvals(x)); }, a, a).second, doubles(6), 1e-14));
  }
}

TEST_CASE("the vectors of repeated values give NaN, never a wrong number", "[linalg]") {
  // The logarithm of a matrix: its true gradient here is all ones, though that of the vectors is all zeros.
  const Tensor gradient = grad([](const Tensor& x) {
    const auto [values, vectors] = eigh(x);
    return sum(matmul(vectors * log(values), transpose(vectors)));
  })(eye(2, float64));
  CHECK(any(isnan(gradient)).item<bool>());
}

TEST_CASE("the extra vectors of full factors refuse to be differentiated", "[linalg]") {
  const Tensor a = sample({4, 2});
  const Function all_of_u = [](const Tensor& x) { return sum(svd(x).u); };
  CHECK_ERROR(GradientError, grad(all_of_u)(a), "linalg::svd", "past the first 2", "full_matrices = false");
  CHECK_ERROR(GradientError, jvp(all_of_u, a, a), "linalg::svd", "not unique");
  CHECK_ERROR(GradientError, grad([](const Tensor& x) { return sum(svd(x).vh); })(transpose(a)),
              "not unique");
  CHECK_ERROR(GradientError, grad([](const Tensor& x) { return sum(qr(x, {.complete = true}).q); })(a),
              "linalg::qr", "not unique");

  const auto through_leading = [&](bool full) {
    return grad([&](const Tensor& x) {
      const auto [q, r] = qr(x, {.complete = full});
      return sum(r) + sum(q(colon, 1)) + sum(abs(svd(x, {.full_matrices = full}).u(colon, 1)));
    })(a);
  };
  CHECK(near(through_leading(true), through_leading(false), 1e-13));
}

TEST_CASE("a result that depends on an arbitrary phase refuses to be differentiated", "[linalg]") {
  const Tensor a = drawn({3, 3}, complex128);
  CHECK_ERROR(GradientError, grad([](const Tensor& x) { return imag(sum(svd(x).u)); })(a), "linalg::svd",
              "phases");
  CHECK_ERROR(GradientError, grad([](const Tensor& x) { return imag(sum(eigh(x).eigenvectors)); })(a),
              "linalg::eigh", "phases");
  CHECK_ERROR(GradientError, grad([](const Tensor& x) { return imag(sum(eig(x).eigenvectors)); })(a),
              "linalg::eig", "phases");
}

TEST_CASE("the gradients of cholesky and eigh are symmetric", "[linalg]") {
  const Tensor a = doubles({{4, 0}, {2, 5}});
  // l[1, 0] is a[1, 0] / sqrt(a[0, 0]), and the two elements off the diagonal share its slope.
  CHECK(near(grad([](const Tensor& x) { return cholesky(x)(1, 0); })(a), doubles({{-0.125, 0.25}, {0.25, 0}}),
             1e-15));
  CHECK(near(grad([](const Tensor& x) { return prod(eigvalsh(x)); })(a), doubles({{5, -2}, {-2, 4}}), 1e-14));
}

TEST_CASE("the exponential's gradient is right at zero, and beside a much larger matrix", "[linalg]") {
  const Tensor batch = stack({zeros({2, 2}, float64), eye(2, float64) * 600, eye(2, float64) * -1e9});
  const Tensor gradient = grad([](const Tensor& x) { return sum(matrix_exp(x)); })(batch);
  CHECK(same(gradient(0), {{1, 1}, {1, 1}}));
  CHECK(near(gradient(1), full({2, 2}, std::exp(600.0), float64), 1e-12));
  CHECK(same(gradient(2), {{0, 0}, {0, 0}}));
}

TEST_CASE("jvp agrees with finite differences through every factorisation", "[linalg]") {
  const std::vector<Function> functions{
      [](const Tensor& a) { return inv(a); },
      [](const Tensor& a) { return det(a); },
      [](const Tensor& a) { return slogdet(a).sign; },
      [](const Tensor& a) { return cholesky(matmul(a, adjoint_of(a))); },
      [](const Tensor& a) { return lu(a).l; },
      [](const Tensor& a) { return qr(a).q; },
      [](const Tensor& a) { return abs(svd(a).vh); },
      [](const Tensor& a) { return abs(eigh(a + adjoint_of(a)).eigenvectors); },
      [](const Tensor& a) { return sum(abs(eig(a).eigenvectors), -1); },
      [](const Tensor& a) { return lstsq(a(colon, Slice(0, 2)), a(0)).solution; }};
  constexpr double step = 1e-6;
  for (const DType dtype : {float64, complex128}) {
    const Tensor a = drawn({3, 3}, dtype);
    const Tensor tangent = drawn({3, 3}, dtype, 2);
    for (std::size_t i = 0; i < functions.size(); ++i) {
      CAPTURE(dtype, i);
      const Function& f = functions[i];
      CHECK(near(jvp(f, a, tangent).second, (f(a + tangent * step) - f(a - tangent * step)) / (2 * step),
                 1e-6));
    }
  }
}
