#include "lib/io/json.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "lib/core/fail.hpp"
#include "lib/io/file.hpp"

namespace reel::detail {
namespace {

constexpr std::int64_t deepest_nesting = 8;

struct Outline {
  std::int64_t depth = 0;
  std::size_t top_level_keys = 0;
};

/// What the parser does not tell: it nests until memory runs out, and lets a repeated key win silently.
Outline outline_of(std::string_view text) {
  Outline outline;
  std::int64_t depth = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') {
      in_string = !in_string;
    } else if (in_string) {
      if (c == '\\') ++i;
    } else if (c == '{' || c == '[') {
      outline.depth = std::max(outline.depth, ++depth);
    } else if (c == '}' || c == ']') {
      --depth;
    } else if (c == ':' && depth == 1) {
      ++outline.top_level_keys;
    }
  }
  return outline;
}

}  // namespace

Json parse_json_object(const std::string& file, const char* what, std::string_view text) {
  const Outline outline = outline_of(text);
  if (outline.depth > deepest_nesting) {
    fail<DamagedFileError>(file, "{} is nested more than {} deep", what, deepest_nesting);
  }
  Json document = Json::parse(text.begin(), text.end(), nullptr, false);
  // The parser takes a zero byte for the end.
  if (!document.is_object() || text.find('\0') != std::string_view::npos) {
    fail<DamagedFileError>(file, "{} is not a JSON object", what);
  }
  if (document.size() != outline.top_level_keys) fail<DamagedFileError>(file, "{} lists a name twice", what);
  return document;
}

bool is_utf8(std::string_view text) {
  try {
    return !Json(std::string(text)).dump().empty();
  } catch (const Json::type_error&) {
    return false;
  }
}

std::string lenient_json_string(std::string_view text) {
  return Json(std::string(text)).dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string json_string(std::string_view text) {
  try {
    return Json(std::string(text)).dump();
  } catch (const Json::type_error&) {
    fail<ValueError>("safetensors", "the name {} is not valid UTF-8", lenient_json_string(text));
  }
}

std::string json_strings(const std::vector<std::string>& texts) {
  std::string list;
  for (const std::string& text : texts) list.append(list.empty() ? "" : ",").append(json_string(text));
  return '[' + list + ']';
}

JsonObject& JsonObject::add(std::string_view key, std::string_view value) {
  members_.append(members_.empty() ? "" : ",").append(json_string(key)).append(":").append(value);
  return *this;
}

}  // namespace reel::detail
