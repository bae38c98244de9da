// A file of checksummed records, named as TensorBoard expects.
#pragma once

#include <cstdint>
#include <filesystem>
#include <mutex>
#include <string>

#include "lib/io/file.hpp"
#include "reel/error.hpp"

namespace reel::detail {

/// Tells a failure of an event file from one of the code that was computing its summaries.
class EventFileError : public IoError {
 public:
  using IoError::IoError;
};

/// Any thread may use it.
class EventFile {
 public:
  /// Takes a new name, which sorts after those that this host has taken before.
  EventFile(const std::filesystem::path& directory, std::int64_t unix_seconds);

  /// If it throws, the file still ends in whole records and at most the start of another, which the next
  /// call completes. Cutting that off would break a reader that has seen it.
  void append(const std::string& payload);
  void sync();
  const std::filesystem::path& path() const { return path_; }

 private:
  void write_unwritten();
  [[noreturn]] void fail_to(const char* action) const;

  std::filesystem::path path_;
  Descriptor file_;
  std::mutex mutex_;
  std::string unwritten_;
};

}  // namespace reel::detail
