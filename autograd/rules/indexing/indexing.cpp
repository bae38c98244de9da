#include <utility>

#include "autograd/derivative.hpp"
#include "ops/descriptions.hpp"

namespace reel::detail {

void define_indexing_derivatives() {
  using namespace keep;
  define(op::slice, {nothing, REEL_FORMULA(run(op::unslice, s.attributes(), std::move(g)))});
  define(op::unslice, {nothing, REEL_FORMULA(run(op::slice, s.attributes(), std::move(g)))});
  define(op::take, {second, REEL_FORMULA(run(op::scatter_add, s.attributes(), std::move(g), s.input(1)))});
  define(op::scatter_add, {second, REEL_FORMULA(run(op::take, s.attributes(), std::move(g), s.input(1)))});
}

}  // namespace reel::detail
