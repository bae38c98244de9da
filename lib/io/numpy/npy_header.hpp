// The header of a .npy file: a signature, a version, a length, and a Python dictionary as text.
#pragma once

#include <string>

#include "lib/io/stored_array.hpp"

namespace reel::detail {

StoredArray read_npy_header(ByteSource& source);

/// The bytes that come before the elements of `x` in row-major order. Errors start with `subject`.
std::string encode_npy_header(const std::string& subject, const Tensor& x);

}  // namespace reel::detail
