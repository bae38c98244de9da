#include <sys/stat.h>

#include "test/support/files.hpp"
#include "test/support/testing.hpp"

using namespace std::string_literals;

namespace {

Tensor load_bytes(const std::string& bytes) {
  const TemporaryDirectory directory;
  return load_idx(write_file(directory / "data.idx", bytes));
}

/// As Python's gzip module packs the uint8 vector [7, 8, 9].
std::string gzipped() {
  return "\x1f\x8b\x08\x00\x00\x00\x00\x00\x02\x03\x63\x60\xe0\x60\x64\x60\x60\x60\x66\xe7"
         "\xe0\x04\x00\xad\x98\x0a\xba\x0b\x00\x00\x00"s;
}

}  // namespace

TEST_CASE("load_idx reads every element type, big-endian", "[io]") {
  CHECK(same(load_bytes("\0\0\x08\x02\0\0\0\x01\0\0\0\x02\xff\x01"s), tensor({{255, 1}}, uint8)));
  CHECK(same(load_bytes("\0\0\x09\x01\0\0\0\x02\xff\x01"s), tensor({-1, 1}, int8)));
  CHECK(same(load_bytes("\0\0\x0b\x01\0\0\0\x02\x01\x02\xff\xfe"s), tensor({258, -2}, int16)));
  CHECK(same(load_bytes("\0\0\x0c\x01\0\0\0\x01\x01\x02\x03\x04"s), tensor({0x01020304}, int32)));
  CHECK(same(load_bytes("\0\0\x0d\x01\0\0\0\x01\xc0\x20\0\0"s), tensor({-2.5}, float32)));
  CHECK(same(load_bytes("\0\0\x0e\0\x3f\xb9\x99\x99\x99\x99\x99\x9a"s), tensor(0.1, float64)));
  CHECK(load_bytes("\0\0\x08\x02\0\0\0\0\0\0\x01\x02"s).shape() == Shape{0, 258});
}

TEST_CASE("load_idx unpacks gzip, whatever the file's name", "[io]") {
  CHECK(same(load_bytes(gzipped()), tensor({7, 8, 9}, uint8)));
  const std::string first_member =
      "\x1f\x8b\x08\x00\x00\x00\x00\x00\x02\x03\x63\x60\xe0\x60\x64\x60\x00\x00\x7b\xe3"
      "\xb4\x75\x06\x00\x00\x00"s;
  const std::string second_member =
      "\x1f\x8b\x08\x00\x00\x00\x00\x00\x02\x03\x63\x60\x66\xe7\xe0\x04\x00\xda\x7c\xdd"
      "\x60\x05\x00\x00\x00"s;
  CHECK(same(load_bytes(first_member + second_member), tensor({7, 8, 9}, uint8)));
  const std::string tightly_packed =
      "\x1f\x8b\x08\x00\x00\x00\x00\x00\x02\x03\xed\xc1\x31\x11\x00\x30\x08\x00\xb1\x67"
      "\x63\xac\x7f\xb5\xf5\xc1\x25\xa9\x9d\x7a\x0d\x00\x00\x00\x70\xde\x07\xe6\x31\x03"
      "\x82\x08\x10\x00\x00"s;
  CHECK(same(load_bytes(tightly_packed), ones({4096}, uint8)));
}

TEST_CASE("load_idx refuses a file that is not what its header says", "[io]") {
  const std::string plain = "\0\0\x08\x01\0\0\0\x03\x07\x08\x09"s;
  for (const std::string& whole : {plain, gzipped()}) {
    for (std::size_t size = 0; size < whole.size(); ++size) {
      CHECK_ERROR(IoError, load_bytes(whole.substr(0, size)), "data.idx", "truncated");
    }
    CHECK_ERROR(IoError, load_bytes(whole + '\0'), "data.idx", "stray bytes");
  }
  CHECK_ERROR(IoError, load_bytes(gzipped() + gzipped()), "stray bytes");
  CHECK_ERROR(IoError, load_bytes("<html>Not found</html>"), "not an IDX file");
  CHECK_ERROR(IoError, load_bytes("\0\0\x0a\x01\0\0\0\0"s), "0x0a is no element type");
  CHECK_ERROR(IoError, load_bytes("\0\0\x0c\x01\0\0\0\x03\x07\x08\x09"s), "int32 [3] takes 12 bytes",
              "only 3");
  CHECK_ERROR(IoError, load_bytes("\0\0\x08\x40"s), "64 axes");

  std::string wrong_checksum = gzipped();
  wrong_checksum[wrong_checksum.size() - 5] ^= 1;
  CHECK_ERROR(IoError, load_bytes(wrong_checksum), "gzip data is damaged");
}

TEST_CASE("load_idx takes no memory for an oversized header", "[io]") {
  reset_peak_memory();
  CHECK_ERROR(IoError, load_bytes("\0\0\x08\x01\xff\xff\xff\xff\x01"s), "4294967295 bytes", "only 1");
  CHECK_ERROR(IoError, load_bytes("\0\0\x08\x03"s + std::string(12, '\xff')), "no file can hold");
  const std::string gzipped_claim =
      "\x1f\x8b\x08\x00\x00\x00\x00\x00\x02\x03\x63\x60\xe0\x60\x62\xf8\xff\xff\x3f\x08"
      "\x33\x02\x00\x18\x6f\x45\x65\x0d\x00\x00\x00"s;
  CHECK_ERROR(IoError, load_bytes(gzipped_claim), "[16777215, 16777215]", "only 1");
  const TemporaryDirectory directory;
  CHECK_ERROR(IoError, load_idx(write_file(directory / "packed", gzipped()), {.max_unpacked_bytes = 10}),
              "limit of 10");
  CHECK(memory_stats().peak_bytes_in_use == memory_stats().bytes_in_use);
}

TEST_CASE("load_idx names a path that is no file", "[io]") {
  const TemporaryDirectory directory;
  CHECK_ERROR(IoError, load_idx(directory / "absent"), "absent", "No such file");
  CHECK_ERROR(IoError, load_idx(directory.path()), "directory");
  REQUIRE(::mkfifo((directory / "pipe").c_str(), 0600) == 0);
  CHECK_ERROR(IoError, load_idx(directory / "pipe"), "not a regular file");
}
