#include <utility>

#include "autograd/derivative.hpp"
#include "ops/descriptions.hpp"
#include "ops/products/sparse_descriptions.hpp"
#include "reel/ops/elementwise.hpp"
#include "reel/ops/manipulation.hpp"
#include "reel/ops/matmul.hpp"

namespace reel::detail {
namespace {

Tensor on_pattern(const Op& op, const Tensor& a, const Tensor& b, const Step& s) {
  return run(op, s.attributes(), a, b, s.input(2));
}

// The three sparse products are each other's derivatives.
void define_sparse_derivatives() {
  using namespace keep;
  using op::sampled_matmul, op::sparse_matmul, op::sparse_transposed_matmul;
  define(sparse_matmul, {second | third, REEL_FORMULA(on_pattern(sampled_matmul, g, conj(s.input(1)), s))},
         {first | third, REEL_FORMULA(on_pattern(sparse_transposed_matmul, conj(s.input(0)), g, s))});
  define(sparse_transposed_matmul,
         {second | third, REEL_FORMULA(on_pattern(sampled_matmul, conj(s.input(1)), g, s))},
         {first | third, REEL_FORMULA(on_pattern(sparse_matmul, conj(s.input(0)), g, s))});
  define(sampled_matmul, {second | third, REEL_FORMULA(on_pattern(sparse_matmul, g, conj(s.input(1)), s))},
         {first | third, REEL_FORMULA(on_pattern(sparse_transposed_matmul, g, conj(s.input(0)), s))});
}

}  // namespace

void define_products_derivatives() {
  using namespace keep;
  define(op::matmul, {second, REEL_FORMULA(matmul(g, matrix_transpose(conj(s.input(1)))))},
         {first, REEL_FORMULA(matmul(matrix_transpose(conj(s.input(0))), g))});
  define(op::linear, {second, REEL_FORMULA(matmul(g, conj(s.input(1))))},
         {first, REEL_FORMULA(matmul(matrix_transpose(std::move(g)), conj(s.input(0))))}, {nothing, pass_on});
  define_sparse_derivatives();
}

}  // namespace reel::detail
