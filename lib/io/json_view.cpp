#include "lib/io/json_view.hpp"

#include <algorithm>

#include "lib/core/fail.hpp"
#include "lib/io/excerpt.hpp"
#include "lib/io/file.hpp"
#include "lib/io/json.hpp"
#include "lib/io/plain_number.hpp"

namespace reel::detail {
namespace {

constexpr int deepest_nesting = 8;

void skip_spaces(std::string_view& rest) {
  rest.remove_prefix(std::min(rest.find_first_not_of(" \t\r\n"), rest.size()));
}

bool accept(std::string_view& rest, char token) {
  skip_spaces(rest);
  const bool found = rest.starts_with(token);
  if (found) rest.remove_prefix(1);
  return found;
}

/// Of the string, number or word that `text` starts with; 0 if there is none.
std::size_t scalar_size(std::string_view text) {
  for (const std::string_view word : {"null", "true", "false"}) {
    if (text.starts_with(word)) return word.size();
  }
  if (!text.starts_with('"')) return std::min(text.find_first_not_of("0123456789+-.eE"), text.size());
  for (std::size_t at = 1; at < text.size(); at += text[at] == '\\' ? 2 : 1) {
    if (text[at] == '"') return at + 1;
  }
  return 0;
}

}  // namespace

JsonView JsonView::object_in(std::string_view file, std::string_view what, std::string_view text) {
  const JsonView value = JsonView(file, what, text).take(text, 0);
  skip_spaces(text);
  if (!value.is_object() || !text.empty()) value.fail_syntax();
  return value;
}

std::optional<std::string> JsonView::string() const {
  if (!text_.starts_with('"')) return std::nullopt;
  const auto is_plain = [](unsigned char c) { return c >= ' ' && c < 0x80 && c != '\\'; };
  if (std::ranges::all_of(text_, is_plain)) return std::string(text_.substr(1, text_.size() - 2));
  std::optional<std::string> text = decode_json_string(text_);
  if (!text) fail_syntax();
  return text;
}

std::optional<std::int64_t> JsonView::count() const {
  const bool starts_well = text_ == "0" || text_.find_first_of("123456789") == 0;
  return starts_well ? plain_number<std::int64_t>(text_) : std::nullopt;
}

void JsonView::for_each(const std::function<void(const std::string&, const JsonView&)>& visit) const {
  std::string_view rest = text_;
  take(rest, 0, [&](const JsonView& key, const JsonView& value) { visit(key.string().value_or(""), value); });
}

JsonView JsonView::operator[](std::string_view key) const {
  std::optional<JsonView> found;
  for_each([&](const std::string& name, const JsonView& value) {
    if (name != key) return;
    if (found) fail_repeated(key);
    found = value;
  });
  return found.value_or(JsonView(file_, what_, "null"));
}

void JsonView::fail_repeated(std::string_view key) const {
  fail<DamagedFileError>(file_, "{} lists {} twice", what_, excerpt(key));
}

void JsonView::fail_syntax() const { fail<DamagedFileError>(file_, "{} is not a JSON object", what_); }

JsonView JsonView::take(std::string_view& rest, int depth, const Visit& visit) const {
  skip_spaces(rest);
  const std::string_view start = rest;
  if (accept(rest, '{')) {
    take_parts(rest, '}', depth + 1, visit);
  } else if (accept(rest, '[')) {
    take_parts(rest, ']', depth + 1, visit);
  } else {
    rest.remove_prefix(scalar_size(rest));
  }
  if (rest.size() == start.size()) fail_syntax();
  return {file_, what_, start.substr(0, start.size() - rest.size())};
}

void JsonView::take_parts(std::string_view& rest, char close, int depth, const Visit& visit) const {
  if (depth > deepest_nesting) {
    fail<DamagedFileError>(file_, "{} is nested more than {} deep", what_, deepest_nesting);
  }
  for (bool is_first = true; !accept(rest, close); is_first = false) {
    if (!is_first && !accept(rest, ',')) fail_syntax();
    JsonView key(file_, what_, "");
    if (close == '}') {
      key = take(rest, depth);
      if (!key.text_.starts_with('"') || !accept(rest, ':')) fail_syntax();
    }
    const JsonView value = take(rest, depth);
    if (visit) visit(key, value);
  }
}

}  // namespace reel::detail
