// JSON from files, which cannot be trusted. It is read where it lies: a tree would take many times the text's
// memory before any limit could be applied.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace reel::detail {

/// One value of a text, which must outlive it. Faults throw DamagedFileError. Strings and numbers are checked
/// when they are read.
class JsonView {
 public:
  /// Throws unless `text` is one shallow object. `file` and `what` name it in errors.
  static JsonView object_in(std::string_view file, std::string_view what, std::string_view text);

  bool is_object() const { return text_.starts_with('{'); }
  bool is_array() const { return text_.starts_with('['); }
  bool is_null() const { return text_ == "null"; }
  /// These give none for any other value. A count is an integer from 0 to 2^63 - 1.
  std::optional<std::string> string() const;
  std::optional<std::int64_t> count() const;

  /// Visits an object's members, repeated ones too, or an array's items, whose keys are empty.
  void for_each(const std::function<void(const std::string& key, const JsonView& value)>& visit) const;
  /// An object's member, or null if there is none. Throws if there are two.
  JsonView operator[](std::string_view key) const;

  [[noreturn]] void fail_repeated(std::string_view key) const;

 private:
  using Visit = std::function<void(const JsonView& key, const JsonView& value)>;

  JsonView(std::string_view file, std::string_view what, std::string_view text)
      : file_(file), what_(what), text_(text) {}

  [[noreturn]] void fail_syntax() const;
  /// Removes the first value of `rest`, showing its own members or items to `visit`, if there is one.
  JsonView take(std::string_view& rest, int depth, const Visit& visit = {}) const;
  void take_parts(std::string_view& rest, char close, int depth, const Visit& visit) const;

  std::string_view file_, what_, text_;
};

}  // namespace reel::detail
