// Finding the table in a text: its separator, where it starts and ends, and its header.
#pragma once

#include <optional>
#include <string_view>

#include "lib/io/csv/records.hpp"
#include "reel/io/csv.hpp"

namespace reel::detail::csv {

struct Layout {
  /// At the first row of data, and without the footer.
  RecordReader data;
  std::optional<Record> header;
  /// The cells in a row of data, and a line that has so many.
  std::size_t width = 0;
  std::int64_t typical_line = 0;
};

/// Judges by the first rows, and throws IoError where they allow two readings.
Layout find_layout(std::string_view file, std::string_view text, const CsvOptions& options);

}  // namespace reel::detail::csv
