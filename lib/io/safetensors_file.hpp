// Moving tensors between memory and a safetensors file, with no copy in between.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "lib/io/file.hpp"
#include "lib/io/safetensors_header.hpp"
#include "reel/tensor.hpp"

namespace reel::detail {

class SafetensorsReader {
 public:
  explicit SafetensorsReader(const std::filesystem::path& path) : file_(path), header_(read_header(file_)) {}

  const std::string& name() const { return file_.name(); }
  const SafetensorsHeader& header() const { return header_; }

  /// Leaves only the name and the header.
  void close() { file_.close(); }

  const StoredTensor& find(const std::string& key) const;
  /// These two check the tensor's checksum, if the file has them.
  Tensor read(const std::string& key) const;
  void read_into(const std::string& key, void* bytes) const;
  /// The check alone, through small buffers, of every tensor but those that `is_exempt` accepts.
  void verify(const std::function<bool(const std::string& key)>& is_exempt) const;

 private:
  struct Transfer;
  void transfer(const std::vector<Transfer>& transfers) const;

  InputFile file_;
  SafetensorsHeader header_;
};

struct SafetensorsOptions {
  Metadata metadata = {};
  bool checksums = false;
};

/// Fills the new `file`, which is left to commit, and lets go of each tensor once it is written. Returns the
/// header's checksum, if it has one.
std::string write_safetensors(AtomicFile& file, std::map<std::string, Tensor> tensors,
                              SafetensorsOptions options);

}  // namespace reel::detail
