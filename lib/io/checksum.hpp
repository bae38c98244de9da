// The checksum of reel's own files.
#pragma once

#include <fmt/format.h>
#include <xxhash.h>

#include <cstddef>
#include <cstdint>
#include <string>

#ifdef __x86_64__
// Some builds of xxHash add this one, which uses the widest vectors that the processor has.
extern "C" [[gnu::weak, gnu::visibility("default")]] XXH64_hash_t XXH3_64bits_dispatch(const void*,
                                                                                       std::size_t);
#endif

namespace reel::detail {

inline constexpr std::size_t checksum_digits = 16;

/// XXH3, 64 bits.
inline std::uint64_t hash_bytes(const void* bytes, std::size_t count) {
  using Hash = XXH64_hash_t (*)(const void*, std::size_t);
  static const Hash hash = []() -> Hash {
#ifdef __x86_64__
    if (XXH3_64bits_dispatch != nullptr) {
      const std::string long_input(1024, ' ');
      XXH3_64bits_dispatch(long_input.data(), long_input.size());  // its first call is not thread-safe
      return &XXH3_64bits_dispatch;
    }
#endif
    return &XXH3_64bits;
  }();
  return hash(bytes, count);
}

/// The hash in hexadecimal.
inline std::string checksum_of(const void* bytes, std::size_t count) {
  return fmt::format("{:016x}", hash_bytes(bytes, count));
}

}  // namespace reel::detail
