// Warnings for tables that are probably misread, on signs too weak to refuse a file for.
#pragma once

#include <string_view>

#include "lib/io/csv/sample_row.hpp"

namespace reel::detail::csv {

/// For a table of text alone, whose first row is taken for a header.
void doubt_header_of_text(std::string_view file, Rows rows);

/// For a first row that is taken for data.
void doubt_row_of_numbers(std::string_view file, Rows rows);

/// For rows without a header that were found to split at commas. Throws if `.decimal` claims those too.
void doubt_commas(std::string_view file, Rows rows, const CsvOptions& options);

}  // namespace reel::detail::csv
