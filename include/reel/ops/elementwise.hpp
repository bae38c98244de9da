// Functions of each element, with NumPy's broadcasting. Arguments come by value so that a temporary's
// buffer can hold the result. A function that needs floating point converts integers to default_dtype().
#pragma once

// IWYU pragma: begin_exports
#include "reel/ops/activation.hpp"
#include "reel/ops/arithmetic.hpp"
#include "reel/ops/complex.hpp"
#include "reel/ops/elementary.hpp"
#include "reel/ops/logic.hpp"
#include "reel/ops/special.hpp"
// IWYU pragma: end_exports
