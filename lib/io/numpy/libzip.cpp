#include "lib/io/numpy/libzip.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "lib/core/fail.hpp"

namespace reel::detail {
namespace {

template <class Function>
void bind(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(::dlsym(library, name));
  if (function == nullptr) fail<IoError>("libzip", ".npz files need version 1.7 or later: it lacks {}", name);
}

Libzip load() {
  void* library = ::dlopen("libzip.so.5", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr)
    library = ::dlopen("libzip.so.4", RTLD_NOW | RTLD_LOCAL);  // Debian 12's name for it
  if (library == nullptr) {
    fail<IoError>("libzip", ".npz files need it, but neither libzip.so.5 nor libzip.so.4 can be loaded");
  }
  Libzip functions;
#define REEL_BIND(name) bind(library, #name, functions.name);
  REEL_LIBZIP_FUNCTIONS(REEL_BIND)
#undef REEL_BIND
  return functions;
}

}  // namespace

const Libzip& libzip() {
  static const Libzip functions = load();
  return functions;
}

zip_source_t* ZipSource::handle() {
  const auto callback = [](void* self, void* data, zip_uint64_t length,
                           zip_source_cmd_t command) -> zip_int64_t {
    auto& source = *static_cast<ZipSource*>(self);
    try {
      return source.run(command, data, length);
    } catch (...) {
      source.error_ = std::current_exception();
      return -1;
    }
  };
  zip_source_t* source = libzip().zip_source_function_create(callback, this, nullptr);
  if (source == nullptr) fail<MemoryError>("libzip", "it ran out of memory");
  return source;
}

void ZipSource::rethrow_any_error() const {
  if (error_) std::rethrow_exception(error_);
}

zip_int64_t ZipSource::run(zip_source_cmd_t command, void* data, zip_uint64_t length) {
  switch (command) {
    case ZIP_SOURCE_SUPPORTS: return commands_;
    case ZIP_SOURCE_OPEN: position_ = 0; return 0;
    case ZIP_SOURCE_SEEK: return seek(position_, size_, data, length);
    case ZIP_SOURCE_TELL: return static_cast<zip_int64_t>(position_);
    case ZIP_SOURCE_READ: {
      const std::size_t count = std::min(length, size_ - position_);
      read(position_, static_cast<char*>(data), count);
      position_ += count;
      return static_cast<zip_int64_t>(count);
    }
    case ZIP_SOURCE_STAT: {
      auto* status = static_cast<zip_stat_t*>(data);
      libzip().zip_stat_init(status);
      status->size = size_;
      status->valid |= ZIP_STAT_SIZE;
      return sizeof(zip_stat_t);
    }
    case ZIP_SOURCE_ERROR: {
      // Without an exception it was a seek out of bounds, which libzip expects of a short file by this code.
      const std::array<int, 2> codes{error_ ? ZIP_ER_INTERNAL : ZIP_ER_INVAL, 0};
      std::memcpy(data, codes.data(), sizeof(codes));
      return sizeof(codes);
    }
    default: return 0;
  }
}

zip_int64_t ZipSource::seek(std::uint64_t& position, std::uint64_t size, void* data, zip_uint64_t length) {
  const zip_int64_t target = libzip().zip_source_seek_compute_offset(position, size, data, length, nullptr);
  if (target < 0) return -1;
  position = static_cast<std::uint64_t>(target);
  return 0;
}

ZipHandle open_zip(const std::string& name, ZipSource& source, int flags) {
  const Libzip& zip = libzip();
  zip_source_t* handle = source.handle();
  zip_error_t error;
  zip.zip_error_init(&error);
  ZipHandle archive(zip.zip_open_from_source(handle, flags, &error));
  const std::string cause = archive ? "" : zip.zip_error_strerror(&error);
  zip.zip_error_fini(&error);
  if (archive) return archive;
  zip.zip_source_free(handle);
  source.rethrow_any_error();
  fail<IoError>(name, "it is truncated, damaged or not a .npz file: {}", cause);
}

}  // namespace reel::detail
