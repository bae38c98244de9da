#include "lib/io/csv/cells.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <span>

#include "lib/io/plain_number.hpp"
#include "lib/io/text_file.hpp"

namespace reel::detail::csv {
namespace {

using Words = std::span<const std::string_view>;

constexpr std::array<std::string_view, 11> missing_words{"",     "NA",   "N/A",  "n/a", "#N/A", "<NA>",
                                                         "NULL", "null", "None", "\\N", "?"};
constexpr std::array<std::string_view, 2> minus_signs{"-", "\u2212"};
constexpr std::array<std::string_view, 6> group_marks{" ", "\u00A0", "\u202F", "\u2009", "'", "\u2019"};
constexpr std::array<std::string_view, 14> dressings{
    "$", "\u20AC", "\u00A3", "\u00A5", "\u20B9", "%", "(", ")", "-", "\u2212", " ", "\u00A0", "\u202F", "'"};

bool is_digit(char c) { return c >= '0' && c <= '9'; }

std::size_t leading_digits(std::string_view text) {
  return std::ranges::find_if_not(text, is_digit) - text.begin();
}

/// The one of `words` that `text` starts with, or nothing.
std::string_view prefix_among(std::string_view text, Words words) {
  const auto found =
      std::ranges::find_if(words, [&](std::string_view word) { return text.starts_with(word); });
  return found == words.end() ? std::string_view() : *found;
}

/// Reads a number with that decimal mark, and perhaps with its thousands in groups.
std::optional<double> local_number(std::string_view text, char decimal) {
  std::array<char, 128> plain;
  if (text.size() > plain.size()) return std::nullopt;
  char* end = plain.data();
  const auto keep = [&](std::size_t count) {
    end = std::copy_n(text.begin(), count, end);
    text.remove_prefix(count);
  };

  if (const std::string_view minus = prefix_among(text, minus_signs); !minus.empty()) {
    *end++ = '-';
    text.remove_prefix(minus.size());
  } else if (text.starts_with('+')) {
    keep(1);
  }
  const std::string_view other = decimal == '.' ? "," : ".";
  const std::size_t first_group = leading_digits(text);
  const bool may_be_grouped = first_group >= 1 && first_group <= 3 && text.front() != '0';
  keep(first_group);
  const std::string_view mark = text.starts_with(other) ? other : prefix_among(text, group_marks);
  while (may_be_grouped && !mark.empty() && text.starts_with(mark)) {
    text.remove_prefix(mark.size());
    if (leading_digits(text) != 3) return std::nullopt;
    keep(3);
  }
  if (text.starts_with(other)) return std::nullopt;
  if (text.starts_with(decimal)) {
    *end++ = '.';
    text.remove_prefix(1);
  }
  keep(text.size());
  return plain_number<double>({plain.data(), end});
}

/// For a finite number as a program writes it.
Kind plain_kind(std::string_view text, double value) {
  if (text.front() == '-' || text.front() == '+') text.remove_prefix(1);
  const std::size_t digits = leading_digits(text);
  if (digits == text.size()) {
    if (std::abs(value) < 0x1p53) return Kind::number;
    // Past 64 bits it is a measurement written out in full, rather than a count or an identifier.
    const std::optional<std::uint64_t> exact = plain_number<std::uint64_t>(text);
    const bool is_rounded =
        exact && (std::abs(value) >= 0x1p64 || static_cast<std::uint64_t>(std::abs(value)) != *exact);
    return is_rounded ? Kind::long_integer : Kind::number;
  }
  if (text[digits] != '.') return Kind::number;
  const bool may_be_grouped = text.size() == digits + 4 && digits >= 1 && digits <= 3 &&
                              text.front() != '0' && leading_digits(text.substr(digits + 1)) == 3;
  return may_be_grouped ? Kind::ambiguous_point : Kind::decimal_point;
}

Reading read_local(std::string_view text, std::optional<char> decimal) {
  if (std::ranges::find(missing_words, text) != missing_words.end()) return {Kind::missing};
  // Most words stop here.
  if (!is_digit(text.back()) && text.back() != ',' && text.back() != '.') return {Kind::word};
  const auto with = [&](char mark) {
    return decimal.value_or(mark) == mark ? local_number(text, mark) : std::nullopt;
  };
  const std::optional<double> point = with('.');
  const std::optional<double> comma = with(',');
  if (!point && !comma) return {Kind::word};
  const double value = point ? *point : *comma;
  if (decimal || point == comma) return {Kind::number, value};
  if (point && comma)
    return {text.find(',') == std::string_view::npos ? Kind::ambiguous_point : Kind::ambiguous_comma, value};
  return {point ? Kind::decimal_point : Kind::decimal_comma, value};
}

}  // namespace

Reading read_cell(std::string_view text, const CsvOptions& options) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  if (text.empty() || std::ranges::find(options.missing, text) != options.missing.end())
    return {Kind::missing};

  if (const std::optional<double> value = plain_number<double>(text)) {
    if (!std::isfinite(*value)) return {Kind::missing, *value};
    const Kind kind = plain_kind(text, *value);
    if (!options.decimal || kind == Kind::number || kind == Kind::long_integer) return {kind, *value};
    if (*options.decimal == '.') return {Kind::number, *value};
  }
  return read_local(text, options.decimal);
}

bool is_dressed_number(std::string_view text) {
  for (std::size_t size = 0; size != text.size();) {
    size = text.size();
    text.remove_prefix(prefix_among(text, dressings).size());
    for (const std::string_view dressing : dressings) {
      if (text.ends_with(dressing)) text.remove_suffix(dressing.size());
    }
  }
  return local_number(text, '.') || local_number(text, ',');
}

}  // namespace reel::detail::csv
