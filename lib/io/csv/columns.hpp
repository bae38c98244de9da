// Deciding what each column is, from all that was seen in it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/io/csv/cells.hpp"
#include "lib/io/csv/layout.hpp"

namespace reel::detail::csv {

/// The cells of one kind in a column.
struct Tally {
  std::int64_t count = 0;
  std::int64_t first_line = 0;
  std::string_view first_text;
};

enum class Role : std::uint8_t { numbers, text, none };

struct Column {
  std::string name;
  Role role = Role::numbers;
  std::array<Tally, kind_count> tallies;
  /// Whether any cell holds anything, and whether any word is more than a dressed number.
  bool is_filled = false, has_real_word = false;

  const Tally& operator[](Kind kind) const { return tallies[static_cast<std::size_t>(kind)]; }

  void note(Kind kind, std::int64_t line, std::string_view text) {
    Tally& tally = tallies[static_cast<std::size_t>(kind)];
    if (tally.count++ == 0) tally = {1, line, text};
    is_filled = is_filled || !text.empty();
    if (kind == Kind::word && !has_real_word) has_real_word = !is_dressed_number(text);
  }
};

/// Gives each column its name and role. Throws IoError for one that is neither all numbers nor all text.
void settle_columns(const Layout& layout, const CsvOptions& options, std::vector<Column>& columns);

/// Whether the numeric columns show a decimal comma. Throws IoError if they show both marks, or leave open
/// which one it is where that matters.
bool has_decimal_comma(const Layout& layout, const std::vector<Column>& columns);

}  // namespace reel::detail::csv
