// The IDX format, in which MNIST and its relatives come.
#pragma once

#include <filesystem>

#include "reel/api.hpp"
#include "reel/io/load_options.hpp"
#include "reel/tensor.hpp"

namespace reel {

/// Reads a plain or gzipped IDX file as uint8, int8, int16, int32, float32 or float64, as it says. Throws
/// IoError unless the file holds exactly what its header describes.
REEL_API Tensor load_idx(const std::filesystem::path& path, LoadOptions options = {});

}  // namespace reel
