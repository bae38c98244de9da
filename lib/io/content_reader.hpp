// Reading a file that may be compressed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lib/io/byte_source.hpp"
#include "lib/io/file.hpp"

struct z_stream_s;

namespace reel::detail {

/// Gives a file's bytes in order, unpacked if it starts as gzip does, whatever its name. Unlike zlib's
/// gzread, it does not ignore what follows the compressed data.
class ContentReader final : public ByteSource {
 public:
  ContentReader(const InputFile& file, std::optional<std::int64_t> max_unpacked_bytes);
  ~ContentReader() override;

  const std::string& name() const override { return file_.name(); }
  std::size_t read(void* bytes, std::size_t count) override;
  std::uint64_t skip(std::uint64_t count) override;
  void rewind() override;
  std::uint64_t trusted_size() const override;

 private:
  bool has_input();
  void inflate_some();

  const InputFile& file_;
  std::uint64_t limit_;
  std::uint64_t offset_ = 0, unpacked_ = 0;
  std::unique_ptr<z_stream_s> stream_;
  std::vector<unsigned char> input_;
  bool member_ended_ = false;
};

}  // namespace reel::detail
