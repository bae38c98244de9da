#include "lib/io/safetensors_header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "lib/core/fail.hpp"
#include "lib/io/byte_count.hpp"
#include "lib/io/checksum.hpp"
#include "lib/io/excerpt.hpp"
#include "lib/io/json.hpp"
#include "lib/io/json_view.hpp"

namespace reel::detail {
namespace {

static_assert(std::endian::native == std::endian::little,
              "safetensors is little-endian, and is copied as is");

constexpr std::size_t length_size = sizeof(std::uint64_t);
constexpr std::uint64_t longest_header = 100'000'000;  // as in the reference implementation
constexpr std::size_t most_metadata_entries = 65'536;
constexpr std::size_t shortest_tensor_entry = 48;

constexpr const char* metadata_key = "__metadata__";
constexpr const char* header_checksum_key = "reel.header_checksum";
constexpr const char* tensor_checksums_key = "reel.tensor_checksums";
constexpr const char* complex128_key = "reel.complex128";

/// By DType. The format has no complex128, which is written as F64.
constexpr std::array<std::string_view, 11> dtype_codes{"BOOL", "U8",   "I8",  "I16", "I32", "I64",
                                                       "F16",  "BF16", "F32", "F64", "C64"};

/// Where the digits of the header's checksum are. Within a JSON string the quotes would be escaped.
std::size_t checksum_position(const std::string& bytes) {
  const std::string key = fmt::format(R"("{}":")", header_checksum_key);
  const std::size_t found = bytes.find(key, length_size);
  return found == std::string::npos ? bytes.size() : found + key.size();
}

std::string read_header_bytes(const InputFile& file) {
  if (file.size() < length_size) {
    fail<DamagedFileError>(file.name(), "it is truncated: {} bytes cannot be a safetensors file",
                           file.size());
  }
  std::uint64_t length = 0;
  file.read(0, &length, length_size);
  if (length > file.size() - length_size) {
    fail<DamagedFileError>(
        file.name(),
        "it is truncated or not a safetensors file: it claims a header of {} bytes, but has "
        "{} in all",
        length, file.size());
  }
  if (length > longest_header) {
    fail<DamagedFileError>(file.name(), "its header of {} bytes passes the limit of {}", length,
                           longest_header);
  }
  std::string bytes(length_size + length, '\0');
  file.read(0, bytes.data(), bytes.size());
  return bytes;
}

Metadata parse_strings(const std::string& file, const char* what, const JsonView& object, std::size_t most) {
  if (!object.is_object()) fail<DamagedFileError>(file, "{} is not a JSON object", what);
  Metadata strings;
  object.for_each([&](const std::string& key, const JsonView& value) {
    if (strings.size() == most) fail<DamagedFileError>(file, "{} passes the limit of {} entries", what, most);
    std::optional<std::string> text = value.string();
    if (!text) fail<DamagedFileError>(file, "{} in {} is not a string", excerpt(key), what);
    if (!strings.emplace(key, std::move(*text)).second) object.fail_repeated(key);
  });
  return strings;
}

/// Removes and parses an entry of the metadata that is itself an object, of a string for some of the tensors.
Metadata take_table(const std::string& file, SafetensorsHeader& header, const char* key) {
  const auto entry = header.metadata.extract(key);
  if (!entry) return {};
  return parse_strings(file, key, JsonView::object_in(file, key, entry.mapped()),
                       header.data_start / shortest_tensor_entry);
}

/// The start of a list, which is all of any that can be right, and the length of the whole.
struct Counts {
  std::vector<std::int64_t> first;
  std::size_t size = 0;
};

Counts parse_counts(const std::string& file, const std::string& name, const JsonView& entry,
                    const char* field) {
  const auto refuse = [&] {
    fail<DamagedFileError>(file, "the {} of tensor '{}' is not a list of non-negative integers", field, name);
  };
  const JsonView list = entry[field];
  if (!list.is_array()) refuse();
  Counts counts;
  list.for_each([&](const std::string& /*key*/, const JsonView& item) {
    const std::int64_t count = item.count().value_or(-1);
    if (count < 0) refuse();
    if (counts.size++ <= max_ndim) counts.first.push_back(count);  // complex128 takes one more axis
  });
  return counts;
}

DType parse_dtype(const std::string& file, const std::string& name, const JsonView& entry) {
  const std::optional<std::string> code = entry["dtype"].string();
  if (!code) fail<DamagedFileError>(file, "tensor '{}' has no dtype", name);
  for (std::size_t i = 0; i < dtype_codes.size(); ++i) {
    if (dtype_codes[i] == *code) return static_cast<DType>(i);
  }
  fail<IoError>(file, "tensor '{}' has the dtype {}, which reel does not have", name, excerpt(*code));
}

StoredTensor parse_tensor(const std::string& file, const std::string& name, const JsonView& entry,
                          bool is_pairs) {
  StoredTensor tensor;
  tensor.dtype = parse_dtype(file, name, entry);
  auto [lengths, ndim] = parse_counts(file, name, entry, "shape");
  if (is_pairs && ndim > 0) --ndim;
  if (ndim > max_ndim)
    fail<IoError>(file, "tensor '{}' has {} axes, but the limit is {}", name, ndim, max_ndim);
  if (is_pairs) {
    if (tensor.dtype != float64 || lengths.empty() || lengths.back() != 2) {
      fail<DamagedFileError>(file, "tensor '{}' is marked complex128, but is not pairs of F64", name);
    }
    tensor.dtype = complex128;
    lengths.pop_back();
  }
  tensor.shape = lengths;

  const std::vector<std::int64_t> offsets = parse_counts(file, name, entry, "data_offsets").first;
  if (offsets.size() != 2 || offsets[0] > offsets[1]) {
    fail<DamagedFileError>(file, "the data_offsets of tensor '{}' are not a start and an end", name);
  }
  tensor.begin = static_cast<std::uint64_t>(offsets[0]);
  tensor.end = static_cast<std::uint64_t>(offsets[1]);
  if (byte_count(lengths, itemsize(tensor.dtype)) != tensor.end - tensor.begin) {
    fail<DamagedFileError>(file,
                           "tensor '{}' is {} {}, which does not take the {} bytes that its offsets span",
                           name, tensor.dtype, tensor.shape, tensor.end - tensor.begin);
  }
  return tensor;
}

/// Without this, a small file could name the same bytes until memory ran out.
void require_exact_cover(const InputFile& file, const SafetensorsHeader& header) {
  std::vector<std::pair<std::uint64_t, std::uint64_t>> spans;
  spans.reserve(header.tensors.size());
  for (const auto& entry : header.tensors) spans.emplace_back(entry.second.begin, entry.second.end);
  std::sort(spans.begin(), spans.end());
  std::uint64_t covered = 0;
  for (const auto& [begin, end] : spans) {
    if (begin != covered) {
      fail<DamagedFileError>(file.name(), "its tensors {} at offset {}",
                             begin < covered ? "overlap" : "leave a gap", std::min(begin, covered));
    }
    covered = end;
  }
  const std::uint64_t held = file.size() - header.data_start;
  if (covered > held) {
    fail<DamagedFileError>(file.name(),
                           "it is truncated: its tensors take {} bytes, but only {} follow the header",
                           covered, held);
  }
  if (covered < held)
    fail<DamagedFileError>(file.name(), "{} stray bytes follow its tensors", held - covered);
}

std::string encode_tensor(const StoredTensor& tensor) {
  std::string lengths;
  for (const std::int64_t length : tensor.shape) lengths += fmt::format("{},", length);
  if (tensor.dtype == complex128) lengths += "2,";
  if (!lengths.empty()) lengths.pop_back();
  const DType written = tensor.dtype == complex128 ? float64 : tensor.dtype;
  return fmt::format(R"({{"dtype":"{}","shape":[{}],"data_offsets":[{},{}]}})",
                     dtype_codes.at(static_cast<std::size_t>(written)), lengths, tensor.begin, tensor.end);
}

std::string encode_metadata(const SafetensorsHeader& header) {
  JsonObject metadata;
  if (header.has_checksums) metadata.add(header_checksum_key, json_string(std::string(checksum_digits, '0')));
  for (const auto& [key, value] : header.metadata) metadata.add(key, json_string(value));

  JsonObject checksums;
  JsonObject complex;
  for (const auto& [name, tensor] : header.tensors) {
    if (header.has_checksums) checksums.add(name, json_string(tensor.checksum));
    if (tensor.dtype == complex128) complex.add(name, R"("pairs")");
  }
  if (header.has_checksums) metadata.add(tensor_checksums_key, json_string(checksums.text()));
  if (complex.text() != "{}") metadata.add(complex128_key, json_string(complex.text()));
  return metadata.text();
}

}  // namespace

std::string header_checksum(std::string bytes) {
  bytes.replace(checksum_position(bytes), checksum_digits, checksum_digits, '0');
  return checksum_of(bytes.data(), bytes.size());
}

bool starts_with_checksum(const InputFile& file) {
  const std::string expected = fmt::format(R"({{"{}":{{"{}":)", metadata_key, header_checksum_key);
  std::string found(expected.size(), '\0');
  if (file.size() >= length_size + found.size()) file.read(length_size, found.data(), found.size());
  return found == expected;
}

SafetensorsHeader read_header(const InputFile& file) {
  const std::string& name = file.name();
  const std::string bytes = read_header_bytes(file);
  const JsonView document =
      JsonView::object_in(name, "the safetensors header", std::string_view(bytes).substr(length_size));

  SafetensorsHeader header;
  header.data_start = bytes.size();
  if (const JsonView metadata = document[metadata_key]; !metadata.is_null()) {
    header.metadata = parse_strings(name, "the metadata", metadata, most_metadata_entries);
  }
  // Either key is enough, so that damage to one of them cannot turn the checks off.
  header.has_checksums =
      header.metadata.contains(header_checksum_key) || header.metadata.contains(tensor_checksums_key);
  if (header.has_checksums) header.checksum = header_checksum(bytes);
  if (header.has_checksums && header.metadata[header_checksum_key] != header.checksum) {
    fail<DamagedFileError>(name, "it is damaged: the checksum of its header does not match");
  }
  Metadata checksums = take_table(name, header, tensor_checksums_key);
  const Metadata complex = take_table(name, header, complex128_key);

  document.for_each([&](const std::string& key, const JsonView& entry) {
    if (key == metadata_key) return;
    StoredTensor tensor = parse_tensor(name, key, entry, complex.contains(key));
    if (const auto checksum = checksums.extract(key)) tensor.checksum = checksum.mapped();
    if (!header.tensors.emplace(key, std::move(tensor)).second) document.fail_repeated(key);
  });
  require_exact_cover(file, header);
  return header;
}

std::string encode_header(const std::string& file, const SafetensorsHeader& header) {
  if (header.tensors.contains(metadata_key)) {
    fail<ValueError>(file, "safetensors reserves the name '{}'", metadata_key);
  }
  JsonObject document;
  if (const std::string metadata = encode_metadata(header); metadata != "{}")
    document.add(metadata_key, metadata);
  for (const auto& [name, tensor] : header.tensors) document.add(name, encode_tensor(tensor));

  std::string bytes = std::string(length_size, '\0') + document.text();
  bytes.append((length_size - bytes.size() % length_size) % length_size, ' ');  // aligns the tensors
  const std::uint64_t length = bytes.size() - length_size;
  if (length > longest_header) {
    fail<ValueError>(file, "the header would take {} bytes, past the limit of {}", length, longest_header);
  }
  std::memcpy(bytes.data(), &length, length_size);
  if (header.has_checksums) bytes.replace(checksum_position(bytes), checksum_digits, header_checksum(bytes));
  return bytes;
}

}  // namespace reel::detail
