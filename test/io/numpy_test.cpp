#include <complex>
#include <reel/io/numpy.hpp>

#include "test/io/gzip.hpp"
#include "test/support/file_size_limit.hpp"
#include "test/support/files.hpp"
#include "test/support/testing.hpp"

using namespace std::string_literals;

namespace {

using Tensors = std::map<std::string, Tensor>;

/// Written by scripts/write_numpy_fixtures.py.
std::filesystem::path fixture(const std::string& name) { return source_file("test/io/data/numpy/" + name); }

Tensor matrix() { return tensor({{0, 1, 2}, {3, 4, 5}}, float32); }

Tensor load_bytes(const std::string& bytes, LoadOptions options = {}) {
  const TemporaryDirectory directory;
  return load_npy(write_file(directory / "data.npy", bytes), options);
}

Tensors load_archive(const std::string& bytes) {
  const TemporaryDirectory directory;
  return load_npz(write_file(directory / "data.npz", bytes));
}

std::string with_header(const std::string& text, const std::string& data = "") {
  return "\x93NUMPY\x01\0"s + static_cast<char>(text.size() % 256) + static_cast<char>(text.size() / 256) +
         text + data;
}

std::string with_shape(const std::string& shape, const std::string& data = "") {
  return with_header("{'descr': '|u1', 'fortran_order': False, 'shape': " + shape + "}", data);
}

/// Overwrites a field of the first member's entry in the archive's directory.
std::string with_directory_field(std::string archive, std::size_t offset, const std::string& value) {
  return archive.replace(archive.find("PK\x01\x02") + offset, value.size(), value);
}

}  // namespace

TEST_CASE("load_npy reads NumPy's versions, shapes and orders", "[io]") {
  for (const char* name : {"version1.npy", "version2.npy", "version3.npy"}) {
    CHECK(same(load_npy(fixture(name)), matrix()));
    CHECK(same(load_bytes(gzip(read_file(fixture(name)))), matrix()));
  }
  CHECK(same(load_npy(fixture("scalar.npy")), tensor(0.1, float64)));
  CHECK(same(load_npy(fixture("empty.npy")), zeros({0, 3}, int32)));
  const Tensor fortran = load_npy(fixture("fortran.npy"));
  CHECK(same(fortran, reshape(arange(24, int16), {2, 3, 4})));
  CHECK(fortran.is_contiguous());
  CHECK(same(load_bytes(with_header(R"({"shape":(2L,1L),"fortran_order":False,"descr":"i1"})", "\x01\xff")),
             tensor({{1}, {-1}}, int8)));
}

TEST_CASE("load_npz reads every dtype in both byte orders", "[io]") {
  const Tensors arrays = load_npz(fixture("dtypes.npz"));
  CHECK(arrays.size() == 28);
  using Complex = std::complex<double>;
  const Tensor integers = tensor({-2, 1, 100});
  const Tensor reals = tensor({-2.5, 1.0, 100.0});
  const Tensor complex = from_vector(std::vector<Complex>{{1, -2}, {0, 0.5}, {100, 0}});
  const Tensors expected{{"b1", tensor({true, false, true})},
                         {"u1", tensor({0, 1, 254}, uint8)},
                         {"u2", tensor({0, 1, 65534}, int32)},
                         {"u4", from_vector(std::vector<std::int64_t>{0, 1, 4294967294})},
                         {"u8", from_vector(std::vector<std::int64_t>{0, 1, 9223372036854775807})},
                         {"i1", integers.to(int8)},
                         {"i2", integers.to(int16)},
                         {"i4", integers.to(int32)},
                         {"i8", integers},
                         {"f2", reals.to(float16)},
                         {"f4", reals},
                         {"f8", reals.to(float64)},
                         {"c8", complex.to(complex64)},
                         {"c16", complex}};
  for (const auto& [code, values] : expected) {
    INFO(code);
    CHECK(same(arrays.at('<' + code), values));
    CHECK(same(arrays.at('>' + code), values));
  }
}

TEST_CASE("load_npz reads stored and ZIP64 archives, and odd names", "[io]") {
  for (const char* name : {"stored.npz", "zip64.npz"}) {
    const Tensors arrays = load_npz(fixture(name));
    CHECK(arrays.size() == 2);
    CHECK(same(arrays.at("arr_0"), matrix()));
    CHECK(same(arrays.at("y"), tensor(7)));
  }
  CHECK(read_file(fixture("zip64.npz")).find("PK\x06\x06") != std::string::npos);

  const Tensors odd = load_npz(fixture("names.npz"));
  CHECK(odd.size() == 6);
  for (const char* name : {"../up", "größe", "bare", "twice.npy", "", "in/folder"})
    CHECK(same(odd.at(name), matrix()));
  CHECK_ERROR(IoError, load_npz(fixture("repeated.npz")), "two arrays named 'a'");
}

TEST_CASE("NumPy's other dtypes are refused by name, and can be passed over", "[io]") {
  const auto load = [](const char* name) { return load_npz(fixture("foreign.npz"), {.names = {name}}); };
  CHECK_ERROR(IoError, load("objects"), "foreign.npz", "objects.npy", "Python objects");
  CHECK_ERROR(IoError, load("structured"), "structured array");
  CHECK_ERROR(IoError, load("strings"), "strings", "<U2");
  CHECK_ERROR(IoError, load("dates"), "dates", "<M8[D]");
  CHECK_ERROR(IoError, load("extended"), "extended-precision");
  CHECK_ERROR(IoError, load("huge"), "uint64", "9223372036854775808");
  CHECK_ERROR(IoError, load("absent"), "no array 'absent'", "'fine'");
  CHECK_ERROR(IoError, load_npz(fixture("foreign.npz")), "dates");
  CHECK(same(load("fine").at("fine"), matrix()));
}

TEST_CASE("save_npy writes the bytes that NumPy does", "[io]") {
  const TemporaryDirectory directory;
  for (const char* name : {"version1.npy", "scalar.npy", "empty.npy", "vector.npy"}) {
    save_npy(directory / name, load_npy(fixture(name)));
    CHECK(read_file(directory / name) == read_file(fixture(name)));
  }
}

TEST_CASE("every dtype, shape and layout survives .npy and .npz", "[io]") {
  const TemporaryDirectory directory;
  Tensors tensors{{"", tensor(1.5)}, {"größe/none.npy", zeros({0, 3})}, {"large", sample({300, 100})}};
  for (const DType dtype : all_dtypes) {
    if (dtype != bfloat16) tensors[to_string(dtype)] = scattered(reshape(arange(6), {2, 3}).to(dtype));
  }
  for (const bool compress : {false, true}) {
    save_npz(directory / "all.npz", tensors, {.compress = compress});
    const Tensors loaded = load_npz(directory / "all.npz");
    CHECK(loaded.size() == tensors.size());
    for (const auto& [name, x] : tensors) CHECK(same(loaded.at(name), x));
  }
  for (const auto& [name, x] : tensors) {
    save_npy(directory / "one.npy", x);
    CHECK(same(load_npy(directory / "one.npy"), x));
  }
  save_npz(directory / "none.npz", {});
  CHECK(load_npz(directory / "none.npz").empty());
  save_npz(directory / "zeros.npz", {{"x", zeros({100'000})}}, {.compress = true});
  CHECK(std::filesystem::file_size(directory / "zeros.npz") < 1000);
}

TEST_CASE("saving over the file that was loaded leaves both intact", "[io]") {
  const TemporaryDirectory directory;
  const Tensor x = load_npy(write_file(directory / "x.npy", read_file(fixture("version2.npy"))));
  save_npy(directory / "x.npy", x);
  CHECK(same(x, matrix()));
  CHECK(same(load_npy(directory / "x.npy"), matrix()));

  const Tensors arrays = load_npz(write_file(directory / "x.npz", read_file(fixture("stored.npz"))));
  save_npz(directory / "x.npz", arrays);
  CHECK(same(arrays.at("arr_0"), matrix()));
  CHECK(same(load_npz(directory / "x.npz").at("arr_0"), matrix()));
}

TEST_CASE("a save of .npy or .npz that fails leaves the old file", "[io]") {
  const TemporaryDirectory directory;
  const std::filesystem::path path = write_file(directory / "old", "content");
  CHECK_ERROR(DTypeError, save_npy(path, ones({2}, bfloat16)), "bfloat16", "float32");
  CHECK_ERROR(DTypeError, save_npz(path, {{"a", matrix()}, {"w", ones({2}, bfloat16)}}), "'w'", "bfloat16");
  CHECK_ERROR(ValueError, save_npy(path, Tensor()), "undefined");
  for (const std::string& name : {"a\0b"s, "\xff"s, std::string(70'000, 'a')}) {
    CHECK_ERROR(ValueError, save_npz(path, {{name, matrix()}}), "UTF-8");
  }
  const Tensor large = sample({10'000});
  const auto on_full_disk = [](const auto& save) {
    const FileSizeLimit limit(1000);
    save();
  };
  CHECK_ERROR(IoError, on_full_disk([&] { save_npy(path, large); }), "too large");
  CHECK_ERROR(IoError, on_full_disk([&] { save_npz(path, {{"x", large}}); }), "too large");
  CHECK_ERROR(IoError, on_full_disk([&] { save_npz(path, {{"x", large}}, {.compress = true}); }),
              "too large");
  CHECK(read_file(path) == "content");
  CHECK(directory.names() == std::vector<std::string>{"old"});
}

TEST_CASE("load_npy refuses a file that is not what its header says", "[io]") {
  const std::string whole = read_file(fixture("version2.npy"));
  for (std::size_t size = 0; size < whole.size(); ++size) {
    CHECK_ERROR(IoError, load_bytes(whole.substr(0, size)), "data.npy", "truncated");
  }
  CHECK_ERROR(IoError, load_bytes(whole + whole), "stray bytes");
  CHECK_ERROR(IoError, load_bytes("<html>Not found</html>"), "not a .npy file");
  CHECK_ERROR(IoError, load_npy(fixture("stored.npz")), "load_npz");
  CHECK_ERROR(IoError, load_npz(fixture("scalar.npy")), "not a .npz file");
  CHECK_ERROR(IoError, load_bytes("\x93NUMPY\x04\0\0\0\0\0"s), "version 4.0");
  CHECK_ERROR(IoError, load_bytes(with_header("{'descr': '<f4'}")), "lacks");
  CHECK_ERROR(IoError, load_bytes(with_shape("(), 'shape': ()")), "repeated key 'shape'");
  for (const char* shape : {"(-1,)", "(1.5,)", "(1 2)", "[1]", "((((1", "(99999999999999999999,)", "()} x"}) {
    CHECK_ERROR(IoError, load_bytes(with_shape(shape)), "header is damaged");
  }
}

TEST_CASE("load_npz never gives wrong values for a damaged archive", "[io]") {
  const TemporaryDirectory directory;
  const std::filesystem::path path = directory / "x.npz";
  for (const bool compress : {false, true}) {
    save_npz(path, {{"x", matrix()}}, {.compress = compress});
    const std::string whole = read_file(path);
    for (std::size_t at = 0; at < whole.size(); ++at) {
      INFO(at);
      CHECK_ERROR(IoError, load_npz(write_file(path, whole.substr(0, at))), "truncated");
      std::string flipped = whole;
      flipped[at] ^= 1;
      Tensors arrays;
      const auto load = [&] { arrays = load_npz(write_file(path, flipped)); };
      // Some bytes, such as the date, mean nothing to the arrays.
      CHECK((throws<IoError>(load, {}) || (arrays.size() == 1 && same(arrays.begin()->second, matrix()))));
    }
    CHECK_ERROR(IoError, load_archive(with_directory_field(whole, 16, "crc!")), "x.npy", "CRC");
  }
}

TEST_CASE(".npy and .npz take no memory for what they only claim", "[io]") {
  const std::string bomb = gzip(with_shape("(100000,)", std::string(100'000, '\0')));
  reset_peak_memory();
  CHECK_ERROR(IoError, load_bytes(with_shape("(4000000000,)", "x")), "4000000000 bytes", "only 1");
  CHECK_ERROR(IoError, load_bytes(gzip(with_shape("(4000000000,)", "x"))), "only 1");
  CHECK_ERROR(IoError, load_bytes(with_shape("(0, 4000000000, 4000000000)")), "no file can hold");
  CHECK_ERROR(IoError, load_bytes("\x93NUMPY\x02\0\xff\xff\xff\xff"s), "4294967295 bytes passes the limit");
  std::string axes = "(";
  for (int axis = 0; axis <= max_ndim; ++axis) axes += "1,";
  CHECK_ERROR(IoError, load_bytes(with_shape(axes + ")", "x")), "32 axes");
  CHECK_ERROR(IoError, load_bytes(bomb, {.max_unpacked_bytes = 99'000}), "limit of 99000",
              "max_unpacked_bytes");
  CHECK_ERROR(ValueError, load_bytes(bomb, {.max_unpacked_bytes = -1}), "negative");

  const std::string zeros_archive = read_file(fixture("zeros.npz"));
  CHECK_ERROR(IoError, load_npz(fixture("zeros.npz"), {.max_unpacked_bytes = 500'000}), "limit of 500000");
  CHECK_ERROR(IoError, load_archive(with_directory_field(zeros_archive, 24, "\0\0\0\x7f"s)),
              "limit of 1073741824");
  CHECK_ERROR(IoError, load_archive(with_directory_field(zeros_archive, 24, "\0\x01\0\0"s)), "256 bytes");
  CHECK_ERROR(IoError, load_archive(with_directory_field(zeros_archive, 20, "\0\0\0\x7f"s)), "claim more");
  CHECK(memory_stats().peak_bytes_in_use == memory_stats().bytes_in_use);

  CHECK(same(load_bytes(bomb), zeros({100'000}, uint8)));
  CHECK(same(load_archive(zeros_archive).at("b"), zeros({50'000}, float64)));
}

TEST_CASE("an array past 4 GiB survives .npz", "[io][.large]") {
  const TemporaryDirectory directory;
  constexpr std::int64_t size = (std::int64_t{1} << 32) + 8;
  save_npz(directory / "x.npz",
           {{"large", broadcast_to(arange(8, uint8), {size / 8, 8})}, {"small", matrix()}});
  const Tensors arrays = load_npz(directory / "x.npz");
  CHECK(arrays.at("large").size() == size);
  CHECK(same(arrays.at("large")(-1), arange(8, uint8)));
  CHECK(same(arrays.at("small"), matrix()));
}
