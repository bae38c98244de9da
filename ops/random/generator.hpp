// The one way in which a draw takes its bits from a generator.
#pragma once

#include <cstdint>

#include "lib/core/function_ref.hpp"
#include "reel/random.hpp"

namespace reel::detail {

/// Calls `draw` with the state from which it may use `blocks` blocks to make `size` elements. The generator
/// moves past them, unless `draw` throws or a replay dictates the state.
void draw_from(random::Generator& generator, const char* op, std::int64_t size, std::int64_t blocks,
               FunctionRef<void(random::State)> draw);

/// The start of an independent generator, made from the block at `state`.
random::State child_state(const random::State& state);

}  // namespace reel::detail
