#pragma once

namespace reel::detail {

/// Part of define_statistics_derivatives().
void define_sequence_derivatives();

}  // namespace reel::detail
