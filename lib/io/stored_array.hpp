// The formats that are one header and then one array's elements: IDX and .npy.
#pragma once

#include <cstddef>

#include "lib/io/byte_source.hpp"
#include "reel/tensor.hpp"

namespace reel::detail {

struct StoredArray {
  DType dtype = uint8;
  /// The bytes of an element in the file.
  std::size_t width = 1;
  /// The file holds unsigned integers of a width that reel lacks, and `dtype` is the signed one for them.
  bool is_wide_unsigned = false;
  bool big_endian = false;
  bool column_major = false;
  Shape shape = {};
};

/// Throws IoError unless the source holds exactly what its header describes, and until that is known takes
/// memory only for the source's trusted size.
Tensor read_array(ByteSource& source, StoredArray (*read_header)(ByteSource&));

}  // namespace reel::detail
