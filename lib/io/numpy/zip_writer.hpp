// Writing tensors as the members of a zip archive.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "reel/tensor.hpp"

namespace reel::detail {

/// A member: the header, and then a tensor's bytes.
struct ZipContent {
  std::string name;
  std::string header;
  std::uint64_t data_size = 0;
  /// Gives a contiguous CPU tensor, which is held only while this member is written.
  std::function<Tensor()> data;
};

/// Replaces `path` atomically and durably, with ZIP64 where sizes or counts need it.
void write_zip(const std::filesystem::path& path, const std::vector<ZipContent>& members, bool compress);

}  // namespace reel::detail
