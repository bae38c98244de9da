// The header of a safetensors file, with reel's additions: checksums, and complex128 as pairs of float64.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "lib/io/file.hpp"
#include "reel/dtype.hpp"
#include "reel/shape.hpp"

namespace reel::detail {

using Metadata = std::map<std::string, std::string>;

struct StoredTensor {
  DType dtype = float32;
  Shape shape;
  /// Offsets from the end of the header.
  std::uint64_t begin = 0, end = 0;
  /// Empty in a file without checksums.
  std::string checksum;
};

struct SafetensorsHeader {
  std::map<std::string, StoredTensor> tensors;
  Metadata metadata;
  bool has_checksums = false;
  /// These two are set by read_header().
  std::uint64_t data_start = 0;
  std::string checksum = {};
};

/// Of the length, the JSON and its padding, with the checksum's own digits as zeros. As the header holds the
/// tensors' checksums, this one stands for the whole file.
std::string header_checksum(std::string bytes);

/// Whether it starts as reel's files with checksums do, whatever has become of the rest.
bool starts_with_checksum(const InputFile& file);

/// Checks that the tensors cover the rest of the file exactly, and the header's checksum if it has one.
SafetensorsHeader read_header(const InputFile& file);

/// The bytes that come before the tensors. Their number does not depend on the values of the checksums.
std::string encode_header(const std::string& file, const SafetensorsHeader& header);

}  // namespace reel::detail
