#include "lib/io/numpy/zip_reader.hpp"

#include <algorithm>
#include <utility>

#include "lib/core/fail.hpp"
#include "lib/io/excerpt.hpp"

namespace reel::detail {
namespace {

class FileSource final : public ZipSource {
 public:
  explicit FileSource(const InputFile& file)
      : ZipSource(ZIP_SOURCE_SUPPORTS_SEEKABLE, file.size()), file_(file) {}

 private:
  void read(std::uint64_t offset, char* bytes, std::size_t count) override {
    file_.read(offset, bytes, count);
  }

  const InputFile& file_;
};

struct CloseMember {
  void operator()(zip_file_t* member) const { libzip().zip_fclose(member); }
};

class Member final : public ByteSource {
 public:
  Member(const std::string& file, zip_t* archive, const ZipSource& source, ZipEntry entry)
      : name_(file + ", member " + excerpt(entry.name)),
        archive_(archive),
        source_(source),
        entry_(std::move(entry)) {
    rewind();
  }

  const std::string& name() const override { return name_; }
  std::uint64_t trusted_size() const override {
    return std::min(entry_.size, plausible_compression * entry_.packed_size);
  }

  void rewind() override {
    position_ = 0;
    member_.reset(libzip().zip_fopen_index(archive_, entry_.index, 0));
    if (!member_) fail_with(libzip().zip_get_error(archive_));
  }

  std::size_t read(void* bytes, std::size_t count) override {
    std::size_t done = 0;
    while (done < count) {
      const std::size_t wanted = std::min(count - done, std::size_t{1} << 20);  // cached still, for the CRC
      const zip_int64_t got = libzip().zip_fread(member_.get(), static_cast<char*>(bytes) + done, wanted);
      if (got < 0) fail_with(libzip().zip_file_get_error(member_.get()));
      position_ += got;
      if (position_ > entry_.size || (got == 0 && position_ < entry_.size)) {
        fail<IoError>(name_, "it is damaged: it does not have the {} bytes that the archive claims",
                      entry_.size);
      }
      if (got == 0) break;
      done += got;
    }
    return done;
  }

 private:
  [[noreturn]] void fail_with(zip_error_t* error) const {
    source_.rethrow_any_error();
    fail<IoError>(name_, "it is damaged or cannot be unpacked: {}", libzip().zip_error_strerror(error));
  }

  std::string name_;
  zip_t* archive_;
  const ZipSource& source_;
  ZipEntry entry_;
  std::unique_ptr<zip_file_t, CloseMember> member_;
  std::uint64_t position_ = 0;
};

}  // namespace

ZipReader::ZipReader(const InputFile& file) : file_(file), source_(std::make_unique<FileSource>(file)) {
  // libzip would take it for an archive without members.
  if (file.size() == 0) fail<IoError>(name(), "it is truncated: the file is empty");
  archive_ = open_zip(name(), *source_, ZIP_RDONLY);

  const zip_int64_t count = libzip().zip_get_num_entries(archive_.get(), 0);
  std::uint64_t room = file.size();
  for (zip_int64_t index = 0; index < count; ++index) {
    zip_stat_t status{};
    if (libzip().zip_stat_index(archive_.get(), index, 0, &status) != 0 || status.name == nullptr) {
      fail<IoError>(name(), "it is damaged: member {} cannot be listed", index);
    }
    // Without this, a small file could name the same bytes until memory ran out.
    if (status.comp_size > room) {
      fail<IoError>(name(), "it is damaged: its members claim more than the file's {} bytes", file.size());
    }
    room -= status.comp_size;
    entries_.push_back({status.name, static_cast<std::uint64_t>(index), status.size, status.comp_size});
  }
}

std::unique_ptr<ByteSource> ZipReader::open(const ZipEntry& entry) {
  return std::make_unique<Member>(name(), archive_.get(), *source_, entry);
}

}  // namespace reel::detail
