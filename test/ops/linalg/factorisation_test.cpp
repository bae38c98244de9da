#include <cmath>
#include <numbers>

#include "test/ops/linalg/matrices.hpp"

using namespace linalg;
using namespace std::complex_literals;

namespace {

double tolerance_for(DType dtype) { return dtype == float32 || dtype == complex64 ? 1e-4 : 1e-12; }

Tensor identities_like(const Tensor& a) { return broadcast_to(eye(a.shape(-1), a.dtype()), a.shape()); }

Verdict is_unitary(const Tensor& q) {
  const Tensor products = matmul(adjoint_of(q), q);
  return near(products, identities_like(products), tolerance_for(q.dtype()));
}

Tensor definite(const Shape& shape, DType dtype) {
  const Tensor a = drawn(shape, dtype);
  return matmul(a, adjoint_of(a)) / shape[-1] + eye(shape[-1], dtype);
}

}  // namespace

TEST_CASE("solving is right on both sides of the size at which LAPACK takes over", "[linalg]") {
  for (const DType dtype : lapack_dtypes) {
    for (const int n : {1, 16, 17}) {
      for (const int columns : {1, 3}) {
        CAPTURE(dtype, n, columns);
        const double tolerance = tolerance_for(dtype);
        const Tensor positive = definite({2, n, n}, dtype);
        const Tensor a = flip(positive, -2);  // needs pivoting
        const Tensor x = drawn({2, n, columns}, dtype, 2);
        CHECK(near(solve(a, matmul(a, x)), x, tolerance));
        const Tensor l = cholesky(positive);
        CHECK(near(matmul(l, adjoint_of(l)), positive, tolerance));
        CHECK(same(l, tril(l)));
        CHECK(near(cholesky_solve(l, matmul(positive, x)), x, tolerance));
        for (const Tensor& laid_out : {positive, adjoint_of(contiguous(positive)), scattered(positive)}) {
          CHECK(near(solve_triangular(laid_out, matmul(tril(positive), x), Triangle::lower), x, tolerance));
          CHECK(near(solve_triangular(laid_out, matmul(triu(positive), x), Triangle::upper), x, tolerance));
        }
        // The gradient solves with the adjoint.
        const Tensor pulled = grad([&](const Tensor& b) { return real(sum(conj(x) * solve(a, b))); })(x);
        CHECK(near(matmul(adjoint_of(a), pulled), x, tolerance));
      }
    }
  }
}

TEST_CASE("a small triangle solves for many columns", "[linalg]") {
  const Tensor x = sample({3, 700});
  const Tensor a = doubles({{0, 2, 1}, {4, 0, 1}, {1, 1, 8}});
  CHECK(near(solve(a, matmul(a, x)), x, 1e-14));
}

TEST_CASE("only a right side with one axis is a vector", "[linalg]") {
  const Tensor a = stack({doubles({{2, 0}, {0, 2}}), doubles({{4, 0}, {0, 4}})});
  CHECK(same(solve(a, doubles({4, 8})), {{2, 4}, {1, 2}}));
  CHECK(same(solve(a, doubles({{4, 8}, {12, 16}})), {{{2, 4}, {6, 8}}, {{1, 2}, {3, 4}}}));
  CHECK(same(solve_triangular(doubles({{1, 9}, {2, 4}}), doubles({5, 8}), Triangle::lower, {.left = false}),
             {1, 2}));
}

TEST_CASE("full factors are unitary, and rebuild the matrix", "[linalg]") {
  dirty_allocator();
  for (const DType dtype : lapack_dtypes) {
    for (const Shape& shape :
         {Shape{2, 30, 4}, Shape{3, 28}, Shape{1, 5}, Shape{5, 1}, Shape{3, 0}, Shape{0, 3}}) {
      CAPTURE(dtype, shape);
      const Tensor a = drawn(shape, dtype);
      const auto [q, r] = qr(a, {.complete = true});
      CHECK(q.shape(-1) == shape[-2]);
      CHECK(is_unitary(q));
      CHECK(same(r, triu(r)));
      CHECK(near(matmul(q, r), a, tolerance_for(dtype)));

      const auto [u, s, vh] = svd(a);
      const Slice used(0, s.shape(-1));
      CHECK(u.shape(-1) == shape[-2]);
      CHECK(vh.shape(-2) == shape[-1]);
      CHECK(is_unitary(u));
      CHECK(is_unitary(vh));
      CHECK(near(matmul(u(ellipsis, used) * expand_dims(s, -2), vh(ellipsis, used, colon)), a,
                 tolerance_for(dtype)));

      const auto [p, lower, upper] = lu(a);
      CHECK(is_unitary(p));
      CHECK(near(matmul(p, matmul(lower, upper)), a, tolerance_for(dtype)));
    }
  }
}

TEST_CASE("only the named triangle is read", "[linalg]") {
  const Tensor lower = doubles({{4, not_a_number}, {2, 5}});
  const Tensor upper = transpose(lower);
  CHECK(same(cholesky(lower), {{2, 0}, {1, 2}}));
  CHECK(same(cholesky(upper, {.upper = true}), {{2, 1}, {0, 2}}));
  const Tensor values = doubles({4.5 - std::sqrt(4.25), 4.5 + std::sqrt(4.25)});
  CHECK(near(eigvalsh(lower), values, 1e-14));
  CHECK(near(eigh(upper, {.upper = true}).eigenvalues, values, 1e-14));
  CHECK(same(solve_triangular(lower, doubles({4, 7}), Triangle::lower), {1, 1}));
  CHECK(same(solve_triangular(doubles({{0, 2}, {7, not_a_number}}), doubles({3, 1}), Triangle::upper,
                              {.unit_diagonal = true}),
             {1, 1}));
}

TEST_CASE("a real matrix has real eigenvalues and conjugate pairs", "[linalg]") {
  const Tensor a = doubles({{0, -2, 0}, {2, 0, 0}, {0, 0, 3}});
  const auto [values, vectors] = eig(a);
  CHECK(values.dtype() == complex128);
  CHECK(near(matmul(a, vectors), vectors * values, 1e-14));
  CHECK(near(prod(values), tensor(12.0 + 0i, complex128), 1e-14));
  CHECK(sum(imag(eigvals(a))).item<double>() == 0);
}

TEST_CASE("a matrix that cannot be factorised is named", "[linalg]") {
  for (const int n : {2, 20}) {
    const Tensor good = eye(n);
    const Tensor a = reshape(stack({good, good, good, good, good * 0, good * 0}), {2, 3, n, n});
    CHECK_ERROR(LinalgError, solve(a, ones({n})),
                "linalg::solve: the matrix at [1, 1] of the batch is singular");
    CHECK_ERROR(LinalgError, inv(ones({n, n})), "linalg::inv: the matrix is singular");
    CHECK_ERROR(LinalgError, matrix_power(a, -2), "linalg::matrix_power", "[1, 1]", "singular");
    CHECK_ERROR(LinalgError, solve_triangular(a, good, Triangle::upper), "linalg::solve_triangular",
                "[1, 1]");
    CHECK_ERROR(LinalgError, cholesky_solve(a, good), "linalg::cholesky_solve", "[1, 1]");
    CHECK_ERROR(LinalgError, cholesky(a), "linalg::cholesky", "[1, 1]", "not positive definite");
    CHECK_ERROR(LinalgError, cholesky(ones({n, n})), "minor of order 2");
  }
}

TEST_CASE("shapes that do not fit are named", "[linalg]") {
  CHECK_ERROR(ShapeError, det(ones({3})), "linalg::det", "[3] is not a matrix");
  CHECK_ERROR(ShapeError, eigvalsh(ones({2, 3})), "linalg::eigvalsh", "[2, 3]", "not square");
  CHECK_ERROR(ShapeError, solve(eye(3), ones({2, 3})), "linalg::solve", "[3, 3] for [2, 3]", "rows");
  CHECK_ERROR(ShapeError, solve(eye(3), tensor(1.0)), "linalg::solve", "no axes");
  CHECK_ERROR(ShapeError, lstsq(ones({2, 3, 1}), ones({4, 3, 1})), "linalg::lstsq", "batch sizes 2 and 4");
  CHECK_ERROR(ShapeError, cross(ones({2, 3}), ones({2, 1})), "linalg::cross", "length 3");
  CHECK_ERROR(ShapeError, qr(broadcast_to(ones({1, 1}), {std::int64_t{1} << 31, 1})), "linalg::qr",
              "32 bits");
  CHECK_ERROR(ValueError, pinv(eye(2), {.rtol = -1}), "linalg::pinv", "rtol is -1");
}

TEST_CASE("NaN or infinity spoils its own matrix, and no other", "[linalg]") {
  const std::vector<Function> functions{[](const Tensor& a) { return inv(a); },
                                        [](const Tensor& a) { return det(a); },
                                        [](const Tensor& a) { return slogdet(a).logabsdet; },
                                        [](const Tensor& a) { return diagonal(cholesky(a)); },
                                        [](const Tensor& a) { return qr(a).q; },
                                        [](const Tensor& a) { return svd(a).vh; },
                                        [](const Tensor& a) { return svdvals(a); },
                                        [](const Tensor& a) { return eigh(a).eigenvectors; },
                                        [](const Tensor& a) { return eigvalsh(a); },
                                        [](const Tensor& a) { return eig(a).eigenvectors; },
                                        [](const Tensor& a) { return eigvals(a); },
                                        [](const Tensor& a) { return pinv(a); },
                                        [](const Tensor& a) { return lstsq(a, a).solution; },
                                        [](const Tensor& a) { return cond(a); },
                                        [](const Tensor& a) { return matrix_exp(a); }};
  for (const DType dtype : {float32, complex128}) {
    for (const auto& [n, bad] : {std::pair{3, not_a_number}, {3, infinity}, {18, -infinity}}) {
      const Tensor good = definite({n, n}, dtype);
      const Tensor batch = stack({set_diagonal(good, bad, 1 - n), good});
      for (std::size_t i = 0; i < functions.size(); ++i) {
        CAPTURE(dtype, n, bad, i);
        const Tensor results = functions[i](batch);
        CHECK(all(isnan(results(0))).item<bool>());
        CHECK(near(results(1), functions[i](good), tolerance_for(dtype)));
      }
      CHECK_ERROR(LinalgError, matrix_rank(batch), "linalg::matrix_rank", "[0]", "no finite norm");
    }
  }
}

TEST_CASE("a determinant leaves the range only if its value does", "[linalg]") {
  CHECK(near(det(diag(doubles({1e300, 1e300, -1e-300, 1e-300}))), doubles(-1), 1e-14));
  CHECK(near(det(diag(tensor({1e30, 1e30, 1e-30, 1e-30}))), tensor(1.0), 1e-6));
  const auto [sign, logarithm] = slogdet(diag(doubles({1e300, -1e300, 1e300})));
  CHECK(same(sign, -1));
  CHECK(near(logarithm, doubles(900 * std::numbers::ln10), 1e-14));
  CHECK(same(slogdet(ones({2, 2})).sign, 0));
  CHECK(same(slogdet(ones({2, 2})).logabsdet, -infinity));
  CHECK(same(det(zeros({2, 0, 0})), {1, 1}));
}

TEST_CASE("least squares gives the shortest of the best solutions", "[linalg]") {
  const auto [x, residuals, rank, values] = lstsq(doubles({{1, 1}, {1, 1}, {0, 0}}), doubles({1, 3, 5}));
  CHECK(near(x, doubles({1, 1}), 1e-14));
  CHECK(near(residuals, doubles(27), 1e-14));
  CHECK(same(rank, 1));
  CHECK(near(values, doubles({2, 0}), 1e-14));
  CHECK(same(pinv(zeros({2, 3})), zeros({3, 2})));
  const Tensor graded = diag(doubles({10, 1, 1e-20}));
  CHECK(same(matrix_rank(graded), 2));
  CHECK(same(matrix_rank(graded, {.rtol = 0.5}), 1));
  CHECK(same(matrix_rank(graded, {.atol = 1e-30}), 3));
}

TEST_CASE("a large batch has the same bits on any number of threads", "[linalg]") {
  const Tensor a = definite({1500, 3, 3}, float32);
  const auto results = [&](int threads) {
    const ThreadCount count(threads);
    return concat({inv(a), cholesky(a), expand_dims(det(a), {1, 2}) * a});
  };
  CHECK(same(results(1), results(4)));
  const ThreadCount count(4);
  const auto [values, vectors] = eigh(a);
  CHECK(near(matmul(a, vectors), vectors * expand_dims(values, -2), 1e-5));
  CHECK_ERROR(LinalgError, cholesky(a * where(reshape(arange(1500), {-1, 1, 1}) < 700, 1.0, -1.0)), "[700]");
}

TEST_CASE("integers keep their dtype in powers", "[linalg]") {
  const Tensor fibonacci = tensor({{1, 1}, {1, 0}});
  CHECK(same(matrix_power(fibonacci, 90)(0, 1), tensor(2880067194370816120)));
  CHECK(same(matrix_power(fibonacci, 0), eye(2, int64)));
  CHECK(same(matrix_power(fibonacci, -2), tensor({{1.0, -1.0}, {-1.0, 2.0}})));
  CHECK(same(matrix_power(-eye(2), std::numeric_limits<std::int64_t>::min()), eye(2)));
}

TEST_CASE("the exponential is accurate at every scale, matrix by matrix", "[linalg]") {
  // exp of [[a, b], [0, d]] is [[e^a, b (e^a - e^d) / (a - d)], [0, e^d]].
  const std::vector<std::array<double, 3>> cases{{0x1p-60, 0x1p-70, 0}, {1, 0x1p40, -1}, {-0x1p30, 1, 2},
                                                 {-60, 1, -64},         {40, 3, 36},     {0.25, 0.5, 0}};
  std::vector<double> given;
  std::vector<double> expected;
  for (const auto& [a, b, d] : cases) {
    given.insert(given.end(), {a, b, 0, d});
    expected.insert(expected.end(),
                    {std::exp(a), b * std::exp(d) * std::expm1(a - d) / (a - d), 0, std::exp(d)});
  }
  const Tensor exact = from_vector(expected, {cases.size(), 2, 2});
  for (const auto& [dtype, epsilon] : {std::pair{float32, 0x1p-23}, {float64, 0x1p-52}}) {
    const Tensor found = matrix_exp(from_vector(given, exact.shape()).to(dtype));
    CAPTURE(found);
    // An exponent of 64 magnifies one rounding of itself that many times.
    CHECK(all(abs(found - exact) <= abs(exact) * 64 * epsilon).item<bool>());
    const Tensor rotation = doubles({{std::cos(100), -std::sin(100)}, {std::sin(100), std::cos(100)}});
    CHECK(near(matrix_exp(tensor({{0, -100}, {100, 0}}, dtype)), rotation, 100 * epsilon));
    CHECK(same(matrix_exp(zeros({3, 3}, dtype)), eye(3, dtype)));
  }
}

TEST_CASE("singular values and eigenvalues scale with a matrix at the ends of the range", "[linalg]") {
  for (const DType dtype : {float32, complex64}) {
    const Tensor a = definite({30, 30}, dtype);
    for (const double scale : {0x1p120, 0x1p-110}) {
      CAPTURE(dtype, scale);
      CHECK(near(svd(a * scale).s / scale, svdvals(a), 1e-5));
      CHECK(near(eigh(a * scale).eigenvalues / scale, eigvalsh(a), 1e-5));
      CHECK(near(sum(eigvals(a * scale) / scale), trace(a), 1e-5));
      CHECK(near(pinv(a * scale) * scale, inv(a), 1e-5));
    }
  }
}
