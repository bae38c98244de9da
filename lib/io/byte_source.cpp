#include "lib/io/byte_source.hpp"

#include <algorithm>
#include <vector>

#include "lib/core/fail.hpp"

namespace reel::detail {

std::uint64_t unpacking_limit(const InputFile& file, std::optional<std::int64_t> max_unpacked_bytes) {
  if (!max_unpacked_bytes) return std::max(std::uint64_t{1} << 30, 100 * file.size());
  if (*max_unpacked_bytes < 0) {
    fail<ValueError>(file.name(), "max_unpacked_bytes cannot be negative, but is {}", *max_unpacked_bytes);
  }
  return static_cast<std::uint64_t>(*max_unpacked_bytes);
}

void fail_unpacking_limit(const std::string& name, std::uint64_t limit) {
  fail<IoError>(name,
                "it unpacks to more than the limit of {} bytes; if you trust it, raise .max_unpacked_bytes",
                limit);
}

std::uint64_t ByteSource::skip(std::uint64_t count) {
  std::vector<char> dropped(std::min(count, std::uint64_t{1} << 16));
  std::uint64_t done = 0;
  while (done < count) {
    const std::size_t got = read(dropped.data(), std::min<std::uint64_t>(count - done, dropped.size()));
    if (got == 0) break;
    done += got;
  }
  return done;
}

}  // namespace reel::detail
