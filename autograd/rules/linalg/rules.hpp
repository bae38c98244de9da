// The parts of define_linalg_derivatives().
#pragma once

#include "autograd/derivative.hpp"
#include "ops/linalg/arguments.hpp"
#include "ops/linalg/factors.hpp"
#include "reel/ops/creation.hpp"
#include "reel/ops/elementwise.hpp"
#include "reel/ops/manipulation.hpp"
#include "reel/ops/matmul.hpp"
#include "reel/ops/reduction.hpp"

namespace reel::linalg {

void define_determinant_derivatives();
void define_elimination_derivatives();
void define_orthogonal_derivatives();

}  // namespace reel::linalg
