#include "lib/io/csv/doubts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <string>

#include "lib/core/fail.hpp"
#include "lib/io/excerpt.hpp"

namespace reel::detail::csv {
namespace {

constexpr std::string_view digits = "0123456789";

/// With each run of digits as one 0, so that all dates are alike.
std::string pattern_of(std::string_view text) {
  std::string pattern;
  for (const char c : text) {
    const bool is_digit = digits.find(c) != std::string_view::npos;
    if (!is_digit || !pattern.ends_with('0')) pattern += is_digit ? '0' : c;
  }
  return pattern;
}

bool shares_pattern(Rows rows, std::size_t column) {
  const std::string pattern = pattern_of(rows.front().cells[column].text);
  return std::ranges::any_of(rows.subspan(1), [&](const Row& row) {
    return column < row.cells.size() && pattern_of(row.cells[column].text) == pattern;
  });
}

bool is_whole(const Row& row) {
  return std::ranges::none_of(row.readings,
                              [](const Reading& cell) { return std::floor(cell.value) < cell.value; });
}

/// Whether it only rises or only falls.
bool is_ordered(const Row& row) {
  const auto always = [&](auto breaks_order) {
    return std::ranges::adjacent_find(row.readings, breaks_order, &Reading::value) == row.readings.end();
  };
  return always(std::ranges::greater_equal()) || always(std::ranges::less_equal());
}

/// Such as `-3,05`.
bool may_be_one_number(const Row& row) {
  if (row.cells.size() != 2) return false;
  const std::string_view whole = row.cells[0].text;
  const std::string_view fraction = row.cells[1].text;
  const std::string pattern = pattern_of(whole);
  const bool only_comma_between = whole.data() + whole.size() + 1 == fraction.data();
  return (pattern == "0" || pattern == "-0") && pattern_of(fraction) == "0" && only_comma_between;
}

}  // namespace

void doubt_header_of_text(std::string_view file, Rows rows) {
  const Row& first = rows.front();
  for (std::size_t column = 0; column < first.cells.size(); ++column) {
    if (first.kind(column) != Kind::word || !shares_pattern(rows, column)) continue;
    warn(
        fmt::format("{}: line {} is read as the header, but its {} is like the cells below; set .header to "
                    "true or false",
                    file, first.line, excerpt(first.cells[column].text)));
    return;
  }
}

void doubt_row_of_numbers(std::string_view file, Rows rows) {
  const Row& first = rows.front();
  if (first.numbers < 3 || first.numbers < first.cells.size() || rows.size() < 3) return;
  std::set<double> values;
  for (const Reading& cell : first.readings) values.insert(cell.value);
  if (values.size() < first.numbers) return;  // names differ

  const auto stands_out = [&](auto test) {
    return test(first) && std::ranges::none_of(rows.subspan(1), test);
  };
  // A series often starts from round numbers, with a zero among them, and a few rows can be in order by
  // chance.
  if ((!values.contains(0) && stands_out(is_whole)) ||
      (rows.size() * first.numbers >= 40 && stands_out(is_ordered))) {
    warn(
        fmt::format("{}: line {} is read as data, but is unlike the rows below and may be a header; set "
                    ".header to true or false",
                    file, first.line));
  }
}

void doubt_commas(std::string_view file, Rows rows, const CsvOptions& options) {
  if (!std::ranges::all_of(rows, may_be_one_number)) return;
  const auto doubt = [](const Row& row) {
    return fmt::format(
        "line {}: {} may be one number with a decimal comma; set .separator to ';' if so, or else to ','",
        row.line, excerpt(fmt::format("{},{}", row.cells[0].text, row.cells[1].text)));
  };
  if (options.decimal == ',') fail<IoError>(file, "{}", doubt(rows.front()));
  // Nobody writes the integers 05 and -0.
  const auto odd = std::ranges::find_if(rows, [](const Row& row) {
    return row.cells[0].text == "-0" || (row.cells[1].text.size() > 1 && row.cells[1].text.starts_with('0'));
  });
  if (odd != rows.end()) warn(fmt::format("{}: it is read as two columns, but on {}", file, doubt(*odd)));
}

}  // namespace reel::detail::csv
