// Linear algebra. The functions here mirror those of scripts/oracle/linalg.py. A matrix that is not square is
// a square one with more rows or columns, so that it is far from singular too.
#include <limits>
#include <reel/linalg.hpp>

#include "test/table/row.hpp"

namespace {

using linalg::Triangle;

constexpr double inf = std::numeric_limits<double>::infinity();
/// For rows that scale their input, or where PyTorch takes only empty integers, and leaves them so.
constexpr std::uint8_t exact = bools | integers;
/// A product of factors, or a gradient through them, passes through several roundings of each element.
constexpr double factored = 10;
/// The derivatives of vectors divide by the gaps between values, which are up to 40 times less than those.
constexpr double gaps = 50;

Tensor adjoint(const Tensor& a) { return matrix_transpose(conj(a)); }
Tensor tall(const Tensor& a, const Tensor& b) { return concat({a, b}, -2); }
Tensor wide(const Tensor& a, const Tensor& b) { return concat({a, b}, -1); }

Tensor halved_rank(const Tensor& a) {
  const Tensor both = wide(a, a * 0.5);
  return tall(both, both * 2);
}

Tensor first_outer(const Tensor& columns, const Tensor& rows) {
  return matmul(columns(ellipsis, Slice(0, 1)), rows(ellipsis, Slice(0, 1), colon));
}

Tensors unique_qr(const linalg::QrResult& found) {
  const Tensor signs = sign(real(diagonal(found.r)));
  return {found.q * expand_dims(signs, -2), found.r * expand_dims(signs, -1)};
}

Tensors unique_svd(const linalg::SvdResult& found) {
  return {found.s, matmul(found.u, found.vh), first_outer(found.u, found.vh), real(found.u * conj(found.u))};
}

Tensors unique_eigh(const linalg::EigResult& found) {
  const Tensor& vectors = found.eigenvectors;
  return {found.eigenvalues, first_outer(vectors, adjoint(vectors)), real(vectors * conj(vectors))};
}

Tensors unique_eig(const linalg::EigResult& found) {
  const auto& [values, vectors] = found;
  return {sum(square(values), -1), matmul(vectors * expand_dims(values, -2), adjoint(vectors))};
}

Tensors least_squares(const linalg::LstsqResult& found) {
  return {found.solution, found.residuals, found.rank};
}

const Family family{
    "linalg",
    {
        ROW(linalg::solve(a, b), "torch.linalg.inv(a) @ b", "[* N N] regular, [? N k]", .skips = bools),
        ROW(linalg::solve(a, b), "torch.linalg.inv(a) @ b", "[? N N] regular, [* N k]", .skips = bools),
        ROW(linalg::solve(a, b), "torch.linalg.solve(a, b)", "[* n n] regular, [n]", .skips = bools),
        ROW(linalg::inv(a), "torch.linalg.inv(a)", "[* n n] regular", .skips = bools),
        ROW(linalg::solve_triangular(a, b, Triangle::lower),
            "torch.linalg.solve_triangular(a, b, upper=False)", "[? n n] definite, [* n k]", .skips = bools),
        ROW(linalg::solve_triangular(a, b, Triangle::upper, {.adjoint = true}),
            "torch.linalg.solve_triangular(a.mH, b[:, None], upper=False)[..., 0]", "[* n n] definite, [n]",
            .skips = bools),
        ROW(linalg::solve_triangular(a, b, Triangle::upper, {.unit_diagonal = true, .left = false}),
            "torch.linalg.solve_triangular(a, b, upper=True, left=False, unitriangular=True)",
            "[* n n] -0.3..0.3, [? k n]", .skips = bools),
        ROW(linalg::solve_triangular(a, b, Triangle::lower, {.adjoint = true, .left = false}),
            "torch.linalg.solve_triangular(a.mH, b, upper=True, left=False)", "[n n] definite, [* k n]",
            .skips = bools),
        ROW(linalg::cholesky(a), "torch.linalg.cholesky(a)", "[* n n] definite", .skips = bools),
        ROW(linalg::cholesky(a, {.upper = true}), "torch.linalg.cholesky(a.mT).mT", "[* n n] definite",
            .skips = bools),
        ROW(linalg::cholesky_solve(a, b), "torch.cholesky_solve(b, a.tril())", "[* n n] definite, [? n k]",
            .skips = bools),
        ROW(linalg::cholesky_solve(a, b, {.upper = true}), "torch.cholesky_solve(b, a.triu(), upper=True)",
            "[n n] definite, [* n k]", .skips = bools),
        ROW(linalg::det(a * 0.25), "torch.linalg.det(a * 0.25)", "[* n n] regular", .skips = exact),
        ROW(fields<2>(linalg::slogdet(a)), "tuple(torch.linalg.slogdet(a))", "[* n n] regular",
            .skips = bools),

        ROW(fields<3>(linalg::lu(a)), "tuple(torch.linalg.lu(a))", "[* n n] regular", .skips = exact,
            .lengths_must_agree = false),
        ROW(fields<3>(linalg::lu(tall(b, a))), "tuple(torch.linalg.lu(torch.cat([b, a], -2)))",
            "[* N N] regular, [* m N] -0.3..0.3", .skips = exact),
        ROW(fields<3>(linalg::lu(wide(a, b))), "tuple(torch.linalg.lu(torch.cat([a, b], -1)))",
            "[* n n] regular, [* n m]", .skips = exact),
        ROW(unique_qr(linalg::qr(tall(a, b))), "unique_qr(torch.cat([a, b], -2))", "[* n n] regular, [* m n]",
            .skips = bools, .looser = factored),
        ROW(unique_qr(linalg::qr(wide(a, b), {.complete = true})), "unique_qr(torch.cat([a, b], -1))",
            "[* n n] regular, [* n m]", .skips = bools, .looser = factored),
        ROW(unique_svd(linalg::svd(a + b)), "unique_svd(a + b)", "[* n n] definite, [* n n] -0.1..0.1",
            .skips = bools, .looser = gaps),
        ROW(unique_svd(linalg::svd(tall(a, b), {.full_matrices = false})),
            "unique_svd(torch.cat([a, b], -2))", "[* n n] definite, [* m n] -0.3..0.3", .skips = bools,
            .looser = gaps),
        ROW(unique_svd(linalg::svd(wide(a, b), {.full_matrices = false})),
            "unique_svd(torch.cat([a, b], -1))", "[* n n] definite, [* n m] -0.3..0.3", .skips = bools,
            .looser = gaps),
        ROW(linalg::svd(tall(a, b)).s, "torch.linalg.svdvals(torch.cat([a, b], -2))",
            "[* n n] definite, [* m n]", .skips = bools, .looser = gaps),
        ROW(linalg::svdvals(wide(a, b)), "torch.linalg.svdvals(torch.cat([a, b], -1))",
            "[* n n] definite, [* n m]", .skips = bools, .looser = gaps),
        ROW(unique_eigh(linalg::eigh(a)), "unique_eigh(a, 'L')", "[* n n] hermitian", .skips = exact,
            .looser = gaps),
        ROW(unique_eigh(linalg::eigh(a, {.upper = true})), "unique_eigh(a, 'U')", "[* n n] hermitian",
            .skips = exact, .looser = gaps),
        ROW(linalg::eigvalsh(a), "torch.linalg.eigvalsh(a)", "[* n n] hermitian", .skips = exact,
            .looser = gaps),
        ROW(unique_eig(linalg::eig(a + b)), "unique_eig(a + b)", "[* n n] hermitian, [* n n] -0.3..0.3",
            .skips = bools, .looser = gaps),
        // The skew part gives a real matrix complex eigenvalues.
        ROW(unique_eig(linalg::eig(wide(tall(b, a), tall(-a, b)))),
            "unique_eig(torch.cat([torch.cat([b, a], -2), torch.cat([-a, b], -2)], -1))",
            "[* 2 2] definite, [* 2 2] -0.3..0.3", .skips = exact, .looser = gaps),
        ROW(sum(exp(linalg::eigvals(a)), -1), "torch.linalg.eigvals(a).exp().sum(-1)", "[* n n] -0.3..0.3",
            .skips = bools, .looser = gaps),

        ROW(linalg::matrix_rank(halved_rank(a), {.rtol = 1e-2}),
            "torch.linalg.matrix_rank(halved_rank(a), rtol=1e-2)", "[* n n] regular", .skips = bools,
            .order = 0, .lengths_must_agree = false),
        ROW(linalg::pinv(tall(a, b)), "torch.linalg.pinv(torch.cat([a, b], -2))", "[* n n] regular, [* m n]",
            .skips = bools, .looser = factored),
        ROW(linalg::pinv(wide(a, b)), "torch.linalg.pinv(torch.cat([a, b], -1))", "[* n n] regular, [* n m]",
            .skips = bools, .looser = factored),
        ROW(linalg::pinv(halved_rank(a), {.atol = 0.1}), "torch.linalg.pinv(halved_rank(a), atol=0.1)",
            "[* n n] regular", .skips = bools, .looser = factored, .lengths_must_agree = false),
        ROW(least_squares(linalg::lstsq(tall(a, b), c)), "least_squares(torch.cat([a, b], -2), c)",
            "[* N N] regular, [* m N], [? N+m k]", .skips = exact, .looser = factored),
        ROW(least_squares(linalg::lstsq(wide(a, b), c)), "least_squares(torch.cat([a, b], -1), c)",
            "[n n] regular, [n m], [* n k]", .skips = exact, .looser = factored),
        ROW(least_squares(linalg::lstsq(halved_rank(a), b, {.rtol = 1e-2})),
            "least_squares(halved_rank(a), b, 1e-2)", "[* n n] regular, [* n+n k]", .skips = exact,
            .looser = factored, .lengths_must_agree = false),
        ROW(linalg::lstsq(tall(a, b), c).solution, "torch.linalg.lstsq(torch.cat([a, b]), c).solution",
            "[N N] regular, [m N], [N+m]", .skips = bools, .looser = factored),

        ROW(linalg::norm(a), "torch.linalg.norm(a)", "[* m n]"),
        ROW(linalg::norm(a, {.axes = integer(b), .keepdims = true}),
            "torch.linalg.norm(a, dim=int(b), keepdim=True)", "[* m n], axis"),
        ROW(linalg::norm(a, {.ord = 1}), "torch.linalg.norm(a, 1)", "[n]"),
        ROW(linalg::norm(a, {.ord = 2}), "torch.linalg.norm(a, 2)", "[N N] definite", .skips = bools,
            .looser = gaps, .lengths_must_agree = false),
        ROW(linalg::norm(a, {.ord = inf, .axes = {2, 0}, .keepdims = true}),
            "torch.linalg.norm(a, math.inf, (2, 0), True)", "[M k N]"),
        ROW(linalg::vector_norm(a, {.axes = -1}), "torch.linalg.vector_norm(a, dim=-1)", "[* m n]"),
        ROW(linalg::vector_norm(a, {.ord = 3, .axes = {0, 2}}), "torch.linalg.vector_norm(a, 3, (0, 2))",
            "[m k n]"),
        ROW(linalg::vector_norm(a, {.ord = 0.5, .axes = 0}), "torch.linalg.vector_norm(a, 0.5, 0)",
            "[m n] 0.2..3"),
        ROW(linalg::vector_norm(a, {.ord = -2, .keepdims = true}),
            "torch.linalg.vector_norm(a, -2, keepdim=True)", "[M N] 0.2..3"),
        ROW(linalg::vector_norm(a, {.ord = 0, .axes = -1}), "torch.linalg.vector_norm(a, 0, -1)",
            "[* n] ties"),
        ROW(linalg::vector_norm(a, {.ord = inf}), "torch.linalg.vector_norm(a, math.inf)", "[* n]"),
        ROW(linalg::vector_norm(a, {.ord = -inf, .axes = 0}), "torch.linalg.vector_norm(a, -math.inf, 0)",
            "[m n]"),
        ROW(linalg::matrix_norm(a, {.keepdims = true}), "torch.linalg.matrix_norm(a, keepdim=True)",
            "[* m n]"),
        ROW(linalg::matrix_norm(a, {.ord = 1}), "torch.linalg.matrix_norm(a, 1)", "[* m n]"),
        ROW(linalg::matrix_norm(a, {.ord = -1}), "torch.linalg.matrix_norm(a, -1)", "[* M N]"),
        ROW(linalg::matrix_norm(a, {.ord = -inf}), "torch.linalg.matrix_norm(a, -math.inf)", "[* M N]"),
        ROW(linalg::matrix_norm(a, {.ord = -2}), "torch.linalg.matrix_norm(a, -2)", "[* N N] definite",
            .skips = bools, .looser = gaps, .lengths_must_agree = false),
        ROW(linalg::matrix_norm(tall(a, b), {.ord = linalg::nuclear}),
            "torch.linalg.matrix_norm(torch.cat([a, b], -2), 'nuc')", "[* n n] regular, [* m n]",
            .skips = bools, .looser = factored),
        ROW(linalg::cond(a), "torch.linalg.cond(a)", "[* N N] definite", .skips = exact, .looser = gaps,
            .lengths_must_agree = false),
        ROW(linalg::cond(a, -2), "torch.linalg.cond(a, -2)", "[* N N] definite", .skips = exact,
            .looser = gaps, .lengths_must_agree = false),
        ROW(linalg::cond(a, linalg::frobenius),
            "torch.linalg.matrix_norm(a) * torch.linalg.matrix_norm(a.inverse())", "[* N N] regular",
            .skips = exact),
        ROW(linalg::cond(a, 1), "torch.linalg.matrix_norm(a, 1) * torch.linalg.matrix_norm(a.inverse(), 1)",
            "[* N N] definite", .skips = exact),
        ROW(clip_by_norm(a, 2.5, -1),
            "a * (2.5 / torch.linalg.vector_norm(a, dim=-1, keepdim=True).clamp(min=2.5))", "[* m n]"),

        ROW(linalg::matrix_power(a, integer(b)), "torch.linalg.matrix_power(a, int(b))",
            "[* n n] -0.4..0.4, int 0..6", .skips = bools),
        ROW(linalg::matrix_power(a, 3), "torch.linalg.matrix_power(a, 3)", "[* n n]", .skips = bools),
        ROW(linalg::matrix_power(a * 0.25, -3), "torch.linalg.matrix_power(a * 0.25, -3)", "[* n n] regular",
            .skips = exact),
        ROW(linalg::matrix_exp(a), "torch.linalg.matrix_exp(a)", "[* n n] -1..1", .skips = bools),
        ROW(linalg::cross(a, b), "torch.linalg.cross(*torch.broadcast_tensors(a, b))", "[* n 3], [? n 3]",
            .refuses = bools),
        ROW(linalg::cross(a, b, 0), "torch.linalg.cross(a, b, dim=0)", "[3 n], [3 1]", .refuses = bools),
    }};

}  // namespace
