#include "lib/io/content_reader.hpp"

#include <zlib.h>

#include <algorithm>
#include <array>

#include "lib/core/fail.hpp"

namespace reel::detail {
namespace {

constexpr std::size_t buffer_size = std::size_t{1} << 16;
constexpr std::array<unsigned char, 2> gzip_magic{0x1f, 0x8b};

bool starts_gzip(const InputFile& file, std::uint64_t offset) {
  std::array<unsigned char, 2> start{};
  if (file.size() - offset >= start.size()) file.read(offset, start.data(), start.size());
  return start == gzip_magic;
}

}  // namespace

ContentReader::ContentReader(const InputFile& file, std::optional<std::int64_t> max_unpacked_bytes)
    : file_(file), limit_(unpacking_limit(file, max_unpacked_bytes)) {
  if (!starts_gzip(file, 0)) return;
  input_.resize(buffer_size);
  stream_ = std::make_unique<z_stream>();
  constexpr int gzip_only = 16 + MAX_WBITS;
  if (inflateInit2(stream_.get(), gzip_only) != Z_OK) fail<MemoryError>(file.name(), "cannot start zlib");
}

ContentReader::~ContentReader() {
  if (stream_) inflateEnd(stream_.get());
}

std::size_t ContentReader::read(void* bytes, std::size_t count) {
  if (!stream_) {
    count = std::min<std::uint64_t>(count, file_.size() - offset_);
    file_.read(offset_, bytes, count);
    offset_ += count;
    return count;
  }
  std::size_t done = 0;
  while (done < count && (has_input() || !member_ended_)) {
    const auto room =
        static_cast<uInt>(std::min(count - done, std::size_t{1} << 30));  // zlib counts in 32 bits
    stream_->next_out = static_cast<Bytef*>(bytes) + done;
    stream_->avail_out = room;
    inflate_some();
    done += room - stream_->avail_out;
  }
  unpacked_ += done;
  if (unpacked_ > limit_) fail_unpacking_limit(file_.name(), limit_);
  return done;
}

std::uint64_t ContentReader::skip(std::uint64_t count) {
  if (stream_) return ByteSource::skip(count);
  count = std::min(count, file_.size() - offset_);
  offset_ += count;
  return count;
}

void ContentReader::rewind() {
  offset_ = unpacked_ = 0;
  member_ended_ = false;
  if (!stream_) return;
  stream_->avail_in = 0;
  inflateReset(stream_.get());
}

std::uint64_t ContentReader::trusted_size() const {
  // Counting the bytes of a plain file costs nothing.
  return stream_ ? std::min(limit_, plausible_compression * file_.size()) : 0;
}

bool ContentReader::has_input() {
  if (stream_->avail_in == 0) {
    const std::size_t count = std::min<std::uint64_t>(input_.size(), file_.size() - offset_);
    file_.read(offset_, input_.data(), count);
    offset_ += count;
    stream_->next_in = input_.data();
    stream_->avail_in = static_cast<uInt>(count);
  }
  return stream_->avail_in > 0;
}

void ContentReader::inflate_some() {
  // A gzip file may be several members in a row.
  if (member_ended_) {
    const std::uint64_t end = offset_ - stream_->avail_in;
    if (!starts_gzip(file_, end)) {
      fail<DamagedFileError>(file_.name(), "{} stray bytes follow the gzip data", file_.size() - end);
    }
    inflateReset(stream_.get());
  }
  const int status = inflate(stream_.get(), Z_NO_FLUSH);
  member_ended_ = status == Z_STREAM_END;
  if (status == Z_OK || status == Z_STREAM_END) return;
  if (status == Z_MEM_ERROR) fail<MemoryError>(file_.name(), "zlib ran out of memory");
  if (status == Z_BUF_ERROR)
    fail<DamagedFileError>(file_.name(), "it is truncated: the gzip data ends early");
  fail<DamagedFileError>(file_.name(), "the gzip data is damaged: {}",
                         stream_->msg != nullptr ? stream_->msg : "no detail");
}

}  // namespace reel::detail
