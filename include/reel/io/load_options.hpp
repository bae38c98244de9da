// What the readers of compressed files share.
#pragma once

#include <cstdint>
#include <optional>

namespace reel {

struct LoadOptions {
  /// The most that a compressed file may unpack to: 1 GiB or 100 times its size, whichever is more.
  std::optional<std::int64_t> max_unpacked_bytes = {};
};

}  // namespace reel
