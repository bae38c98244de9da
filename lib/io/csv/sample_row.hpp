// The first rows of a text, by which its layout is judged.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "lib/io/csv/cells.hpp"
#include "lib/io/csv/records.hpp"

namespace reel::detail::csv {

/// One of the first rows that are not empty.
struct Row : Record {
  std::vector<Reading> readings;
  std::size_t numbers = 0, words = 0, filled = 0;
  /// Where reading goes on.
  RecordReader after;

  Kind kind(std::size_t column) const {
    return column < readings.size() ? readings[column].kind : Kind::missing;
  }
};
using Rows = std::span<const Row>;

/// Whether the first row's cell is found again in its column.
inline bool recurs(Rows rows, std::size_t column) {
  return std::ranges::any_of(rows.subspan(1), [&](const Row& row) {
    return column < row.cells.size() && row.cells[column].text == rows.front().cells[column].text;
  });
}

}  // namespace reel::detail::csv
