// The names of numbered checkpoints.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>

#include "lib/checkpoint/object_graph.hpp"

namespace reel::detail {

inline std::string numbered_name(const std::string& stem, std::int64_t number) {
  return stem + '-' + std::to_string(number) + ".safetensors";
}

/// The inverse of numbered_name(); none for any other name.
inline std::optional<std::int64_t> number_in(const std::string& name, const std::string& stem) {
  if (name.size() <= stem.size()) return std::nullopt;
  std::int64_t number = -1;
  std::from_chars(name.data() + stem.size() + 1, name.data() + name.size(), number);
  const bool is_valid = number >= 0 && number < number_limit && name == numbered_name(stem, number);
  return is_valid ? std::optional(number) : std::nullopt;
}

}  // namespace reel::detail
