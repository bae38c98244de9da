// The list of elementwise functors, from which the ops and every device's kernels are made.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ops/functors/binary.hpp"
#include "ops/functors/complex.hpp"
#include "ops/functors/gradient.hpp"
#include "ops/functors/unary.hpp"

/// Calls `X(op_name, Functor)` for each.
#define REEL_MAPS(X) REEL_UNARY_MAPS(X) REEL_BINARY_MAPS(X) REEL_COMPLEX_MAPS(X) REEL_GRADIENT_MAPS(X)

namespace reel::detail {

#define REEL_ENUMERATOR(name, Functor) name,
/// `where` has no functor: it only moves elements, and its first operand is bool whatever the others are.
enum class MapKind : std::uint8_t { REEL_MAPS(REEL_ENUMERATOR) where };
#undef REEL_ENUMERATOR

inline constexpr std::size_t map_count = static_cast<std::size_t>(MapKind::where) + 1;

}  // namespace reel::detail
