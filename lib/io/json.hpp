// JSON from files, which cannot be trusted. nlohmann-json is slow to compile, so its parser and writer are
// instantiated in json.cpp alone, and only the files that read a document's parts include it.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace reel::detail {

using Json = nlohmann::json;

/// Throws DamagedFileError, naming `file` and `what`, unless `text` is a shallow object without repeated
/// keys.
Json parse_json_object(const std::string& file, const char* what, std::string_view text);

bool is_utf8(std::string_view text);

/// A JSON string. Throws ValueError unless `text` is UTF-8.
std::string json_string(std::string_view text);
/// The same for any bytes: what is not UTF-8 becomes the replacement character.
std::string lenient_json_string(std::string_view text);
std::string json_strings(const std::vector<std::string>& texts);

/// Composes an object, keeping the order of its members.
class JsonObject {
 public:
  /// `value` is JSON already.
  JsonObject& add(std::string_view key, std::string_view value);
  std::string text() const { return '{' + members_ + '}'; }

 private:
  std::string members_;
};

}  // namespace reel::detail
