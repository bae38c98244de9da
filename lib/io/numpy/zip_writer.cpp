#include "lib/io/numpy/zip_writer.hpp"

#include <algorithm>
#include <cstring>
#include <deque>
#include <tuple>

#include "lib/core/fail.hpp"
#include "lib/io/file.hpp"
#include "lib/io/numpy/libzip.hpp"

namespace reel::detail {
namespace {

constexpr zip_uint32_t deflate_level = 6;           // NumPy's; libzip's own 9 is much slower
constexpr zip_uint16_t first_of_january_1980 = 33;  // as NumPy has it, so that equal arrays give equal files

class ContentSource final : public ZipSource {
 public:
  explicit ContentSource(const ZipContent& content)
      : ZipSource(ZIP_SOURCE_SUPPORTS_READABLE, content.header.size() + content.data_size),
        content_(content) {}

 private:
  zip_int64_t run(zip_source_cmd_t command, void* data, zip_uint64_t length) override {
    if (command == ZIP_SOURCE_OPEN) tensor_ = content_.data();
    if (command == ZIP_SOURCE_CLOSE) tensor_ = Tensor();
    return ZipSource::run(command, data, length);
  }

  void read(std::uint64_t offset, char* bytes, std::size_t count) override {
    const std::string& header = content_.header;
    const std::size_t done = offset < header.size() ? header.copy(bytes, count, offset) : 0;
    if (done == count) return;
    std::memcpy(bytes + done, static_cast<const char*>(tensor_.bytes()) + (offset + done - header.size()),
                count - done);
  }

  const ZipContent& content_;
  Tensor tensor_;
};

/// An empty archive, whose new content goes to `file`. Committing that is left to the caller.
class ArchiveSink final : public ZipSource {
 public:
  explicit ArchiveSink(AtomicFile& file) : ZipSource(ZIP_SOURCE_SUPPORTS_WRITABLE, 0), file_(file) {}

 private:
  void read(std::uint64_t /*offset*/, char* /*bytes*/, std::size_t /*count*/) override {}

  zip_int64_t run(zip_source_cmd_t command, void* data, zip_uint64_t length) override {
    switch (command) {
      case ZIP_SOURCE_SEEK_WRITE: return seek(written_to_, end_, data, length);
      case ZIP_SOURCE_TELL_WRITE: return static_cast<zip_int64_t>(written_to_);
      case ZIP_SOURCE_WRITE:
        file_.write(written_to_, data, length);
        written_to_ += length;
        end_ = std::max(end_, written_to_);
        return static_cast<zip_int64_t>(length);
      default: return ZipSource::run(command, data, length);
    }
  }

  AtomicFile& file_;
  std::uint64_t written_to_ = 0, end_ = 0;
};

bool add_member(zip_t* archive, const std::string& name, ZipSource& source, bool compress) {
  const Libzip& zip = libzip();
  zip_source_t* handle = source.handle();
  const zip_int64_t index = zip.zip_file_add(archive, name.c_str(), handle, ZIP_FL_ENC_UTF_8);
  if (index < 0) {
    zip.zip_source_free(handle);
    return false;
  }
  return zip.zip_set_file_compression(archive, index, compress ? ZIP_CM_DEFLATE : ZIP_CM_STORE,
                                      compress ? deflate_level : 0) == 0 &&
         zip.zip_file_set_dostime(archive, index, 0, first_of_january_1980, 0) == 0;
}

void write_members(const std::string& name, AtomicFile& file, const std::vector<ZipContent>& members,
                   bool compress) {
  ArchiveSink sink(file);
  std::deque<ContentSource> sources;
  ZipHandle archive = open_zip(name, sink, ZIP_CREATE | ZIP_TRUNCATE);
  const bool added = std::ranges::all_of(members, [&](const ZipContent& member) {
    return add_member(archive.get(), member.name, sources.emplace_back(member), compress);
  });
  const bool closed = added && libzip().zip_close(archive.get()) == 0;
  if (closed) std::ignore = archive.release();  // closing has freed it
  sink.rethrow_any_error();
  for (const ContentSource& source : sources) source.rethrow_any_error();
  if (!closed) {
    fail<IoError>(name, "cannot write: {}",
                  libzip().zip_error_strerror(libzip().zip_get_error(archive.get())));
  }
}

}  // namespace

void write_zip(const std::filesystem::path& path, const std::vector<ZipContent>& members, bool compress) {
  AtomicFile file(path);
  if (members.empty()) {
    // libzip writes nothing for these. An archive without members is its closing record alone.
    const std::string record = std::string("PK\x05\x06").append(18, '\0');
    file.write(0, record.data(), record.size());
  } else {
    write_members(path.native(), file, members, compress);
  }
  file.commit();
}

}  // namespace reel::detail
