#include "lib/io/numpy/npy_header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <optional>
#include <string_view>
#include <utility>

#include "lib/core/fail.hpp"
#include "lib/io/excerpt.hpp"

namespace reel::detail {
namespace {

constexpr std::string_view signature = "\x93NUMPY";
constexpr std::uint32_t longest_header = 65535;  // only structured arrays need more

/// NumPy's code, without the byte order, for each DType; it has none for bfloat16.
constexpr std::array<std::string_view, 12> dtype_codes{"b1", "u1", "i1", "i2", "i4", "i8",
                                                       "f2", "",   "f4", "f8", "c8", "c16"};

const char* kind_of(std::string_view code) {
  switch (code.empty() ? '\0' : code.front()) {
    case 'O': return "pickled Python objects";
    case 'S':
    case 'U': return "strings";
    case 'M':
    case 'm': return "dates or durations";
    case 'V': return "raw records";
    case 'f':
    case 'c': return "extended-precision numbers";
    default: return "elements of an unknown kind";
  }
}

StoredArray parse_type(const std::string& name, std::string_view descr) {
  const bool has_order = descr.find_first_of("<>|=") == 0;
  const std::string_view code = descr.substr(has_order ? 1 : 0);
  StoredArray array{.big_endian = descr.starts_with('>')};
  if (code == "u2" || code == "u4" || code == "u8") {
    array.dtype = code == "u2" ? int32 : int64;
    array.width = code.back() - '0';
    array.is_wide_unsigned = true;
    return array;
  }
  const auto found = std::ranges::find(dtype_codes, code);
  if (code.empty() || found == dtype_codes.end()) {
    fail<IoError>(name, "it holds {} (dtype {}), which reel does not read", kind_of(code), excerpt(descr));
  }
  array.dtype = static_cast<DType>(found - dtype_codes.begin());
  array.width = itemsize(array.dtype);
  return array;
}

/// Takes only what NumPy writes, in any order and spacing. Nothing nests, and nothing is evaluated.
class DictionaryParser {
 public:
  DictionaryParser(const std::string& name, std::string_view text) : name_(name), rest_(text) {}

  StoredArray parse() {
    std::optional<StoredArray> array;
    std::optional<bool> column_major;
    std::optional<Shape> shape;
    expect("{");
    while (!accept("}")) {
      const std::string_view key = string();
      expect(":");
      if (key == "descr" && !array) {
        array = type();
      } else if (key == "fortran_order" && !column_major) {
        column_major = boolean();
      } else if (key == "shape" && !shape) {
        shape = lengths();
      } else {
        fail<IoError>(name_, "the .npy header has the unknown or repeated key {}", excerpt(key));
      }
      if (!comes("}")) expect(",");
    }
    skip_spaces();
    if (!rest_.empty()) fail_expected("nothing");
    if (!array || !column_major || !shape) {
      fail<IoError>(name_, "the .npy header lacks one of descr, fortran_order and shape");
    }
    array->column_major = *column_major;
    array->shape = std::move(*shape);
    return *array;
  }

 private:
  [[noreturn]] void fail_expected(std::string_view wanted) const {
    fail<IoError>(name_, "the .npy header is damaged: it should have {} at {}", wanted, excerpt(rest_));
  }
  void skip_spaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }
  bool comes(std::string_view token) {
    skip_spaces();
    return rest_.starts_with(token);
  }
  bool accept(std::string_view token) {
    const bool found = comes(token);
    if (found) rest_.remove_prefix(token.size());
    return found;
  }
  void expect(std::string_view token) {
    if (!accept(token)) fail_expected(excerpt(token));
  }

  std::string_view string() {
    const std::size_t end = comes("'") || comes("\"") ? rest_.find(rest_.front(), 1) : std::string_view::npos;
    if (end == std::string_view::npos) fail_expected("a string");
    return std::exchange(rest_, rest_.substr(end + 1)).substr(1, end - 1);
  }

  StoredArray type() {
    if (comes("[") || comes("(")) {
      fail<IoError>(name_,
                    "it holds a structured array, which reel does not read: save each field by itself");
    }
    return parse_type(name_, string());
  }

  bool boolean() {
    if (accept("True")) return true;
    if (!accept("False")) fail_expected("True or False");
    return false;
  }

  Shape lengths() {
    Shape shape;
    expect("(");
    while (!accept(")")) {
      if (shape.size() == max_ndim) {
        fail<IoError>(name_, "the header gives more than the {} axes that a tensor can have", max_ndim);
      }
      std::int64_t length = 0;
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), length);
      if (error != std::errc() || length < 0) fail_expected("a length from 0 to 2^63 - 1");
      rest_.remove_prefix(end - rest_.data());
      shape.push_back(length);
      accept("L");  // Python 2's long integers
      if (!comes(")")) expect(",");
    }
    return shape;
  }

  const std::string& name_;
  std::string_view rest_;
};

std::string read_exactly(ByteSource& source, std::size_t count) {
  std::string bytes(count, '\0');
  if (source.read(bytes.data(), count) != count) {
    fail<IoError>(source.name(), "it is truncated: it ends within the .npy header");
  }
  return bytes;
}

}  // namespace

StoredArray read_npy_header(ByteSource& source) {
  const std::string& name = source.name();
  const std::string start = read_exactly(source, signature.size());
  if (start.starts_with("PK")) fail<IoError>(name, "it is not a .npy file, but a zip archive: see load_npz");
  if (start != signature) fail<IoError>(name, "it is not a .npy file: it does not start with \\x93NUMPY");

  const std::string version = read_exactly(source, 2);
  const int major = static_cast<unsigned char>(version[0]);
  const int minor = static_cast<unsigned char>(version[1]);
  if (major < 1 || major > 3 || minor != 0) {
    fail<IoError>(name, "it has version {}.{} of the .npy format, but reel reads 1.0, 2.0 and 3.0", major,
                  minor);
  }
  const std::string length_bytes = read_exactly(source, major == 1 ? 2 : 4);
  std::uint32_t length = 0;
  std::memcpy(&length, length_bytes.data(), length_bytes.size());
  if (length > longest_header) {
    fail<IoError>(name, "its header of {} bytes passes the limit of {}", length, longest_header);
  }
  return DictionaryParser(name, read_exactly(source, length)).parse();
}

std::string encode_npy_header(const std::string& subject, const Tensor& x) {
  if (!x.defined()) fail<ValueError>(subject, "the tensor is undefined");
  if (x.dtype() == bfloat16) {
    fail<DTypeError>(subject,
                     "NumPy has no bfloat16: save x.to(float32), which is exact, or use save_safetensors");
  }
  std::string lengths;
  for (const std::int64_t length : x.shape())
    lengths += fmt::format("{}{}", lengths.empty() ? "" : ", ", length);
  std::string text = fmt::format(
      "{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}", itemsize(x.dtype()) == 1 ? '|' : '<',
      dtype_codes.at(static_cast<std::size_t>(x.dtype())), lengths, x.ndim() == 1 ? "," : "");
  constexpr std::size_t alignment = 64;
  constexpr std::size_t prefix_size = signature.size() + 4;
  text.append(alignment - 1 - (prefix_size + text.size()) % alignment, ' ').push_back('\n');
  const std::string version_and_length{1, 0, static_cast<char>(text.size() % 256),
                                       static_cast<char>(text.size() / 256)};
  return std::string(signature) + version_and_length + text;
}

}  // namespace reel::detail
