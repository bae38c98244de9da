// LIBSVM's text format: on each line a label, and then index:value for the features that are not zero.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "reel/api.hpp"
#include "reel/shape.hpp"
#include "reel/sparse.hpp"
#include "reel/tensor.hpp"

namespace reel {

struct LibsvmData {
  /// float64 [examples, width].
  SparseMatrix features = {};
  /// float64 [examples], as they are written: -1 stays -1.
  Tensor labels = {};
  /// int64 [examples]; undefined if the file has no qid.
  Tensor query_ids = {};
};

struct LibsvmOptions {
  /// Whether the first column has the index 0, rather than 1.
  bool zero_based = false;
  /// As in LoadOptions.
  std::optional<std::int64_t> max_unpacked_bytes = {};
};

/// Reads a plain or gzipped file. The format does not record the number of columns, and one file need not
/// use the last, so `width` gives it. Throws IoError, naming the line and the cause.
REEL_API LibsvmData load_libsvm(const std::filesystem::path& path, Dim width, LibsvmOptions options = {});

/// Reads files that belong together, such as a training and a test set, with the least width that fits all.
REEL_API std::vector<LibsvmData> load_libsvm_files(const std::vector<std::filesystem::path>& paths,
                                                   LibsvmOptions options = {});

}  // namespace reel
