// Packing a test's input, without linking zlib.
#pragma once

#include <cstdint>
#include <string>

namespace reel::testing {

/// gzip in which a run of equal bytes shrinks to about a 150th: one block with deflate's fixed codes.
inline std::string gzip(const std::string& content) {
  std::string packed("\x1f\x8b\x08\0\0\0\0\0\0\x03", 10);
  int used = 8;
  const auto put = [&](unsigned code, int bits) {
    while (bits-- > 0) {
      if (used == 8) packed += '\0';
      used %= 8;
      packed.back() = static_cast<char>(packed.back() | (code >> bits & 1) << used++);
    }
  };
  constexpr std::size_t longest_match = 258;
  put(0b110, 3);  // the last block, with fixed codes
  for (std::size_t at = 0; at < content.size();) {
    const auto byte = static_cast<unsigned char>(content[at++]);
    put(byte < 144 ? 0x30 + byte : 0x100 + byte, byte < 144 ? 8 : 9);
    const std::string run(longest_match, static_cast<char>(byte));
    for (; content.compare(at, longest_match, run) == 0; at += longest_match) put(0xC5 << 5, 13);  // 1 back
  }
  put(0, 7);

  std::uint32_t crc = ~0U;
  for (const char c : content) {
    crc ^= static_cast<unsigned char>(c);
    for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1) * 0xEDB88320;
  }
  for (const std::uint32_t word : {~crc, static_cast<std::uint32_t>(content.size())}) {
    for (int shift = 0; shift < 32; shift += 8) packed += static_cast<char>(word >> shift);
  }
  return packed;
}

}  // namespace reel::testing
