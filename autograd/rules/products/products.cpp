#include <utility>

#include "autograd/derivative.hpp"
#include "ops/descriptions.hpp"
#include "reel/ops/elementwise.hpp"
#include "reel/ops/manipulation.hpp"
#include "reel/ops/matmul.hpp"

namespace reel::detail {

void define_products_derivatives() {
  using namespace keep;
  define(op::matmul, {second, REEL_FORMULA(matmul(g, matrix_transpose(conj(s.input(1)))))},
         {first, REEL_FORMULA(matmul(matrix_transpose(conj(s.input(0))), g))});
  define(op::linear, {second, REEL_FORMULA(matmul(g, conj(s.input(1))))},
         {first, REEL_FORMULA(matmul(matrix_transpose(std::move(g)), conj(s.input(0))))}, {nothing, pass_on});
}

}  // namespace reel::detail
