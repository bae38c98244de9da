// Assigning a checkpoint file's values to live objects.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <set>
#include <string>
#include <unordered_set>
#include <vector>

#include "lib/checkpoint/object_graph.hpp"
#include "lib/io/safetensors_file.hpp"
#include "reel/checkpoint.hpp"

namespace reel::detail {

/// Says which members a step of a restore is for.
struct Recipients {
  const std::vector<Checkpoint::Entry>& entries;
  /// The entries before this one have had their turn.
  std::size_t first_new = 0;
  /// Whether members of those receive the values that nothing has received yet.
  bool fills_gaps = false;
};

/// One restore, which goes on until the next: entries may be added meanwhile.
struct Restoration {
  /// Of no file.
  Restoration() = default;
  Restoration(const std::filesystem::path& path, RestoreOptions restore_options);
  Restoration(const Restoration&) = delete;
  Restoration& operator=(const Restoration&) = delete;
  ~Restoration();

  /// Warns of what did not match, unless that was expected or has been said.
  void warn_once() noexcept;

  /// All or nothing, within what RestoreOptions says. The first call checks the whole file.
  void assign(const Recipients& recipients);

  bool has_values_left() const { return matched_paths.size() < graph.size(); }
  /// The paths of the stored values that nothing received.
  std::vector<std::string> unused() const;
  /// Says what did not match, in live objects and perhaps in the file; empty if all did.
  std::string mismatches(bool with_unused) const;

  /// Empty if there was no file.
  std::string name;
  /// Open while has_values_left().
  std::unique_ptr<SafetensorsReader> file;
  ObjectGraph graph;
  RestoreOptions options;

  std::set<std::string> matched_paths;
  std::unordered_set<std::uint64_t> restored_variables;
  /// The paths of the live members that received nothing.
  std::vector<std::string> missing;
  bool verified = false;
  bool should_warn = false;
};

}  // namespace reel::detail
