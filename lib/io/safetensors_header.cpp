#include "lib/io/safetensors_header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <nlohmann/json.hpp>
#include <string_view>
#include <utility>
#include <vector>

#include "lib/core/fail.hpp"
#include "lib/io/byte_count.hpp"
#include "lib/io/checksum.hpp"
#include "lib/io/json.hpp"

namespace reel::detail {
namespace {

static_assert(std::endian::native == std::endian::little,
              "safetensors is little-endian, and is copied as is");

constexpr std::size_t length_size = sizeof(std::uint64_t);
constexpr std::uint64_t longest_header = 100'000'000;  // as in the reference implementation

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

Metadata parse_strings(const std::string& file, const char* what, const Json& object) {
  if (!object.is_object()) fail<DamagedFileError>(file, "{} is not a JSON object", what);
  Metadata strings;
  for (const auto& [key, value] : object.get_ref<const Json::object_t&>()) {
    if (!value.is_string()) fail<DamagedFileError>(file, "'{}' in {} is not a string", key, what);
    strings.emplace(key, value.get_ref<const std::string&>());
  }
  return strings;
}

/// Removes and parses an entry that is itself an object of strings.
Metadata take_table(const std::string& file, Metadata& metadata, const char* key) {
  const auto entry = metadata.extract(key);
  return entry ? parse_strings(file, key, parse_json_object(file, key, entry.mapped())) : Metadata();
}

std::vector<std::int64_t> parse_counts(const std::string& file, const std::string& name, const Json& entry,
                                       const char* field) {
  const auto is_count = [](const Json& number) {
    return number.is_number_unsigned() && std::in_range<std::int64_t>(number.get<std::uint64_t>());
  };
  const auto list = entry.find(field);
  if (list == entry.end() || !list->is_array() || !std::all_of(list->begin(), list->end(), is_count)) {
    fail<DamagedFileError>(file, "the {} of tensor '{}' is not a list of non-negative integers", field, name);
  }
  std::vector<std::int64_t> counts;
  for (const Json& number : *list) counts.push_back(static_cast<std::int64_t>(number.get<std::uint64_t>()));
  return counts;
}

DType parse_dtype(const std::string& file, const std::string& name, const Json& entry) {
  const auto code = entry.find("dtype");
  if (code == entry.end() || !code->is_string())
    fail<DamagedFileError>(file, "tensor '{}' has no dtype", name);
  const auto& text = code->get_ref<const std::string&>();
  for (std::size_t i = 0; i < dtype_codes.size(); ++i) {
    if (dtype_codes[i] == text) return static_cast<DType>(i);
  }
  fail<IoError>(file, "tensor '{}' has the dtype {}, which reel does not have", name, text);
}

StoredTensor parse_tensor(const std::string& file, const std::string& name, const Json& entry,
                          bool is_pairs) {
  StoredTensor tensor;
  tensor.dtype = parse_dtype(file, name, entry);
  std::vector<std::int64_t> lengths = parse_counts(file, name, entry, "shape");
  if (is_pairs) {
    if (tensor.dtype != float64 || lengths.empty() || lengths.back() != 2) {
      fail<DamagedFileError>(file, "tensor '{}' is marked complex128, but is not pairs of F64", name);
    }
    tensor.dtype = complex128;
    lengths.pop_back();
  }
  if (lengths.size() > max_ndim) {
    fail<IoError>(file, "tensor '{}' has {} axes, but the limit is {}", name, lengths.size(), max_ndim);
  }
  tensor.shape = lengths;

  const std::vector<std::int64_t> offsets = parse_counts(file, name, entry, "data_offsets");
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

SafetensorsHeader read_header(const InputFile& file) {
  const std::string& name = file.name();
  const std::string bytes = read_header_bytes(file);
  const Json document =
      parse_json_object(name, "the safetensors header", std::string_view(bytes).substr(length_size));

  SafetensorsHeader header;
  header.data_start = bytes.size();
  if (const auto found = document.find(metadata_key); found != document.end() && !found->is_null()) {
    header.metadata = parse_strings(name, "the metadata", *found);
  }
  // Either key is enough, so that damage to one of them cannot turn the checks off.
  header.has_checksums =
      header.metadata.contains(header_checksum_key) || header.metadata.contains(tensor_checksums_key);
  if (header.has_checksums) header.checksum = header_checksum(bytes);
  if (header.has_checksums && header.metadata[header_checksum_key] != header.checksum) {
    fail<DamagedFileError>(name, "it is damaged: the checksum of its header does not match");
  }
  Metadata checksums = take_table(name, header.metadata, tensor_checksums_key);
  const Metadata complex = take_table(name, header.metadata, complex128_key);

  for (const auto& [key, entry] : document.get_ref<const Json::object_t&>()) {
    if (key == metadata_key) continue;
    StoredTensor tensor = parse_tensor(name, key, entry, complex.contains(key));
    tensor.checksum = checksums[key];
    header.tensors.emplace(key, std::move(tensor));
  }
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
