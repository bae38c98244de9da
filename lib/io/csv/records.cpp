#include "lib/io/csv/records.hpp"

#include <algorithm>

#include "lib/core/fail.hpp"
#include "lib/io/excerpt.hpp"
#include "lib/io/text_file.hpp"

namespace reel::detail::csv {
namespace {

constexpr const char* quoting_advice =
    "within quotes, a quote is written twice; if the file's quotes are ordinary text, set .quotes = false";

/// Takes the cell whose opening quote is at `at`, and returns what follows its closing one.
const char* take_quoted(RecordReader& reader, const char* at, const char* end, Cell& cell) {
  const std::string_view text(at + 1, end);
  std::size_t close = text.find('"');
  while (close != std::string_view::npos && text.substr(close).starts_with("\"\"")) {
    close = text.find('"', close + 2);
  }
  if (close == std::string_view::npos) {
    fail<IoError>(reader.file, "line {}: the quote before {} is never closed; {}", reader.line, excerpt(text),
                  quoting_advice);
  }
  cell = {text.substr(0, close), true};
  reader.line += std::ranges::count(cell.text, '\n');
  return text.data() + close + 1;
}

}  // namespace

std::string Cell::unescaped() const {
  if (!is_quoted) return std::string(text);
  std::string result;
  result.reserve(text.size());
  for (std::size_t i = 0; i < text.size(); i += text[i] == '"' ? 2 : 1) result += text[i];
  return result;
}

std::size_t Record::used() const {
  std::size_t count = cells.size();
  while (count > 0 && cells[count - 1].text.empty()) --count;
  return count;
}

bool RecordReader::next(Record& record) {
  if (rest.empty()) return false;
  record.line = line;
  record.cells.clear();
  const char* at = rest.data();
  const char* const end = at + rest.size();
  const char mark = separator;
  const char other_mark = mark == ' ' ? '\t' : mark;
  const auto ends_cell = [=](char c) { return c == mark || c == '\n' || c == other_mark; };
  const auto is_padding = [=](char c) { return is_blank(c) && (c != mark || mark == ' '); };
  const auto skip_padding = [&] {
    while (at != end && is_padding(*at)) ++at;
  };

  for (bool has_more = true; has_more;) {
    if (record.cells.size() == most_columns) {
      fail<IoError>(file, "line {} has more cells than the limit of {}", record.line, most_columns);
    }
    skip_padding();
    Cell& cell = record.cells.emplace_back();
    if (quotes && at != end && *at == '"') {
      const std::int64_t first_line = line;
      const char* const after = at = take_quoted(*this, at, end, cell);
      skip_padding();
      if (at != end && !ends_cell(mark == ' ' ? *after : *at)) {
        fail<IoError>(file, "line {}: the quoted cell {} is followed by {}, not by the separator {}; {}",
                      first_line, excerpt(cell.text), excerpt({at, std::find(at, end, '\n')}),
                      excerpt({&mark, 1}), quoting_advice);
      }
    } else {
      const char* const start = at;
      while (at != end && !ends_cell(*at)) ++at;
      cell.text = {start, at};
      while (!cell.text.empty() && is_blank(cell.text.back())) cell.text.remove_suffix(1);
      skip_padding();
    }
    has_more = at != end && *at != '\n';
    // Where blanks separate, they have been passed as padding.
    if (at != end && (mark != ' ' || !has_more)) ++at;
  }
  rest = {at, end};
  ++line;
  return true;
}

bool RecordReader::next_filled(Record& record) {
  while (next(record)) {
    if (!record.is_empty()) return true;
  }
  return false;
}

}  // namespace reel::detail::csv
