#include "lib/checkpoint/object_graph.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <utility>

#include "lib/core/fail.hpp"
#include "lib/io/json.hpp"
#include "lib/io/json_view.hpp"

namespace reel::detail {
namespace {

using Kind = GraphNode::Kind;

constexpr const char* version_key = "reel.format_version";
constexpr const char* graph_key = "reel.object_graph";
constexpr const char* counter_key = "reel.save_counter";
constexpr const char* format_version = "1";

constexpr std::array<const char*, 11> kind_names{"object",   "alias",  "none",    "text",   "list", "map",
                                                 "variable", "tensor", "numbers", "uint64", "bytes"};

std::string encode_node(const GraphNode& node) {
  JsonObject object;
  object.add("kind", json_string(name_of(node.kind)));
  if (node.kind == Kind::alias) object.add("of", json_string(node.text));
  if (node.kind == Kind::text) object.add("text", json_string(node.text));
  if (node.kind == Kind::list) object.add("size", std::to_string(node.size));
  if (node.kind == Kind::map) object.add("names", json_strings(node.names));
  return object.text();
}

GraphNode decode_node(const std::string& file, const std::string& path, const JsonView& object) {
  const auto refuse = [&] {
    fail<DamagedFileError>(file, "the object graph's entry for '{}' is malformed", path);
  };
  const auto text_of = [&](const JsonView& value) {
    std::optional<std::string> text = value.string();
    if (!text) refuse();
    return std::move(text).value_or("");
  };
  const std::string kind = text_of(object["kind"]);
  const auto index = static_cast<std::size_t>(std::ranges::find(kind_names, kind) - kind_names.begin());
  if (index == kind_names.size())
    fail<IoError>(file, "it holds a '{}', which this version of reel lacks", kind);

  GraphNode node{static_cast<Kind>(index)};
  if (node.kind == Kind::alias) node.text = text_of(object["of"]);
  if (node.kind == Kind::text) node.text = text_of(object["text"]);
  if (node.kind == Kind::list) {
    const std::int64_t size = object["size"].count().value_or(-1);
    if (size < 0) refuse();
    node.size = static_cast<std::size_t>(size);
  }
  if (node.kind == Kind::map) {
    const JsonView names = object["names"];
    if (!names.is_array()) refuse();
    names.for_each(
        [&](const std::string& /*key*/, const JsonView& name) { node.names.push_back(text_of(name)); });
  }
  return node;
}

void require_sound_aliases(const std::string& file, const ObjectGraph& graph) {
  for (const auto& [path, node] : graph) {
    if (node.kind != Kind::alias) continue;
    const auto target = graph.find(node.text);
    if (target == graph.end() ||
        (target->second.kind != Kind::object && target->second.kind != Kind::variable)) {
      fail<DamagedFileError>(file, "'{}' is an alias of '{}', which is no object or variable", path,
                             node.text);
    }
  }
}

}  // namespace

const char* name_of(Kind kind) { return kind_names.at(static_cast<std::size_t>(kind)); }

const PathAndNode* resolve(const ObjectGraph& graph, const std::string& path) {
  auto found = graph.find(path);
  if (found == graph.end()) return nullptr;
  if (found->second.kind == Kind::alias) found = graph.find(found->second.text);
  return &*found;
}

Metadata encode_metadata(const ObjectGraph& graph, std::int64_t save_counter) {
  JsonObject nodes;
  for (const auto& [path, node] : graph) nodes.add(path, encode_node(node));
  return {
      {version_key, format_version}, {graph_key, nodes.text()}, {counter_key, std::to_string(save_counter)}};
}

ObjectGraph decode_graph(const std::string& file, const SafetensorsHeader& header) {
  const Metadata& metadata = header.metadata;
  if (metadata.contains(version_key) && metadata.at(version_key) != format_version) {
    fail<IoError>(file, "it is a checkpoint of format version {}, but this version of reel reads only {}",
                  metadata.at(version_key), format_version);
  }
  if (!header.has_checksums || !metadata.contains(version_key) || !metadata.contains(graph_key)) {
    fail<DamagedFileError>(file, "it is not a reel checkpoint; plain tensors are read by load_safetensors");
  }
  const JsonView nodes = JsonView::object_in(file, "the object graph", metadata.at(graph_key));
  ObjectGraph graph;
  nodes.for_each([&](const std::string& path, const JsonView& node) {
    if (!graph.emplace(path, decode_node(file, path, node)).second) nodes.fail_repeated(path);
  });
  require_sound_aliases(file, graph);
  return graph;
}

std::int64_t decode_save_counter(const std::string& file, const SafetensorsHeader& header) {
  const std::string text = header.metadata.contains(counter_key) ? header.metadata.at(counter_key) : "";
  std::int64_t counter = -1;
  std::from_chars(text.data(), text.data() + text.size(), counter);
  if (counter < 0 || counter >= number_limit || text != std::to_string(counter)) {
    fail<DamagedFileError>(file, "its save counter is '{}', which is no count", text);
  }
  return counter;
}

}  // namespace reel::detail
