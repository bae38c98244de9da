// Writing JSON, and its strings both ways. nlohmann-json is slow to compile, so json.cpp alone includes it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace reel::detail {

/// The text of a JSON string, which starts and ends with its quotes; none if it is malformed.
std::optional<std::string> decode_json_string(std::string_view quoted);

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
