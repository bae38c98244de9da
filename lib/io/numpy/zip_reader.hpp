// Reading the members of a zip archive.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "lib/io/byte_source.hpp"
#include "lib/io/numpy/libzip.hpp"

namespace reel::detail {

struct ZipEntry {
  std::string name;
  std::uint64_t index = 0;
  /// As the archive claims them. The packed sizes together fit in the file.
  std::uint64_t size = 0, packed_size = 0;
};

class ZipReader {
 public:
  explicit ZipReader(const InputFile& file);

  const std::string& name() const { return file_.name(); }
  const std::vector<ZipEntry>& entries() const { return entries_; }
  /// The member's bytes, which are checked against its size and CRC. This must outlive them.
  std::unique_ptr<ByteSource> open(const ZipEntry& entry);

 private:
  const InputFile& file_;
  std::unique_ptr<ZipSource> source_;
  ZipHandle archive_;
  std::vector<ZipEntry> entries_;
};

}  // namespace reel::detail
