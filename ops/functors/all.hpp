// Every functor of the catalog.
#pragma once

// IWYU pragma: begin_exports
#include "ops/functors/activation.hpp"
#include "ops/functors/binary.hpp"
#include "ops/functors/catalog.hpp"
#include "ops/functors/complex.hpp"
#include "ops/functors/elementary.hpp"
#include "ops/functors/gamma.hpp"
#include "ops/functors/gradient.hpp"
#include "ops/functors/logic.hpp"
#include "ops/functors/rounding.hpp"
#include "ops/functors/special.hpp"
#include "ops/functors/unary.hpp"
// IWYU pragma: end_exports
