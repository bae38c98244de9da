// What a checkpoint says about itself in the safetensors metadata. See docs/checkpoint-format.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "lib/io/safetensors_header.hpp"

namespace reel::detail {

struct GraphNode {
  /// Those from `variable` to `bytes` have a tensor of the same path.
  enum class Kind : std::uint8_t {
    object,
    alias,
    none,
    text,
    list,
    map,
    variable,
    tensor,
    numbers,
    uint64,
    bytes
  };

  Kind kind = Kind::none;
  /// A text's content, or the path at which an alias's object or variable is stored.
  std::string text = {};
  /// A list's length.
  std::size_t size = 0;
  /// The names of a map's items.
  std::vector<std::string> names = {};
};

/// By path. A child's path is its parent's, a dot, and its name or position.
using ObjectGraph = std::map<std::string, GraphNode>;

inline std::string child_path(const std::string& parent, const std::string& name) {
  return parent + '.' + name;
}

/// `slot` is the optimizer's path, a dot, and the slot's name.
inline std::string slot_path(const std::string& variable, const std::string& slot) {
  return variable + '@' + slot;
}

const char* name_of(GraphNode::Kind kind);

using PathAndNode = ObjectGraph::value_type;

/// The node for `path`, following an alias; null if there is none.
const PathAndNode* resolve(const ObjectGraph& graph, const std::string& path);

/// Counters and checkpoints' numbers stay below this, so that counting on cannot overflow.
inline constexpr std::int64_t number_limit = std::int64_t{1} << 62;

Metadata encode_metadata(const ObjectGraph& graph, std::int64_t save_counter);
/// Throws DamagedFileError if the file is no checkpoint, but a plain IoError if it has another format
/// version.
ObjectGraph decode_graph(const std::string& file, const SafetensorsHeader& header);
std::int64_t decode_save_counter(const std::string& file, const SafetensorsHeader& header);

}  // namespace reel::detail
