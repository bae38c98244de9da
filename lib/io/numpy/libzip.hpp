// libzip, loaded on first use: it brings in OpenSSL, which would add 2 ms to the start of every program.
#pragma once

#include <zip.h>

#include <cstdint>
#include <exception>
#include <memory>
#include <string>

namespace reel::detail {

// clang-format off
#define REEL_LIBZIP_FUNCTIONS(X) \
  X(zip_close) X(zip_discard) X(zip_error_fini) X(zip_error_init) \
  X(zip_error_strerror) X(zip_fclose) X(zip_file_add) X(zip_file_get_error) \
  X(zip_file_set_dostime) X(zip_fopen_index) X(zip_fread) X(zip_get_error) \
  X(zip_get_num_entries) X(zip_open_from_source) X(zip_set_file_compression) X(zip_source_free) \
  X(zip_source_function_create) X(zip_source_seek_compute_offset) X(zip_stat_index) X(zip_stat_init)
// clang-format on

struct Libzip {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares the name
#define REEL_DECLARE(name) decltype(&::name) name = nullptr;
  REEL_LIBZIP_FUNCTIONS(REEL_DECLARE)
#undef REEL_DECLARE
};

/// Throws IoError if the library is not installed.
const Libzip& libzip();

/// What libzip reads from or writes to. No exception may pass through libzip, so one is kept for later.
class ZipSource {
 public:
  /// `commands` is the set that run() answers, as libzip's bit mask; `size` is the number of bytes to read.
  ZipSource(zip_int64_t commands, std::uint64_t size) : commands_(commands), size_(size) {}
  ZipSource(const ZipSource&) = delete;
  ZipSource& operator=(const ZipSource&) = delete;
  virtual ~ZipSource() = default;

  /// A new handle, which this must outlive.
  zip_source_t* handle();
  void rethrow_any_error() const;

 protected:
  /// Fills `bytes` from within the size.
  virtual void read(std::uint64_t offset, char* bytes, std::size_t count) = 0;
  /// Answers the commands for reading.
  virtual zip_int64_t run(zip_source_cmd_t command, void* data, zip_uint64_t length);
  /// Moves `position` as a command to seek says.
  static zip_int64_t seek(std::uint64_t& position, std::uint64_t size, void* data, zip_uint64_t length);

 private:
  zip_int64_t commands_;
  std::uint64_t size_, position_ = 0;
  std::exception_ptr error_;
};

struct DiscardZip {
  void operator()(zip_t* archive) const { libzip().zip_discard(archive); }
};
using ZipHandle = std::unique_ptr<zip_t, DiscardZip>;

/// Errors start with `name`.
ZipHandle open_zip(const std::string& name, ZipSource& source, int flags);

}  // namespace reel::detail
