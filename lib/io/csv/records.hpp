// Splitting text into rows and cells.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace reel::detail::csv {

/// The limit on a row's cells.
inline constexpr std::size_t most_columns = std::size_t{1} << 20;

struct Cell {
  /// Without its quotes, or else without the blanks around it.
  std::string_view text;
  bool is_quoted = false;

  /// With each doubled quote made one.
  std::string unescaped() const;
};

struct Record {
  std::int64_t line = 0;
  std::vector<Cell> cells;

  /// The number of cells up to the last that holds something.
  std::size_t used() const;
  /// A lone `""` is how programs write one missing cell, and so is not an empty row.
  bool is_empty() const { return used() == 0 && !(cells.size() == 1 && cells[0].is_quoted); }
};

/// A place in the text. A copy reads on from there by itself.
struct RecordReader {
  /// For messages.
  std::string_view file;
  std::string_view rest;
  std::int64_t line = 1;
  char separator = ',';
  bool quotes = true;

  /// Returns false at the end. Throws IoError for misplaced quotes.
  bool next(Record& record);
  /// The same, passing over empty rows.
  bool next_filled(Record& record);
};

}  // namespace reel::detail::csv
