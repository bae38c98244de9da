// What a cell holds: a number in one of the ways people write them, nothing, or text.
#pragma once

#include <cstdint>
#include <limits>
#include <string_view>

#include "reel/io/csv.hpp"

namespace reel::detail::csv {

enum class Kind : std::uint8_t {
  /// Empty, or a word that suits numbers and text alike, such as NA or Inf.
  missing,
  word,
  /// The same number whichever the decimal mark is.
  number,
  /// A number only if the decimal mark is that one.
  decimal_point,
  decimal_comma,
  /// Such as 1.234 and 1,234: a different number with each. The value is that with a decimal point.
  ambiguous_point,
  ambiguous_comma,
  /// An integer that float64 rounds.
  long_integer,
};
inline constexpr std::size_t kind_count = 8;

constexpr bool is_number(Kind kind) { return kind >= Kind::number; }

struct Reading {
  Kind kind = Kind::word;
  double value = std::numeric_limits<double>::quiet_NaN();
};

/// Given the option `decimal`, no kind depends on the mark.
Reading read_cell(std::string_view text, const CsvOptions& options);

/// Whether it is a number but for a currency, a percent sign, or an accountant's way to write a minus.
bool is_dressed_number(std::string_view text);

}  // namespace reel::detail::csv
