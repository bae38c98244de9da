// Reading files, and replacing them so that a crash leaves either the old one or the whole new one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "reel/error.hpp"

namespace reel::detail {

/// The content is at fault, rather than the system, so another try would not help.
class DamagedFileError : public IoError {
 public:
  using IoError::IoError;
};

/// Owns a file descriptor, or -1.
class Descriptor {
 public:
  explicit Descriptor(int descriptor = -1) : descriptor_(descriptor) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { reset(); }

  int get() const { return descriptor_; }
  void reset(int descriptor = -1);

 private:
  int descriptor_;
};

/// A regular file, which stays readable even if its name is then removed or replaced.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);

  const std::string& name() const { return name_; }
  std::uint64_t size() const { return size_; }
  /// Reads exactly `count` bytes.
  void read(std::uint64_t offset, void* bytes, std::size_t count) const;
  /// Lets go of the file, and so of its space on the disk if it was deleted. Reading then throws.
  void close() { file_.reset(); }

 private:
  std::string name_;
  Descriptor file_;
  std::uint64_t size_ = 0;
};

/// Written under a temporary name beside `path`, which is untouched until commit().
class AtomicFile {
 public:
  explicit AtomicFile(std::filesystem::path path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::uint64_t offset, const void* bytes, std::size_t count);
  /// Waits until all that was written is on the disk, still under the temporary name.
  void sync();
  /// Syncs the file, renames it, and syncs the directory.
  void commit();

  const std::filesystem::path& path() const { return path_; }

  /// Deletes the temporary files whose writers have died, if `is_ours` accepts the name that they were to
  /// have. A writer keeps a lock on its file, so on a file system without locks none is deleted.
  static void remove_abandoned(const std::filesystem::path& directory,
                               const std::function<bool(const std::string& name)>& is_ours);

 private:
  std::filesystem::path path_, temporary_;
  Descriptor file_;
  std::size_t bytes_since_flush_ = 0;
};

/// Waits for, and holds, an advisory lock on a directory, if its file system has locks.
class DirectoryLock {
 public:
  enum class Mode : std::uint8_t { shared, exclusive };

  DirectoryLock(const std::filesystem::path& directory, Mode mode);
  DirectoryLock(const DirectoryLock&) = delete;
  DirectoryLock& operator=(const DirectoryLock&) = delete;
  ~DirectoryLock();

 private:
  Descriptor directory_;
};

std::vector<std::string> list_directory(const std::filesystem::path& directory);

/// Creates the directory and its parents, durably. An empty path is the working directory.
void make_directories(const std::filesystem::path& directory);

/// Throws IoError, rather than answer no, if the system cannot tell.
bool file_exists(const std::filesystem::path& path);

}  // namespace reel::detail
