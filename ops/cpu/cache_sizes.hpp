// The sizes of the processor's caches. They may choose how a kernel runs, but never what it computes.
#pragma once

#include <cstdint>

namespace reel::cpu {

inline constexpr std::int64_t cache_line_bytes = 64;

/// Of one core. Like the next, it is a guess where the system does not tell.
std::int64_t second_level_cache_bytes();

/// Of all cores together, and at least 32 MiB.
std::int64_t last_level_cache_bytes();

}  // namespace reel::cpu
