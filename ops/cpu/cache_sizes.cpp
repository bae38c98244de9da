#include "ops/cpu/cache_sizes.hpp"

#include <unistd.h>

#include <algorithm>

namespace reel::cpu {
namespace {

std::int64_t reported_bytes([[maybe_unused]] int level, std::int64_t otherwise) {
  std::int64_t size = 0;
#ifdef _SC_LEVEL2_CACHE_SIZE
  size = sysconf(level == 2 ? _SC_LEVEL2_CACHE_SIZE : _SC_LEVEL3_CACHE_SIZE);
#endif
  return size > 0 ? size : otherwise;
}

}  // namespace

std::int64_t second_level_cache_bytes() {
  static const std::int64_t bytes = reported_bytes(2, 512 << 10);
  return bytes;
}

std::int64_t last_level_cache_bytes() {
  constexpr std::int64_t least = 32 << 20;
  static const std::int64_t bytes = std::max(least, reported_bytes(3, least));
  return bytes;
}

}  // namespace reel::cpu
