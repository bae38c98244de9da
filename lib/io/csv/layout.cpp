#include "lib/io/csv/layout.hpp"

#include <algorithm>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "lib/core/fail.hpp"
#include "lib/io/csv/cells.hpp"
#include "lib/io/csv/doubts.hpp"
#include "lib/io/csv/sample_row.hpp"
#include "lib/io/excerpt.hpp"
#include "lib/io/plain_number.hpp"
#include "lib/io/text_file.hpp"

namespace reel::detail::csv {
namespace {

constexpr std::size_t sampled_rows = 100;
constexpr std::size_t sampled_cells = 4 * most_columns;

/// The first rows, as one separator splits them.
struct Sample {
  char separator = ',';
  std::vector<Row> rows;
  /// The commonest number of cells, if any row has several, and the rows that have it.
  std::size_t width = 1, regular_rows = 0;
  double share_of_numbers = 0;
};

bool next_row(RecordReader& reader, Row& row) {
  try {
    return reader.next_filled(row);
  } catch (const IoError&) {
    // It may be the wrong separator. If not, reading the data meets the fault again.
    return false;
  }
}

Sample take_sample(RecordReader reader, char separator, const CsvOptions& options) {
  reader.separator = separator;
  Sample sample{.separator = separator, .rows = {}};
  std::map<std::size_t, std::size_t> rows_by_width;
  std::size_t cells = 0;
  std::size_t numbers = 0;
  while (sample.rows.size() < sampled_rows && cells < sampled_cells) {
    Row row;
    if (!next_row(reader, row)) break;
    row.after = reader;
    for (const Cell& cell : row.cells) {
      const Kind kind = row.readings.emplace_back(read_cell(cell.text, options)).kind;
      row.numbers += is_number(kind) ? 1 : 0;
      row.words += kind == Kind::word ? 1 : 0;
      row.filled += cell.text.empty() ? 0 : 1;
    }
    const std::size_t width = row.cells.size();
    if (width > 1 && ++rows_by_width[width] >= sample.regular_rows) {
      sample.width = width;
      sample.regular_rows = rows_by_width[width];
    }
    cells += width;
    numbers += row.numbers;
    sample.rows.push_back(std::move(row));
  }
  if (cells > 0) sample.share_of_numbers = static_cast<double>(numbers) / static_cast<double>(cells);
  return sample;
}

void refuse_blank_separated(std::string_view file, Rows rows) {
  for (const Row& row : rows) {
    std::string_view text = row.cells.front().text;
    int numbers = 0;
    while (!text.empty()) numbers += plain_number<double>(take_word(text)) ? 1 : 0;
    if (numbers > 1 && !row.cells.front().is_quoted) {
      fail<IoError>(file, "line {}: {} may be one cell or several; set .separator to ',' or to ' '", row.line,
                    excerpt(row.cells.front().text));
    }
  }
}

/// The separator that splits most rows alike, and of those the one that leaves most numbers whole.
Sample choose_separator(const RecordReader& reader, const CsvOptions& options) {
  const auto merit = [](const Sample& sample) {
    return std::pair(sample.regular_rows, sample.share_of_numbers);
  };
  Sample best = take_sample(reader, ',', options);
  std::optional<char> rival;
  for (const char separator : {';', '\t', '|'}) {
    Sample sample = take_sample(reader, separator, options);
    if (sample.regular_rows == 0) continue;
    if (merit(sample) == merit(best)) rival = separator;
    if (merit(sample) > merit(best)) {
      best = std::move(sample);
      rival.reset();
    }
  }
  if (rival) {
    fail<IoError>(reader.file, "line {}: the cells may be separated by {} or by {}; set .separator",
                  best.rows.front().line, excerpt({&best.separator, 1}), excerpt({&*rival, 1}));
  }
  if (best.regular_rows == 0) refuse_blank_separated(reader.file, best.rows);
  return best;
}

/// Takes Excel's first line, such as `sep=;`.
std::optional<char> take_declared_separator(RecordReader& reader) {
  std::string_view rest = reader.rest;
  std::string_view line = take_line(rest);
  if (line.starts_with('"')) line.remove_prefix(1);
  if (line.size() < 5 || !(line.starts_with("sep=") || line.starts_with("SEP="))) return std::nullopt;
  const char separator = line[4];
  if (!std::ranges::all_of(line.substr(5),
                           [&](char c) { return c == separator || c == '"' || is_blank(c); })) {
    return std::nullopt;
  }
  reader.rest = rest;
  ++reader.line;
  return separator;
}

std::string_view without_footer(std::string_view text, std::int64_t lines) {
  for (; lines > 0 && !text.empty(); --lines) {
    // Not found is one before the start, both times.
    text = text.substr(0, text.find_last_not_of("\n \t,;|") + 1);
    text = text.substr(0, text.rfind('\n') + 1);
  }
  return text;
}

bool is_numeric_column(Rows rows, std::size_t column) {
  const auto count = [&](auto test) {
    return std::ranges::count_if(rows, [&](const Row& row) { return test(row.kind(column)); });
  };
  return count(is_number) > count([](Kind kind) { return kind == Kind::word; });
}

/// Whether the first row has no number, and has a word above a column of numbers.
bool starts_with_evident_header(Rows rows) {
  const Row& first = rows.front();
  for (std::size_t column = 0; first.numbers == 0 && column < first.cells.size(); ++column) {
    if (first.kind(column) == Kind::word && is_numeric_column(rows.subspan(1), column)) return true;
  }
  return false;
}

/// Such as 0, 1, 2, which pandas writes for columns without names, or years.
bool counts_up(const Row& row) {
  const std::size_t start = row.cells.front().text.empty() ? 1 : 0;
  if (row.used() < start + 2) return false;
  const double first = row.readings[start].value;
  for (std::size_t column = start; column < row.used(); ++column) {
    if (row.readings[column].value != first + static_cast<double>(column - start)) return false;
  }
  return first == 0 || (first >= 1800 && first <= 2200);
}

/// Whether the first row, which has numbers, can only be data.
bool starts_with_evident_data(Rows rows) {
  const Row& first = rows.front();
  for (std::size_t column = 0; column < first.cells.size(); ++column) {
    if (first.kind(column) == Kind::word && recurs(rows, column)) return true;
  }
  const bool has_empty_corner = first.cells.front().text.empty() && !recurs(rows, 0);
  return first.words == 0 && !has_empty_corner && !counts_up(first);
}

bool has_header(std::string_view file, Rows rows) {
  const Row& first = rows.front();
  if (starts_with_evident_header(rows)) return true;
  if (first.numbers == 0 && first.words > 0) {
    // A table of text alone is taken to have a header.
    bool has_numeric_column = false;
    for (std::size_t column = 0; column < first.cells.size(); ++column) {
      has_numeric_column = has_numeric_column || is_numeric_column(rows.subspan(1), column);
    }
    if (!has_numeric_column) {
      doubt_header_of_text(file, rows);
      return true;
    }
  } else if (starts_with_evident_data(rows)) {
    doubt_row_of_numbers(file, rows);
    return false;
  }
  const auto word = std::ranges::find(first.readings, Kind::word, &Reading::kind);
  const Cell& shown =
      word == first.readings.end() ? first.cells.back() : first.cells[word - first.readings.begin()];
  fail<IoError>(file,
                "line {}, with {}, may be a header or a row of data; set .header to true or false, and "
                ".skip_lines if it is a title",
                first.line, excerpt(shown.text));
}

/// How many rows are a title or notes: those that do not fill the table's width, above an evident header.
std::size_t count_title_rows(Rows rows, std::size_t width, const CsvOptions& options) {
  std::size_t used = 0;
  std::size_t filled = 0;
  for (const Row& row : rows) {
    if (row.cells.size() != width) continue;
    used = std::max(used, row.used());
    filled = std::max(filled, row.filled);
  }
  const auto first = std::ranges::find_if(rows, [&](const Row& row) {
    const bool fits = row.used() <= width && row.cells.size() >= used;
    const bool is_data = row.numbers > 0 && row.words == 0;
    return is_data || (fits && 2 * row.filled > filled);
  });
  if (first == rows.end() || options.header == false || !starts_with_evident_header({first, rows.end()}))
    return 0;
  return first - rows.begin();
}

/// A header that leaves data without a name may well be a title.
void require_named_columns(std::string_view file, char separator, Rows rows, std::size_t width) {
  const Row& header = rows.front();
  for (const Row& row : rows.subspan(1)) {
    if (row.cells.size() != width) continue;
    // The first column often has no name: it holds the rows' labels.
    for (std::size_t column = 1; column < width; ++column) {
      if (row.cells[column].text.empty() ||
          (column < header.cells.size() && !header.cells[column].text.empty())) {
        continue;
      }
      fail<IoError>(
          file,
          "line {} has no name for column {} of line {}; set .skip_lines to the number of lines above "
          "the table, 0 if there are none, or set .separator if it is not {}",
          header.line, column + 1, row.line, excerpt({&separator, 1}));
    }
  }
}

}  // namespace

Layout find_layout(std::string_view file, std::string_view text, const CsvOptions& options) {
  RecordReader reader{
      .file = file, .rest = without_footer(text, options.skip_footer.value_or(0)), .quotes = options.quotes};
  std::optional<char> separator = take_declared_separator(reader);
  if (options.separator) separator = options.separator;
  for (; reader.line <= options.skip_lines.value_or(0) && !reader.rest.empty(); ++reader.line)
    take_line(reader.rest);

  Sample sample = separator ? take_sample(reader, *separator, options) : choose_separator(reader, options);
  reader.separator = sample.separator;
  if (sample.rows.size() < 2) {
    // If a fault cut the sample short, this reports it.
    Record record;
    RecordReader(sample.rows.empty() ? reader : sample.rows.back().after).next_filled(record);
    if (sample.rows.empty()) fail<IoError>(file, "it is empty: it has no row of a table");
  }

  if (options.pad_short_rows) {
    for (const Row& row : sample.rows) sample.width = std::max(sample.width, row.cells.size());
  }
  std::vector<Row>& rows = sample.rows;
  if (!options.skip_lines)
    rows.erase(rows.begin(), rows.begin() + count_title_rows(rows, sample.width, options));
  const std::int64_t extra_rows = std::min<std::int64_t>(options.skip_after_header, std::ssize(rows) - 1);
  rows.erase(rows.begin() + 1, rows.begin() + 1 + extra_rows);

  Layout layout{.data = reader, .header = {}, .width = sample.width, .typical_line = rows.front().line};
  const auto typical =
      std::ranges::find_if(rows, [&](const Row& row) { return row.cells.size() == sample.width; });
  if (typical != rows.end()) layout.typical_line = typical->line;
  if (options.header ? *options.header : options.skip_after_header > 0 || has_header(file, rows)) {
    if (!options.skip_lines) require_named_columns(file, sample.separator, rows, sample.width);
    layout.header = static_cast<const Record&>(rows.front());
    layout.data = rows.front().after;
    Record skipped;
    for (std::int64_t i = 0; i < options.skip_after_header && layout.data.next_filled(skipped);) ++i;
  } else if (!separator && sample.separator == ',') {
    doubt_commas(file, rows, options);
  }
  return layout;
}

}  // namespace reel::detail::csv
