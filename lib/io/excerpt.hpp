// Quoting a file's content in a message.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace reel::detail {

/// The start of `text` in quotes, on one line.
inline std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 40;
  std::string quoted = "'";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool continues_character = (byte & 0xC0) == 0x80;
    if (quoted.size() > longest + (continues_character ? 3 : 0)) return quoted + "...'";
    if (c == '\t' || c == '\n') {
      quoted += c == '\t' ? "\\t" : "\\n";
    } else {
      quoted += byte < ' ' ? '?' : c;
    }
  }
  return quoted + "'";
}

/// The first few of `texts`, as a list.
inline std::string excerpts(const std::vector<std::string>& texts) {
  constexpr std::size_t most = 20;
  std::string list = texts.empty() ? "none" : excerpt(texts.front());
  for (std::size_t i = 1; i < texts.size() && i < most; ++i) list.append(", ").append(excerpt(texts[i]));
  return texts.size() > most ? list + " and " + std::to_string(texts.size() - most) + " more" : list;
}

}  // namespace reel::detail
