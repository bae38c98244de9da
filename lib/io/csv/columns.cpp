#include "lib/io/csv/columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "lib/core/fail.hpp"
#include "lib/io/excerpt.hpp"

namespace reel::detail::csv {
namespace {

/// Names the columns that are part of the table. Separators around it leave others, without name or content.
void name_columns(const Layout& layout, const CsvOptions& options, std::vector<Column>& columns) {
  if (layout.header) {
    const std::vector<Cell>& cells = layout.header->cells;
    for (std::size_t i = 0; i < std::min(cells.size(), columns.size()); ++i)
      columns[i].name = cells[i].unescaped();
  }
  bool is_at_end = true;
  for (std::size_t i = columns.size(); i-- > 0;) {
    const bool is_vacant = columns[i].name.empty() && !columns[i].is_filled;
    is_at_end = is_at_end && is_vacant && i >= std::max<std::size_t>(options.names.size(), 1);
    if (is_at_end || (is_vacant && layout.header && options.names.empty())) columns[i].role = Role::none;
  }
  const auto count = static_cast<std::size_t>(
      std::ranges::count_if(columns, [](const Column& column) { return column.role != Role::none; }));
  if (!options.names.empty() && options.names.size() != count) {
    fail<ValueError>(layout.data.file, ".names has {} names, but the table has {} columns",
                     options.names.size(), count);
  }

  std::set<std::string_view> taken;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    std::string& name = columns[i].name;
    if (columns[i].role == Role::none) continue;
    if (!options.names.empty()) name = options.names[i];
    if (name.empty()) name = fmt::format("column_{}", i + 1);
    if (taken.insert(name).second) continue;
    if (!options.names.empty()) fail<ValueError>(layout.data.file, ".names has {} twice", excerpt(name));
    fail<IoError>(layout.data.file, "line {}: two columns are named {}; give each its own in .names",
                  layout.header->line, excerpt(name));
  }
}

std::set<std::string_view> listed_columns(std::string_view file, const char* option,
                                          const std::vector<std::string>& listed,
                                          const std::vector<Column>& columns) {
  std::set<std::string_view> unmatched(listed.begin(), listed.end());
  std::vector<std::string> names;
  for (const Column& column : columns) {
    if (unmatched.empty()) break;
    if (column.role == Role::none) continue;
    unmatched.erase(column.name);
    names.push_back(column.name);
  }
  if (!unmatched.empty()) {
    fail<ValueError>(file, "{} has {}, but the columns are {}", option, excerpt(*unmatched.begin()),
                     excerpts(names));
  }
  return {listed.begin(), listed.end()};
}

/// All the numbers of a column, as one tally.
Tally numbers_in(const Column& column) {
  Tally all;
  for (std::size_t kind = 0; kind < kind_count; ++kind) {
    const Tally& tally = column.tallies[kind];
    if (!is_number(static_cast<Kind>(kind)) || tally.count == 0) continue;
    const std::int64_t count = all.count + tally.count;
    if (all.count == 0 || tally.first_line < all.first_line) all = tally;
    all.count = count;
  }
  return all;
}

Role role_of(std::string_view file, const Column& column) {
  const Tally& words = column[Kind::word];
  const Tally numbers = numbers_in(column);
  if (words.count == 0) {
    if (const Tally& rounded = column[Kind::long_integer]; rounded.count > 0) {
      fail<IoError>(file,
                    "line {}: float64 would round {} in column {}; list the column in .text_columns, or in "
                    ".numeric_columns to accept that",
                    rounded.first_line, excerpt(rounded.first_text), excerpt(column.name));
    }
    return Role::numbers;
  }
  if (!column.has_real_word) {
    fail<IoError>(
        file,
        "line {}: {} in column {} is not a plain number; save it without its currency, percent sign or "
        "brackets and with any minus in front, check .decimal, or list the column in .text_columns",
        words.first_line, excerpt(words.first_text), excerpt(column.name));
  }
  if (numbers.count == 0) return Role::text;
  if (numbers.count < words.count) {
    fail<IoError>(
        file,
        "line {}: {} is a number, but column {} has text, such as {} on line {}; list the column in "
        ".text_columns or .numeric_columns",
        numbers.first_line, excerpt(numbers.first_text), excerpt(column.name), excerpt(words.first_text),
        words.first_line);
  }
  fail<IoError>(
      file,
      "line {}: {} is not a number, but column {} has numbers; list it in .missing or the column in "
      ".text_columns, or if the line is not data set {}",
      words.first_line, excerpt(words.first_text), excerpt(column.name),
      words.first_line < numbers.first_line ? ".skip_lines or .skip_after_header" : ".skip_footer");
}

}  // namespace

void settle_columns(const Layout& layout, const CsvOptions& options, std::vector<Column>& columns) {
  const std::string_view file = layout.data.file;
  name_columns(layout, options, columns);
  const auto text = listed_columns(file, ".text_columns", options.text_columns, columns);
  const auto numeric = listed_columns(file, ".numeric_columns", options.numeric_columns, columns);
  for (Column& column : columns) {
    if (column.role == Role::none) continue;
    if (text.contains(column.name) && numeric.contains(column.name)) {
      fail<ValueError>(file, "{} is in both .text_columns and .numeric_columns", excerpt(column.name));
    }
    if (text.contains(column.name)) {
      column.role = Role::text;
    } else if (!numeric.contains(column.name)) {
      column.role = role_of(file, column);
    }
  }
}

bool has_decimal_comma(const Layout& layout, const std::vector<Column>& columns) {
  // Between commas, 1.234 is what a program means by it, unless other cells cast doubt on that.
  const bool point_is_usual = layout.data.separator == ',' && layout.width > 1;
  const Tally* point = nullptr;
  const Tally* comma = nullptr;
  const Tally* open = nullptr;
  const Tally* usual = nullptr;
  const auto keep_earliest = [](const Tally*& earliest, const Tally& tally) {
    if (tally.count > 0 && (earliest == nullptr || tally.first_line < earliest->first_line))
      earliest = &tally;
  };
  for (const Column& column : columns) {
    if (column.role != Role::numbers) continue;
    keep_earliest(point, column[Kind::decimal_point]);
    keep_earliest(comma, column[Kind::decimal_comma]);
    keep_earliest(open, column[Kind::ambiguous_comma]);
    keep_earliest(point_is_usual ? usual : open, column[Kind::ambiguous_point]);
  }
  if (point != nullptr && comma != nullptr) {
    fail<IoError>(
        layout.data.file,
        "line {} has {}, which needs a decimal point, but line {} has {}, which needs a decimal comma; "
        "mend one, or list its column in .text_columns",
        point->first_line, excerpt(point->first_text), comma->first_line, excerpt(comma->first_text));
  }
  if (point != nullptr || comma != nullptr) open = comma != nullptr ? usual : nullptr;
  if (open != nullptr) {
    fail<IoError>(
        layout.data.file,
        "line {}: the mark in {} may be a decimal one or separate thousands; set .decimal to '.' or ','",
        open->first_line, excerpt(open->first_text));
  }
  return comma != nullptr;
}

}  // namespace reel::detail::csv
