// QR, singular values and eigenvalues.
#include <array>
#include <utility>

#include "lib/core/observer.hpp"
#include "ops/linalg/arguments.hpp"
#include "ops/linalg/factors.hpp"
#include "reel/linalg.hpp"

namespace reel::linalg {

using namespace detail;

constinit const Op op::svd_values = giving_op("linalg::svd", 1);
constinit const Op op::svd_vectors = giving_op("linalg::svd", 2);
constinit const Op op::eigh_values = giving_op("linalg::eigh", 1);
constinit const Op op::eigh_vectors = giving_op("linalg::eigh", 2);
constinit const Op op::eig_values = giving_op("linalg::eig", 1);
constinit const Op op::eig_vectors = giving_op("linalg::eig", 2);

namespace {

struct Eigenproblem {
  const Op &kernel, &values, &vectors;

  EigResult solve(const Tensor& a) const {
    std::array<Tensor, 2> found;
    {
      const Pause constant;
      run_into(found, kernel, {}, a);
    }
    return {run(values, {}, a, found[0], found[1]), run(vectors, {}, a, found[0], found[1])};
  }

  Tensor solve_for_values(const Tensor& a) const {
    return is_followed(a) ? solve(a).eigenvalues : run(kernel, {}, a);
  }
};

constexpr Eigenproblem hermitian{op::eigh, op::eigh_values, op::eigh_vectors};
constexpr Eigenproblem general{op::eig, op::eig_values, op::eig_vectors};

Tensor in_lower_triangle(Tensor a, TriangleOptions options) {
  return options.upper ? adjoint(std::move(a)) : std::move(a);
}

}  // namespace

SvdFactors SvdFactors::of(const Tensor& a, bool full) {
  const Pause constant;
  std::array<Tensor, 3> found;
  run_into(found, op::svd, Attributes::of(full), a);
  return {a, std::move(found[0]), std::move(found[1]), std::move(found[2])};
}

Tensor SvdFactors::values() const { return run(op::svd_values, {}, matrix, s, u, vh); }

std::array<Tensor, 2> SvdFactors::vectors() const {
  std::array<Tensor, 2> both;
  run_into(both, op::svd_vectors, {}, matrix, s, u, vh);
  return both;
}

Tensor singular_values(const Tensor& a) {
  return is_followed(a) ? SvdFactors::of(a).values() : run(op::svd, Attributes::of(false), a);
}

QrResult qr(const Tensor& a, QrOptions options) {
  const Precision precision(op::qr.name, {&a});
  require_matrices(op::qr.name, a);
  std::array<Tensor, 2> results;
  run_into(results, op::qr, Attributes::of(options.complete), precision.working(a));
  return {precision.result(std::move(results[0])), precision.result(std::move(results[1]))};
}

SvdResult svd(const Tensor& a, SvdOptions options) {
  const Precision precision(op::svd.name, {&a});
  require_matrices(op::svd.name, a);
  const SvdFactors factors = SvdFactors::of(precision.working(a), options.full_matrices);
  const auto [u, vh] = factors.vectors();
  return {precision.result(u), precision.result(factors.values()), precision.result(vh)};
}

Tensor svdvals(const Tensor& a) {
  constexpr const char* name = "linalg::svdvals";
  const Precision precision(name, {&a});
  require_matrices(name, a);
  return precision.result(singular_values(precision.working(a)));
}

EigResult eigh(const Tensor& a, TriangleOptions options) {
  const Precision precision(op::eigh.name, {&a});
  require_square(op::eigh.name, a);
  const EigResult found = hermitian.solve(in_lower_triangle(precision.working(a), options));
  return {precision.result(found.eigenvalues), precision.result(found.eigenvectors)};
}

Tensor eigvalsh(const Tensor& a, TriangleOptions options) {
  constexpr const char* name = "linalg::eigvalsh";
  const Precision precision(name, {&a});
  require_square(name, a);
  return precision.result(hermitian.solve_for_values(in_lower_triangle(precision.working(a), options)));
}

EigResult eig(const Tensor& a) {
  require_square(op::eig.name, a);
  return general.solve(Precision(op::eig.name, {&a}).working(a));
}

Tensor eigvals(const Tensor& a) {
  constexpr const char* name = "linalg::eigvals";
  require_square(name, a);
  return general.solve_for_values(Precision(name, {&a}).working(a));
}

}  // namespace reel::linalg
