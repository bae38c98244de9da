#include <map>

#include "test/support/files.hpp"
#include "test/support/testing.hpp"

using namespace std::string_literals;

namespace {

std::string file_bytes(const std::string& header, const std::string& data) {
  std::string length(8, '\0');
  for (std::size_t i = 0; i < 4; ++i) length[i] = static_cast<char>(header.size() >> (8 * i));
  return length + header + data;
}

std::map<std::string, Tensor> load_bytes(const std::string& bytes) {
  const TemporaryDirectory directory;
  return load_safetensors(write_file(directory / "data.safetensors", bytes));
}

std::string entry(const std::string& name, const std::string& dtype, const std::string& shape,
                  const std::string& offsets) {
  return '"' + name + R"(":{"dtype":")" + dtype + R"(","shape":)" + shape + R"(,"data_offsets":)" + offsets +
         "}";
}

/// Loads a file with these header entries and four bytes of data.
void load_entries(const std::string& entries) { load_bytes(file_bytes('{' + entries + '}', "abcd")); }

}  // namespace

TEST_CASE("load_safetensors reads a file written by Python's safetensors", "[io]") {
  const auto tensors = load_safetensors(source_file("test/io/data/from_python.safetensors"));
  CHECK(tensors.size() == 13);
  for (const DType dtype : {bool_, uint8, int8, int16, int32, int64, float16, float32, float64, complex64}) {
    CHECK(same(tensors.at(to_string(dtype)), tensor({{1, 0, 3}}).to(dtype)));
  }
  CHECK(same(tensors.at("scalar"), tensor(2.5)));
  CHECK(tensors.at("empty").shape() == Shape{0, 3});
  CHECK(same(tensors.at("größe \"a\""), tensor({-1}, int8)));
}

TEST_CASE("save_safetensors writes the format's bytes, aligned", "[io]") {
  const TemporaryDirectory directory;
  save_safetensors(directory / "x", {{"a", tensor({7}, uint8)}, {"b", tensor({1, -2}, bfloat16)}});
  const std::string header =
      '{' + entry("a", "U8", "[1]", "[4,5]") + ',' + entry("b", "BF16", "[2]", "[0,4]") + '}';
  CHECK(read_file(directory / "x") ==
        file_bytes(header + std::string(7 - (header.size() + 7) % 8, ' '), "\x80\x3f\0\xc0\x07"s));
}

TEST_CASE("every dtype, view and name survives safetensors", "[io]") {
  const TemporaryDirectory directory;
  std::map<std::string, Tensor> tensors{{"", zeros({2, 0})},
                                        {"line\nbreak \\ \" 日本", ones({})},
                                        {"wide", broadcast_to(tensor({1., 2.}), {100'000, 2})},
                                        {"phase", tensor(std::complex<double>(0.1, -0.3), complex128)}};
  for (int code = 0; code <= static_cast<int>(complex128); ++code) {
    const auto dtype = static_cast<DType>(code);
    tensors[to_string(dtype)] = transpose(reshape(arange(6), {2, 3}).to(dtype));
  }
  save_safetensors(directory / "x", tensors);
  // Saving over the file that they came from harms neither.
  const auto first = load_safetensors(directory / "x");
  save_safetensors(directory / "x", first);
  const auto second = load_safetensors(directory / "x");
  CHECK(second.size() == tensors.size());
  for (const auto& [name, value] : tensors) {
    CHECK(same(first.at(name), value));
    CHECK(same(second.at(name), value));
  }
  save_safetensors(directory / "x", {});
  CHECK(load_safetensors(directory / "x").empty());
}

TEST_CASE("safetensors holds no second copy in memory", "[io]") {
  const TemporaryDirectory directory;
  const Tensor large = contiguous(ones({1 << 20}));
  reset_peak_memory();
  const std::size_t before = memory_stats().bytes_in_use;
  save_safetensors(directory / "x", {{"large", large}});
  CHECK(memory_stats().peak_bytes_in_use == before);
  const auto loaded = load_safetensors(directory / "x");
  CHECK(memory_stats().peak_bytes_in_use == memory_stats().bytes_in_use);
}

TEST_CASE("load_safetensors refuses a header that does not describe the file", "[io]") {
  const std::string good = entry("a", "F32", "[1]", "[0,4]");
  const std::string whole = file_bytes('{' + good + '}', "abcd");
  CHECK(load_bytes(whole).size() == 1);
  for (std::size_t size = 0; size < whole.size(); ++size) {
    CHECK_ERROR(IoError, load_bytes(whole.substr(0, size)), "data.safetensors", "truncated");
  }
  CHECK_ERROR(IoError, load_bytes(whole + "e"), "1 stray bytes");
  CHECK_ERROR(IoError, load_bytes(std::string(20, '\xff')), "not a safetensors file");
  CHECK_ERROR(IoError, load_bytes(file_bytes("[]", "")), "not a JSON object");
  CHECK_ERROR(IoError, load_bytes(file_bytes("{}\0x"s, "")), "not a JSON object");
  CHECK_ERROR(IoError, load_bytes(file_bytes(std::string(100'000, '['), "")), "nested");

  CHECK_ERROR(IoError, load_entries(entry("a", "U8", "[1000000000000]", "[0,1000000000000]")), "only 4");
  CHECK_ERROR(IoError, load_entries(entry("a", "F32", "[4611686018427387905]", "[0,4]")), "'a'",
              "does not take");
  CHECK_ERROR(IoError, load_entries(entry("a", "F32", "[2]", "[0,4]")), "'a'", "float32 [2]");
  CHECK_ERROR(IoError, load_entries(entry("a", "F32", "[-1]", "[0,4]")), "shape", "non-negative");
  CHECK_ERROR(IoError, load_entries(entry("a", "F32", "[1.5]", "[0,4]")), "shape", "integers");
  CHECK_ERROR(IoError, load_entries(entry("a", "F32", "[1]", "[4,0]")), "data_offsets");
  CHECK_ERROR(IoError, load_entries(entry("a", "U32", "[1]", "[0,4]")), "U32");
  CHECK_ERROR(IoError, load_entries(entry("a", "I16", "[1]", "[2,4]")), "gap");
  CHECK_ERROR(IoError, load_entries(good + ',' + entry("b", "F32", "[1]", "[0,4]")), "overlap");
  CHECK_ERROR(IoError, load_entries(good + ',' + entry("a", "I32", "[1]", "[0,4]")), "twice");
  CHECK_ERROR(IoError, load_entries(R"("a":3)"), "'a' has no dtype");
  CHECK_ERROR(IoError, load_entries(good + R"(,"__metadata__":{"x":1})"), "'x'", "not a string");
  std::string many_axes = "[1";
  for (int axis = 0; axis < max_ndim; ++axis) many_axes += ",1";
  CHECK_ERROR(IoError, load_entries(entry("a", "F32", many_axes + ']', "[0,4]")), "33 axes");
}

TEST_CASE("load_safetensors takes JSON in any spelling, and nothing that reads in two ways", "[io]") {
  const std::string spaced = R"( { "\u00e9\"" : { "x" : [ { "}" : null } , true , -1.5e3 ] , "shape" : [ ] ,
      "data_offsets" : [ 0 , 1 ] , "d\u0074ype" : "U8" } , "__metadata__" : null } )";
  CHECK(same(load_bytes(file_bytes(spaced, "a")).at("é\""), tensor(97, uint8)));

  const std::string good = entry("a", "F32", "[1]", "[0,4]");
  for (const std::string& entries : {good + ',', ',' + good, good + good, good + '}', good + ",1:2", R"("a)"s,
                                     R"("a":)"s, R"("a":[1})"s, R"("\x":1)"s, "\"\xff\":1"s, "\"\n\":1"s}) {
    INFO(entries);
    CHECK_ERROR(IoError, load_entries(entries), "not a JSON object");
  }
  for (const char* shape : {"[01]", "[+1]", "[1e0]", "[[1]]", "1", R"({"":1})", "[9223372036854775808]"}) {
    CHECK_ERROR(IoError, load_entries(entry("a", "F32", shape, "[0,4]")), "non-negative integers");
  }
  CHECK_ERROR(IoError, load_entries(entry("a", "F32", R"([1],"dtype":"I32")", "[0,4]")), "'dtype' twice");
  CHECK_ERROR(IoError, load_entries(good + ',' + entry("\\u0061", "U8", "[0]", "[4,4]")), "'a' twice");
  CHECK_ERROR(IoError, load_entries(good + R"(,"__metadata__":{"x":"1","x":"2"})"), "'x' twice");
  CHECK_ERROR(IoError, load_entries(good + R"(,"__metadata__":{},"__metadata__":{})"), "twice");
}

TEST_CASE("load_safetensors keeps to its limits", "[io]") {
  std::string axes = "[1";
  std::string metadata = R"("__metadata__":{"":"")";
  for (int i = 0; i < 65'536; ++i) {
    axes += ",1";
    metadata += ",\"" + std::to_string(i) + R"(":"")";
  }
  CHECK_ERROR(IoError, load_entries(entry("a", "F32", axes + ']', "[0,4]")), "65537 axes");
  CHECK_ERROR(IoError, load_entries(metadata + '}'), "limit of 65536 entries");

  const TemporaryDirectory directory;
  const Tensor deepest = ones(Shape(std::vector<std::int64_t>(max_ndim, 1)), complex128);
  save_safetensors(directory / "x", {{"a", deepest}});
  CHECK(same(load_safetensors(directory / "x").at("a"), deepest));
}

TEST_CASE("a save keeps a file's permissions, and refuses one that is read-only", "[io]") {
  namespace fs = std::filesystem;
  const TemporaryDirectory directory;
  const auto path = write_file(directory / "x", "old");
  fs::permissions(path, fs::perms{0444});
  CHECK_ERROR(IoError, save_safetensors(path, {}), "/x", "read-only");
  CHECK(read_file(path) == "old");
  for (const fs::perms mode : {fs::perms{0600}, fs::perms{0666}}) {
    fs::permissions(path, mode);
    save_safetensors(path, {});
    CHECK(fs::status(path).permissions() == mode);
  }
}

TEST_CASE("a failed save_safetensors leaves the old file, and no other", "[io]") {
  const TemporaryDirectory directory;
  const auto path = write_file(directory / "x", "old");
  CHECK_ERROR(ValueError, save_safetensors(path, {{"a", Tensor()}}), "'a' is undefined");
  CHECK_ERROR(ValueError, save_safetensors(path, {{"__metadata__", ones({})}}), "reserves");
  CHECK_ERROR(ValueError, save_safetensors(path, {{"caf\xe9", ones({})}}), "caf", "UTF-8");
  CHECK_ERROR(IoError, save_safetensors(directory / "absent/x", {}), "absent/x", "No such file");
  CHECK_ERROR(IoError, save_safetensors(directory.path(), {}), "not a regular file");
  CHECK(read_file(path) == "old");
  CHECK(directory.names() == std::vector<std::string>{"x"});
}
