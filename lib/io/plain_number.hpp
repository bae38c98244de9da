// Numbers as programs write them, whatever the locale.
#pragma once

#include <charconv>
#include <cmath>
#include <optional>
#include <string_view>
#include <type_traits>

namespace reel::detail {

/// The value of all of `text`, correctly rounded; none if it is no number, or too large for `T`.
template <class T>
std::optional<T> plain_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  T value = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (stop != text.data() + text.size()) return std::nullopt;
  if (error == std::errc()) return value;
  if constexpr (std::is_same_v<T, double>) {
    // from_chars reports a number that rounds to zero as it does an overflow.
    const std::optional<long double> wide = plain_number<long double>(text);
    if (wide && std::abs(*wide) < 1) return static_cast<double>(*wide);
  }
  return std::nullopt;
}

}  // namespace reel::detail
