#include "lib/io/stored_array.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>
#include <string>
#include <utility>

#include "lib/core/fail.hpp"
#include "lib/io/byte_count.hpp"
#include "reel/ops/creation.hpp"
#include "reel/ops/manipulation.hpp"

namespace reel::detail {
namespace {

static_assert(std::endian::native == std::endian::little);

/// `found` bytes of data have been read or skipped, and should have been the last.
void require_whole(ByteSource& source, const StoredArray& array, std::uint64_t size, std::uint64_t found) {
  if (found == size && source.skip(1) == 0) return;
  const std::string type =
      array.is_wide_unsigned ? "uint" + std::to_string(8 * array.width) : to_string(array.dtype);
  if (found < size) {
    fail<IoError>(source.name(),
                  "it is truncated or mislabelled: {} {} takes {} bytes, but only {} follow the header", type,
                  array.shape, size, found);
  }
  fail<IoError>(source.name(),
                "it is mislabelled or has stray bytes: {} {} takes {} bytes, but more follow the header",
                type, array.shape, size);
}

template <class Word>
void swap_each(void* bytes, std::size_t size) {
  for (Word& word : std::span(static_cast<Word*>(bytes), size / sizeof(Word))) {
    word = static_cast<Word>(__builtin_bswap64(word) >> (64 - 8 * sizeof(Word)));
  }
}

void from_big_endian(const StoredArray& array, void* bytes, std::size_t size) {
  const std::size_t width = is_complex(array.dtype) ? array.width / 2 : array.width;
  if (width == 2) swap_each<std::uint16_t>(bytes, size);
  if (width == 4) swap_each<std::uint32_t>(bytes, size);
  if (width == 8) swap_each<std::uint64_t>(bytes, size);
}

/// In place, so from the last element to the first.
template <class Narrow, class Wide>
void widen(void* bytes, std::size_t size) {
  for (std::size_t i = size / sizeof(Narrow); i-- > 0;) {
    Narrow narrow = 0;
    std::memcpy(&narrow, static_cast<char*>(bytes) + i * sizeof(Narrow), sizeof(Narrow));
    static_cast<Wide*>(bytes)[i] = narrow;
  }
}

void to_signed(const std::string& name, const StoredArray& array, void* bytes, std::size_t size) {
  if (array.width == 2) return widen<std::uint16_t, std::int32_t>(bytes, size);
  if (array.width == 4) return widen<std::uint32_t, std::int64_t>(bytes, size);
  for (const std::uint64_t value : std::span(static_cast<std::uint64_t*>(bytes), size / array.width)) {
    if (!std::in_range<std::int64_t>(value)) {
      fail<IoError>(name, "reel reads uint64 as int64, which cannot hold its value {}", value);
    }
  }
}

}  // namespace

Tensor read_array(ByteSource& source, StoredArray (*read_header)(ByteSource&)) {
  const StoredArray array = read_header(source);
  if (!byte_count(array.shape, itemsize(array.dtype))) {
    fail<IoError>(source.name(), "the header gives the shape {}, which no file can hold", array.shape);
  }
  const std::uint64_t size = *byte_count(array.shape, array.width);
  if (size > source.trusted_size()) {
    require_whole(source, array, size, source.skip(size));
    source.rewind();
    read_header(source);
  }

  Shape shape = array.shape;
  if (array.column_major) std::reverse(shape.begin(), shape.end());
  Tensor result = from_writer(shape, array.dtype, [&](void* bytes) {
    require_whole(source, array, size, source.read(bytes, size));
    if (array.big_endian) from_big_endian(array, bytes, size);
    if (array.is_wide_unsigned) to_signed(source.name(), array, bytes, size);
  });
  if (array.column_major) return contiguous(transpose(std::move(result)));
  return result;
}

}  // namespace reel::detail
