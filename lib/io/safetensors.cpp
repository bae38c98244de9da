#include "reel/io/safetensors.hpp"

#include <algorithm>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "lib/core/allocator.hpp"
#include "lib/core/fail.hpp"
#include "lib/core/parallel.hpp"
#include "lib/io/checksum.hpp"
#include "lib/io/safetensors_file.hpp"
#include "reel/autograd/tape.hpp"
#include "reel/ops/creation.hpp"
#include "reel/ops/manipulation.hpp"

namespace reel {
namespace detail {
namespace {

/// Part of the format: a tensor's checksum is that of its blocks' hashes, so that threads can share a tensor.
/// A block is small enough to be still in the cache when it is hashed.
constexpr std::uint64_t block_size = std::uint64_t{1} << 18;

std::string combined_checksum(std::span<const std::uint64_t> hashes) {
  return checksum_of(hashes.data(), hashes.size_bytes());
}

/// Gives each tensor its place: the widest elements first, which keeps all of them aligned. Returns the names
/// in that order.
std::vector<std::string> lay_out(const std::string& file, const std::map<std::string, Tensor>& tensors,
                                 SafetensorsHeader& header) {
  std::vector<std::string> order;
  std::uint64_t offset = 0;
  for (std::size_t width = itemsize(complex128); width > 0; width /= 2) {
    for (const auto& [name, tensor] : tensors) {
      if (!tensor.defined()) fail<ValueError>(file, "the tensor '{}' is undefined", name);
      if (itemsize(tensor.dtype()) != width) continue;
      const std::uint64_t end = offset + static_cast<std::uint64_t>(tensor.size()) * width;
      header.tensors[name] = {tensor.dtype(), tensor.shape(), offset, end, std::string(checksum_digits, '0')};
      order.push_back(name);
      offset = end;
    }
  }
  return order;
}

/// Returns the checksum, if `is_checked`. It leaves the thread pool alone, which training may be using.
std::string write_blocks(AtomicFile& file, std::uint64_t start, std::span<const char> bytes,
                         bool is_checked) {
  std::vector<std::uint64_t> hashes;
  for (std::uint64_t hashed = 0, written = 0; hashed < bytes.size();) {
    const std::size_t count = std::min<std::uint64_t>(block_size, bytes.size() - hashed);
    if (is_checked) hashes.push_back(hash_bytes(bytes.data() + hashed, count));
    hashed += count;
    // Writes that end on a round offset let the system cache the file in larger pages.
    const std::uint64_t end = hashed == bytes.size() ? hashed : hashed - (start + hashed) % block_size;
    file.write(start + written, bytes.data() + written, end - written);
    written = end;
  }
  return combined_checksum(hashes);
}

}  // namespace

struct SafetensorsReader::Transfer {
  const std::string* key;
  const StoredTensor* stored;
  /// Null to check the tensor and keep nothing.
  char* destination;
};

const StoredTensor& SafetensorsReader::find(const std::string& key) const {
  const auto found = header_.tensors.find(key);
  if (found == header_.tensors.end()) fail<DamagedFileError>(name(), "it has no tensor '{}'", key);
  return found->second;
}

void SafetensorsReader::transfer(const std::vector<Transfer>& transfers) const {
  std::vector<std::int64_t> first_blocks{0};
  for (const Transfer& one : transfers) {
    const std::uint64_t blocks = (one.stored->end - one.stored->begin + block_size - 1) / block_size;
    first_blocks.push_back(first_blocks.back() + static_cast<std::int64_t>(blocks));
  }
  std::vector<std::uint64_t> hashes(first_blocks.back());

  run_tasks(first_blocks.back(), [&](std::int64_t block) {
    const auto index = std::ranges::upper_bound(first_blocks, block) - first_blocks.begin() - 1;
    const auto& [key, stored, destination] = transfers[index];
    const std::uint64_t offset = static_cast<std::uint64_t>(block - first_blocks[index]) * block_size;
    const std::size_t count = std::min(block_size, stored->end - stored->begin - offset);
    std::optional<Scratch<char>> buffer;
    char* bytes = destination != nullptr ? destination + offset : buffer.emplace(count).data();
    file_.read(header_.data_start + stored->begin + offset, bytes, count);
    if (header_.has_checksums) hashes[block] = hash_bytes(bytes, count);
    if (destination != nullptr && stored->dtype == bool_) {
      for (char& byte : std::span(bytes, count)) byte = byte != 0 ? 1 : 0;
    }
  });

  for (std::size_t i = 0; header_.has_checksums && i < transfers.size(); ++i) {
    const auto own = std::span(hashes).subspan(first_blocks[i], first_blocks[i + 1] - first_blocks[i]);
    if (combined_checksum(own) != transfers[i].stored->checksum) {
      fail<DamagedFileError>(name(), "it is damaged: the checksum of '{}' does not match", *transfers[i].key);
    }
  }
}

Tensor SafetensorsReader::read(const std::string& key) const {
  const StoredTensor& stored = find(key);
  return from_writer(stored.shape, stored.dtype, [&](void* bytes) { read_into(key, bytes); });
}

void SafetensorsReader::read_into(const std::string& key, void* bytes) const {
  transfer({{&key, &find(key), static_cast<char*>(bytes)}});
}

void SafetensorsReader::verify(const std::function<bool(const std::string&)>& is_exempt) const {
  std::vector<Transfer> transfers;
  for (const auto& [key, stored] : header_.tensors) {
    if (!is_exempt(key)) transfers.push_back({&key, &stored, nullptr});
  }
  // In the file's order each thread reads one stretch, which the system can read ahead of.
  std::ranges::sort(transfers, {}, [](const Transfer& one) { return one.stored->begin; });
  transfer(transfers);
}

std::string write_safetensors(AtomicFile& file, std::map<std::string, Tensor> tensors,
                              SafetensorsOptions options) {
  const std::string& name = file.path().native();
  SafetensorsHeader header{
      .tensors = {}, .metadata = std::move(options.metadata), .has_checksums = options.checksums};
  const std::vector<std::string> order = lay_out(name, tensors, header);
  const std::uint64_t data_start = encode_header(name, header).size();

  const PauseTapes pause;
  for (const std::string& key : order) {
    // A copy only for a strided view or another device, and then of one tensor at a time.
    const Tensor dense = contiguous(tensors.extract(key).mapped().to(Device::cpu()));
    StoredTensor& stored = header.tensors.at(key);
    const std::span elements(static_cast<const char*>(dense.bytes()), stored.end - stored.begin);
    stored.checksum = write_blocks(file, data_start + stored.begin, elements, header.has_checksums);
  }
  const std::string bytes = encode_header(name, header);
  file.write(0, bytes.data(), bytes.size());
  return header.has_checksums ? header_checksum(bytes) : "";
}

}  // namespace detail

std::map<std::string, Tensor> load_safetensors(const std::filesystem::path& path) {
  const detail::SafetensorsReader reader(path);
  std::map<std::string, Tensor> tensors;
  for (const auto& entry : reader.header().tensors) tensors.emplace(entry.first, reader.read(entry.first));
  return tensors;
}

void save_safetensors(const std::filesystem::path& path, const std::map<std::string, Tensor>& tensors) {
  detail::AtomicFile file(path);
  detail::write_safetensors(file, tensors, {});
  file.commit();
}

}  // namespace reel
