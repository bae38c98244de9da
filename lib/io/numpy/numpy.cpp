#include "reel/io/numpy.hpp"

#include <fmt/format.h>

#include <string_view>
#include <utility>

#include "lib/core/fail.hpp"
#include "lib/io/content_reader.hpp"
#include "lib/io/excerpt.hpp"
#include "lib/io/json.hpp"
#include "lib/io/numpy/npy_header.hpp"
#include "lib/io/numpy/zip_reader.hpp"
#include "lib/io/numpy/zip_writer.hpp"
#include "reel/autograd/tape.hpp"
#include "reel/ops/manipulation.hpp"

namespace reel {

using namespace detail;

namespace {

constexpr std::string_view extension = ".npy";

/// A copy only for a strided view or another device.
Tensor dense_on_host(const Tensor& x) {
  const PauseTapes pause;
  return contiguous(x.to(Device::cpu()));
}

std::size_t size_in_bytes(const Tensor& x) {
  return static_cast<std::size_t>(x.size()) * itemsize(x.dtype());
}

using Members = std::map<std::string, ZipEntry>;

Members arrays_in(const ZipReader& archive) {
  Members arrays;
  for (const ZipEntry& entry : archive.entries()) {
    std::string_view name = entry.name;
    // Folders and macOS's attributes come from packing the arrays again by hand.
    if ((name.ends_with('/') && entry.size == 0) || name.starts_with("__MACOSX/")) continue;
    if (name.ends_with(extension)) name.remove_suffix(extension.size());
    if (!arrays.emplace(name, entry).second) {
      fail<IoError>(archive.name(), "it holds two arrays named {}", excerpt(name));
    }
  }
  return arrays;
}

Members select(const std::string& file, const Members& arrays, const std::vector<std::string>& names) {
  Members selected;
  for (const std::string& name : names) {
    const auto found = arrays.find(name);
    if (found == arrays.end()) {
      std::vector<std::string> present;
      for (const auto& array : arrays) present.push_back(array.first);
      fail<IoError>(file, "it has no array {}; it has {}", excerpt(name), excerpts(present));
    }
    selected.insert(*found);
  }
  return selected;
}

void require_member_name(const std::string& subject, const std::string& name) {
  constexpr std::size_t longest = 65535 - extension.size();
  if (name.size() > longest || name.find('\0') != std::string::npos || !is_utf8(name) ||
      name.starts_with("__MACOSX/")) {
    fail<ValueError>(subject,
                     "a name must be UTF-8 of at most {} bytes, none zero, and not start with __MACOSX/",
                     longest);
  }
}

}  // namespace

Tensor load_npy(const std::filesystem::path& path, LoadOptions options) {
  const InputFile file(path);
  ContentReader content(file, options.max_unpacked_bytes);
  return read_array(content, read_npy_header);
}

void save_npy(const std::filesystem::path& path, const Tensor& x) {
  const std::string header = encode_npy_header(path.native(), x);
  const Tensor dense = dense_on_host(x);
  AtomicFile file(path);
  file.write(0, header.data(), header.size());
  file.write(header.size(), dense.bytes(), size_in_bytes(dense));
  file.commit();
}

std::map<std::string, Tensor> load_npz(const std::filesystem::path& path, const LoadNpzOptions& options) {
  const InputFile file(path);
  const std::uint64_t limit = unpacking_limit(file, options.max_unpacked_bytes);
  ZipReader archive(file);
  Members arrays = arrays_in(archive);
  if (!options.names.empty()) arrays = select(file.name(), arrays, options.names);

  std::uint64_t room = limit;
  for (const auto& [name, entry] : arrays) {
    if (entry.size > room) fail_unpacking_limit(file.name(), limit);
    room -= entry.size;
  }
  std::map<std::string, Tensor> tensors;
  for (const auto& [name, entry] : arrays)
    tensors.emplace(name, read_array(*archive.open(entry), read_npy_header));
  return tensors;
}

void save_npz(const std::filesystem::path& path, const std::map<std::string, Tensor>& tensors,
              SaveNpzOptions options) {
  std::vector<ZipContent> members;
  members.reserve(tensors.size());
  for (const auto& [name, tensor] : tensors) {
    const std::string subject = fmt::format("{}, array {}", path.native(), excerpt(name));
    require_member_name(subject, name);
    std::string header = encode_npy_header(subject, tensor);
    members.push_back({.name = name + std::string(extension),
                       .header = std::move(header),
                       .data_size = size_in_bytes(tensor),
                       .data = [x = tensor] { return dense_on_host(x); }});
  }
  write_zip(path, members, options.compress);
}

}  // namespace reel
