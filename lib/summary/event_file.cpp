#include "lib/summary/event_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <string_view>
#include <system_error>
#include <utility>

#include "lib/core/fail.hpp"
#include "lib/summary/message.hpp"

namespace reel::detail {
namespace {

constexpr auto crc32c_of_byte = [] {
  constexpr std::uint32_t reversed_polynomial = 0x82f63b78;
  std::array<std::uint32_t, 256> table{};
  for (std::uint32_t byte = 0; byte < table.size(); ++byte) {
    std::uint32_t rest = byte;
    for (int bit = 0; bit < 8; ++bit) rest = rest >> 1 ^ (rest & 1) * reversed_polynomial;
    table[byte] = rest;
  }
  return table;
}();

std::string masked_checksum(std::string_view bytes) {
  std::uint32_t crc = ~0U;
  for (const char byte : bytes)
    crc = crc >> 8 ^ crc32c_of_byte[(crc ^ static_cast<unsigned char>(byte)) & 0xff];
  return little_endian<std::uint32_t>(std::rotr(~crc, 15) + 0xa282ead8);
}

std::string host_name() {
  std::array<char, 128> name{};
  if (::gethostname(name.data(), name.size() - 1) != 0) return "unknown";
  std::ranges::replace(name, '/', '_');
  return name.data();
}

}  // namespace

EventFile::EventFile(const std::filesystem::path& directory, std::int64_t unix_seconds) {
  make_directories(directory);
  const std::string name = fmt::format("events.out.tfevents.{:010}.{}", unix_seconds, host_name());
  for (int taken = 0; file_.get() < 0; ++taken) {
    path_ = directory / (taken == 0 ? name : fmt::format("{}.{:06}", name, taken));
    file_.reset(::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666));
    if (file_.get() < 0 && errno != EEXIST) fail_to("create");
  }
}

void EventFile::append(const std::string& payload) {
  const std::string length = little_endian<std::uint64_t>(payload.size());
  std::string record = length + masked_checksum(length) + payload + masked_checksum(payload);
  const std::lock_guard lock(mutex_);
  write_unwritten();
  unwritten_ = std::move(record);
  write_unwritten();
}

void EventFile::sync() {
  {
    const std::lock_guard lock(mutex_);
    write_unwritten();
  }
  if (::fsync(file_.get()) != 0) fail_to("write");
}

void EventFile::write_unwritten() {
  while (!unwritten_.empty()) {
    const ssize_t put = ::write(file_.get(), unwritten_.data(), unwritten_.size());
    if (put >= 0) {
      unwritten_.erase(0, put);
    } else if (errno != EINTR) {
      fail_to("write");
    }
  }
}

void EventFile::fail_to(const char* action) const {
  fail<EventFileError>(path_.native(), "cannot {}: {}", action, std::generic_category().message(errno));
}

}  // namespace reel::detail
