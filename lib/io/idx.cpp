#include "reel/io/idx.hpp"

#include <array>

#include "lib/core/fail.hpp"
#include "lib/io/content_reader.hpp"
#include "lib/io/stored_array.hpp"

namespace reel {

using namespace detail;

namespace {

std::array<std::uint8_t, 4> read_word(ByteSource& content) {
  std::array<std::uint8_t, 4> word{};
  if (content.read(word.data(), word.size()) != word.size()) {
    fail<IoError>(content.name(), "it is truncated: it ends within the IDX header");
  }
  return word;
}

DType element_type(const std::string& name, std::uint8_t code) {
  switch (code) {
    case 0x08: return uint8;
    case 0x09: return int8;
    case 0x0B: return int16;
    case 0x0C: return int32;
    case 0x0D: return float32;
    case 0x0E: return float64;
    default: fail<IoError>(name, "it is not an IDX file: {:#04x} is no element type", code);
  }
}

StoredArray read_idx_header(ByteSource& content) {
  const std::string& name = content.name();
  const auto [first, second, type, ndim] = read_word(content);
  if (first != 0 || second != 0) {
    fail<IoError>(name, "it is not an IDX file: it starts with the bytes {:02x} {:02x}, not 00 00", first,
                  second);
  }
  const DType dtype = element_type(name, type);
  StoredArray header{.dtype = dtype, .width = itemsize(dtype), .big_endian = true};
  if (ndim > max_ndim)
    fail<IoError>(name, "the header gives {} axes, but a tensor has at most {}", ndim, max_ndim);
  for (int axis = 0; axis < ndim; ++axis) {
    std::int64_t length = 0;
    for (const std::uint8_t byte : read_word(content)) length = length * 256 + byte;
    header.shape.push_back(length);
  }
  return header;
}

}  // namespace

Tensor load_idx(const std::filesystem::path& path, LoadOptions options) {
  const InputFile file(path);
  ContentReader content(file, options.max_unpacked_bytes);
  return read_array(content, read_idx_header);
}

}  // namespace reel
