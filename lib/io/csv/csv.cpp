#include "reel/io/csv.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "lib/core/fail.hpp"
#include "lib/io/byte_source.hpp"
#include "lib/io/csv/columns.hpp"
#include "lib/io/excerpt.hpp"
#include "lib/io/text_file.hpp"
#include "reel/ops/creation.hpp"

namespace reel {

using namespace detail;
using namespace detail::csv;

namespace {

constexpr std::array<std::string_view, 12> summary_labels{"total",  "totals",  "grand total", "subtotal",
                                                          "sum",    "average", "mean",        "summe",
                                                          "gesamt", "somme",   "totale",      "totaal"};

void require_sensible(const CsvOptions& options) {
  if (options.decimal && *options.decimal != '.' && *options.decimal != ',') {
    fail<ValueError>("load_csv", ".decimal must be '.' or ',', not {}", excerpt({&*options.decimal, 1}));
  }
  if (const char c = options.separator.value_or(',');
      c == '"' || c == '\n' || c == '\r' || c == 0 || static_cast<unsigned char>(c) > 127) {
    fail<ValueError>("load_csv", ".separator must be an ASCII character other than a quote or a line end");
  }
  if (std::min({options.skip_lines.value_or(0), options.skip_after_header, options.skip_footer.value_or(0)}) <
      0) {
    fail<ValueError>("load_csv", ".skip_lines, .skip_after_header and .skip_footer cannot be negative");
  }
  if (options.skip_after_header > 0 && options.header == false) {
    fail<ValueError>("load_csv", ".skip_after_header needs a header; without one, set .skip_lines");
  }
}

/// The rows of data, each with the table's width.
class DataRows {
 public:
  DataRows(const Layout& layout, const CsvOptions& options)
      : layout_(layout), options_(options), reader_(layout.data) {}

  bool next(Record& record) {
    const std::int64_t line = reader_.line;
    if (!(options_.keep_empty_rows == true ? reader_.next(record) : reader_.next_filled(record)))
      return false;
    if (record.line != line && layout_.width == 1 && !options_.keep_empty_rows) {
      fail<IoError>(reader_.file,
                    "line {} is empty, which in a table of one column may be a missing cell or no row; set "
                    ".keep_empty_rows to true or false",
                    line);
    }
    if (record.cells.size() != layout_.width) fit(record);
    return true;
  }

 private:
  void fit(Record& record) const {
    const bool may_pad = options_.pad_short_rows && record.used() <= layout_.width;
    if (!may_pad && !record.is_empty()) {
      const bool is_short = record.cells.size() < layout_.width;
      fail<IoError>(
          reader_.file, "line {} has {} cells separated by {}, but line {} has {}; {}", record.line,
          record.cells.size(), excerpt({&reader_.separator, 1}), layout_.typical_line, layout_.width,
          is_short ? "set .pad_short_rows if the rest are missing, .skip_lines or .skip_footer if it is "
                     "not data, or else .separator"
                   : "a cell that holds the separator needs quotes");
    }
    record.cells.resize(layout_.width);
  }

  const Layout& layout_;
  const CsvOptions& options_;
  RecordReader reader_;
};

/// Every cell read as a number, and what was seen on the way.
struct Survey {
  std::vector<double> values;
  std::vector<Column> columns;
  std::int64_t rows = 0, last_line = 0;
};

Survey survey(const Layout& layout, const CsvOptions& options, std::uint64_t limit) {
  const std::string_view text = layout.data.rest;
  // A cell takes a byte of text at least, unless it is padding.
  const std::size_t most_cells = std::max<std::uint64_t>(text.size() + 1, limit / sizeof(double));
  const auto lines = static_cast<std::size_t>(std::ranges::count(text, '\n')) + 1;
  const bool pads = options.pad_short_rows || options.keep_empty_rows == true;
  if (pads && lines - 1 > most_cells / layout.width)
    fail_unpacking_limit(std::string(layout.data.file), limit);

  Survey result{.values = {}, .columns = std::vector<Column>(layout.width)};
  result.values.reserve(std::min(lines * layout.width, text.size() + 1));
  Record record;
  for (DataRows rows(layout, options); rows.next(record); ++result.rows) {
    for (std::size_t i = 0; i < layout.width; ++i) {
      const Reading reading = read_cell(record.cells[i].text, options);
      result.columns[i].note(reading.kind, record.line, record.cells[i].text);
      result.values.push_back(reading.value);
    }
    result.last_line = record.line;
  }
  return result;
}

/// Where the header and the rows differ in width, all that the longer has more must be empty.
void require_header_fits(const Layout& layout, const std::vector<Column>& columns) {
  if (!layout.header) return;
  const std::size_t cells = layout.header->cells.size();
  const bool has_more_data = std::any_of(columns.begin() + std::min(cells, columns.size()), columns.end(),
                                         [](const Column& column) { return column.is_filled; });
  if (has_more_data || layout.header->used() > layout.width) {
    fail<IoError>(layout.data.file,
                  "the header on line {} has {} cells, but line {} has {}; set .skip_lines if it is a title, "
                  ".pad_short_rows if rows end early, or else .separator",
                  layout.header->line, cells, layout.typical_line, layout.width);
  }
}

bool is_summary_label(std::string label) {
  if (label.ends_with(':')) label.pop_back();
  for (char& c : label) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return std::ranges::find(summary_labels, label) != summary_labels.end();
}

void refuse_totals(std::string_view file, std::int64_t last_line, const Table& table) {
  for (const auto& [name, cells] : table.text) {
    if (table.names.empty() || cells.size() < 2) return;
    if (is_summary_label(cells.back()) && std::ranges::count(cells, cells.back()) == 1) {
      fail<IoError>(
          file, "line {}, with {}, may sum up the rows above; set .skip_footer to 1, or to 0 if it is data",
          last_line, excerpt(cells.back()));
    }
  }
}

void gather_text(const Layout& layout, const CsvOptions& options, const Survey& seen, Table& table) {
  std::vector<std::pair<std::size_t, std::vector<std::string>*>> wanted;
  for (std::size_t i = 0; i < layout.width; ++i) {
    if (seen.columns[i].role != Role::text) continue;
    wanted.emplace_back(i, &table.text[seen.columns[i].name]).second->reserve(seen.rows);
  }
  Record record;
  for (DataRows rows(layout, options); !wanted.empty() && rows.next(record);) {
    for (const auto& [i, cells] : wanted) cells->push_back(record.cells[i].unescaped());
  }
}

/// Drops the other columns from the values, in place.
void gather_numbers(Survey seen, Table& table) {
  std::vector<std::size_t> wanted;
  for (std::size_t i = 0; i < seen.columns.size(); ++i) {
    if (seen.columns[i].role != Role::numbers) continue;
    wanted.push_back(i);
    table.names.push_back(seen.columns[i].name);
  }
  if (wanted.size() < seen.columns.size()) {
    std::size_t kept = 0;
    for (std::size_t row = 0; row < seen.values.size(); row += seen.columns.size()) {
      for (const std::size_t i : wanted) seen.values[kept++] = seen.values[row + i];
    }
    seen.values.resize(kept);
    seen.values.shrink_to_fit();
  }
  table.values = from_vector(std::move(seen.values), {seen.rows, wanted.size()});
}

/// The survey read 1.234 and 1,234 as having a decimal point.
void reread_with_decimal_comma(const Layout& layout, CsvOptions options, Survey& seen) {
  std::vector<std::size_t> unsure;
  for (std::size_t i = 0; i < layout.width; ++i) {
    const Column& column = seen.columns[i];
    if (column[Kind::ambiguous_point].count + column[Kind::ambiguous_comma].count > 0) unsure.push_back(i);
  }
  options.decimal = ',';
  Record record;
  DataRows rows(layout, options);
  for (std::size_t row = 0; !unsure.empty() && rows.next(record); row += layout.width) {
    for (const std::size_t i : unsure) seen.values[row + i] = read_cell(record.cells[i].text, options).value;
  }
}

}  // namespace

Table load_csv(const std::filesystem::path& path, const CsvOptions& options) {
  require_sensible(options);
  const InputFile file(path);
  const std::string text = read_text(file, options.encoding, options.max_unpacked_bytes);
  const Layout layout = find_layout(file.name(), text, options);
  Survey seen = survey(layout, options, unpacking_limit(file, options.max_unpacked_bytes));
  require_header_fits(layout, seen.columns);
  settle_columns(layout, options, seen.columns);
  if (has_decimal_comma(layout, seen.columns)) reread_with_decimal_comma(layout, options, seen);

  Table table;
  const std::int64_t last_line = seen.last_line;
  gather_text(layout, options, seen, table);
  gather_numbers(std::move(seen), table);
  if (!options.skip_footer) refuse_totals(file.name(), last_line, table);
  return table;
}

}  // namespace reel
