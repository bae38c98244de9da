#include "lib/io/json.hpp"

#include <nlohmann/json.hpp>
#include <utility>

#include "lib/core/fail.hpp"

namespace reel::detail {

using Json = nlohmann::json;

std::optional<std::string> decode_json_string(std::string_view quoted) {
  Json value = Json::parse(quoted.begin(), quoted.end(), nullptr, false);
  if (!value.is_string()) return std::nullopt;
  return std::move(value.get_ref<std::string&>());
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
