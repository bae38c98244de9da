// NumPy's formats: .npy for one array, and .npz for several.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "reel/api.hpp"
#include "reel/io/load_options.hpp"
#include "reel/tensor.hpp"

namespace reel {

/// Reads a plain or gzipped file as a contiguous tensor. uint16 becomes int32; uint32 and uint64 become
/// int64. Throws IoError for a value that does not fit, and for any other dtype that reel lacks.
REEL_API Tensor load_npy(const std::filesystem::path& path, LoadOptions options = {});

/// Replaces `path` atomically and durably, and adds no extension. NumPy has no bfloat16: that throws.
REEL_API void save_npy(const std::filesystem::path& path, const Tensor& x);

struct LoadNpzOptions {
  /// The arrays to read; all of them if it is empty.
  std::vector<std::string> names = {};
  /// As in LoadOptions, for the arrays together.
  std::optional<std::int64_t> max_unpacked_bytes = {};
};
/// Reads each array as load_npy() does, and checks its CRC.
REEL_API std::map<std::string, Tensor> load_npz(const std::filesystem::path& path,
                                                const LoadNpzOptions& options = {});

struct SaveNpzOptions {
  bool compress = false;
};
/// Writes as save_npy() does.
REEL_API void save_npz(const std::filesystem::path& path, const std::map<std::string, Tensor>& tensors,
                       SaveNpzOptions options = {});

}  // namespace reel
