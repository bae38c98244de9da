// Bytes that are read in order, and may be unpacked on the way.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "lib/io/file.hpp"

namespace reel::detail {

/// Packed data that claims to unpack to more than this many times its size is measured before it is believed.
inline constexpr std::uint64_t plausible_compression = 16;

/// The most that `file` may unpack to, given the option max_unpacked_bytes.
std::uint64_t unpacking_limit(const InputFile& file, std::optional<std::int64_t> max_unpacked_bytes);
[[noreturn]] void fail_unpacking_limit(const std::string& name, std::uint64_t limit);

class ByteSource {
 public:
  ByteSource() = default;
  ByteSource(const ByteSource&) = delete;
  ByteSource& operator=(const ByteSource&) = delete;
  virtual ~ByteSource() = default;

  /// For messages.
  virtual const std::string& name() const = 0;
  /// Returns how many bytes it read: fewer than `count` only at the end, once any checksum has matched.
  virtual std::size_t read(void* bytes, std::size_t count) = 0;
  /// The same, dropping the bytes.
  virtual std::uint64_t skip(std::uint64_t count);
  virtual void rewind() = 0;
  /// The memory that may be taken on a header's word. For more, count the bytes with skip() first.
  virtual std::uint64_t trusted_size() const = 0;
};

}  // namespace reel::detail
