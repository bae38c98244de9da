#include "lib/io/file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "lib/core/fail.hpp"

namespace reel::detail {

namespace fs = std::filesystem;

namespace {

constexpr std::string_view temporary_mark = ".reel-tmp-";

[[noreturn]] void fail_system(const fs::path& path, const char* action, int error = errno) {
  fail<IoError>(path.native(), "cannot {}: {}", action, std::generic_category().message(error));
}

int open_directory(const fs::path& directory) {
  return ::open(directory.empty() ? "." : directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

void sync_directory_of(const fs::path& path) {
  const Descriptor directory(open_directory(path.parent_path()));
  if (directory.get() >= 0 && ::fsync(directory.get()) == 0) return;
  // Some file systems cannot sync a directory, and one that may only be written to cannot be opened.
  if (errno != EINVAL && errno != EACCES) fail_system(path, "sync its directory");
}

/// False on a file system without locks, or if LOCK_NB finds the lock taken.
bool lock(const Descriptor& file, int operation) {
  while (::flock(file.get(), operation) != 0) {
    if (errno != EINTR) return false;
  }
  return true;
}

bool was_unlinked(const Descriptor& file) {
  struct stat status{};
  return ::fstat(file.get(), &status) == 0 && status.st_nlink == 0;
}

std::vector<std::string> names_in(const fs::path& directory, std::error_code& error) {
  std::vector<std::string> names;
  for (fs::directory_iterator entry(directory.empty() ? "." : directory, error);
       !error && entry != fs::directory_iterator(); entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  return names;
}

}  // namespace

void Descriptor::reset(int descriptor) {
  if (descriptor_ >= 0) ::close(descriptor_);
  descriptor_ = descriptor;
}

InputFile::InputFile(const fs::path& path)
    // Without O_NONBLOCK, opening a named pipe would wait for a writer.
    : name_(path.native()), file_(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  struct stat status{};
  if (file_.get() < 0 || ::fstat(file_.get(), &status) != 0) fail_system(path, "open");
  if (S_ISDIR(status.st_mode)) fail<IoError>(name_, "it is a directory, not a file");
  if (!S_ISREG(status.st_mode)) fail<IoError>(name_, "it is not a regular file");
  size_ = static_cast<std::uint64_t>(status.st_size);
}

void InputFile::read(std::uint64_t offset, void* bytes, std::size_t count) const {
  for (std::size_t done = 0; done < count;) {
    const ssize_t got = ::pread(file_.get(), static_cast<char*>(bytes) + done, count - done,
                                static_cast<off_t>(offset + done));
    if (got == 0) fail<DamagedFileError>(name_, "it is truncated: it ends at byte {}", offset + done);
    if (got > 0) {
      done += static_cast<std::size_t>(got);
    } else if (errno != EINTR) {
      fail_system(name_, "read");
    }
  }
}

AtomicFile::AtomicFile(fs::path path) : path_(std::move(path)) {
  if (!path_.has_filename()) fail<IoError>(path_.native(), "cannot write: the path names no file");
  struct stat old{};
  const bool replaces = ::stat(path_.c_str(), &old) == 0;
  if (replaces && !S_ISREG(old.st_mode)) {
    fail<IoError>(path_.native(), "cannot write: it exists, and is not a regular file");
  }
  // A rename would succeed, but whoever took the permission away meant to keep the file.
  if (replaces && (old.st_mode & 0222) == 0) fail<IoError>(path_.native(), "cannot write: it is read-only");

  static std::atomic<unsigned> counter{0};
  constexpr std::size_t longest_stem = 200;  // leaves room for the suffix within NAME_MAX
  const std::string stem = path_.filename().native().substr(0, longest_stem);
  // A private file stays private.
  const mode_t mode = replaces ? old.st_mode & 0777 : 0666;
  while (file_.get() < 0) {
    temporary_ = path_.parent_path() / fmt::format(".{}{}{}-{}", stem, temporary_mark, ::getpid(), counter++);
    file_.reset(::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
    if (file_.get() < 0 && errno != EEXIST) fail_system(path_, "create");
    // Until it is locked, remove_abandoned() may take the file for a dead writer's.
    if (file_.get() >= 0 && lock(file_, LOCK_EX) && was_unlinked(file_)) file_.reset();
  }
  if (replaces) ::fchmod(file_.get(), mode);  // and a shared one shared, whatever the umask
}

AtomicFile::~AtomicFile() {
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

void AtomicFile::write(std::uint64_t offset, const void* bytes, std::size_t count) {
  for (std::size_t done = 0; done < count;) {
    const ssize_t put = ::pwrite(file_.get(), static_cast<const char*>(bytes) + done, count - done,
                                 static_cast<off_t>(offset + done));
    if (put >= 0) {
      done += static_cast<std::size_t>(put);
    } else if (errno != EINTR) {
      fail_system(path_, "write");
    }
  }
  // Puts the disk to work while the rest is written. This neither waits nor hides an error from fsync().
  constexpr std::size_t flush_interval = std::size_t{8} << 20;
  bytes_since_flush_ += count;
  if (bytes_since_flush_ >= flush_interval) {
    ::sync_file_range(file_.get(), 0, 0, SYNC_FILE_RANGE_WRITE);
    bytes_since_flush_ = 0;
  }
}

void AtomicFile::sync() {
  if (::fsync(file_.get()) != 0) fail_system(path_, "write");
}

void AtomicFile::commit() {
  sync();
  if (std::rename(temporary_.c_str(), path_.c_str()) != 0) fail_system(path_, "move the new file into place");
  temporary_.clear();
  file_.reset();
  sync_directory_of(path_);
}

void AtomicFile::remove_abandoned(const fs::path& directory,
                                  const std::function<bool(const std::string&)>& is_ours) {
  std::error_code ignored;  // litter is no reason to fail, and the next save tries again
  for (const std::string& name : names_in(directory, ignored)) {
    const std::size_t mark = name.rfind(temporary_mark);
    if (!name.starts_with('.') || mark == std::string::npos || mark == 0 ||
        !is_ours(name.substr(1, mark - 1)))
      continue;
    const fs::path path = directory / name;
    const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW));
    if (file.get() >= 0 && lock(file, LOCK_SH | LOCK_NB)) ::unlink(path.c_str());
  }
}

DirectoryLock::DirectoryLock(const fs::path& directory, Mode mode) : directory_(open_directory(directory)) {
  if (directory_.get() < 0) fail_system(directory, "open the directory");
  lock(directory_, mode == Mode::shared ? LOCK_SH : LOCK_EX);
}

// Closing is not enough: a child that was forked meanwhile would keep the lock.
DirectoryLock::~DirectoryLock() { lock(directory_, LOCK_UN); }

std::vector<std::string> list_directory(const fs::path& directory) {
  std::error_code error;
  std::vector<std::string> names = names_in(directory, error);
  if (error) fail_system(directory, "list the directory", error.value());
  return names;
}

void make_directories(const fs::path& directory) {
  std::vector<fs::path> created;
  for (fs::path level = directory; level.has_relative_path() && !file_exists(level);
       level = level.parent_path()) {
    created.push_back(level);
  }
  if (directory.empty()) return;
  std::error_code error;
  fs::create_directories(directory, error);
  if (error) fail_system(directory, "create the directory", error.value());
  for (const fs::path& level : created) sync_directory_of(level);
}

bool file_exists(const fs::path& path) {
  struct stat status{};
  if (::lstat(path.c_str(), &status) == 0) return true;
  if (errno != ENOENT) fail_system(path, "look it up");
  return false;
}

}  // namespace reel::detail
