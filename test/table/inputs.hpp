// Drawing a row's inputs from their description, with the same bits on every platform.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "test/table/table.hpp"

namespace reel::table {

struct InputSpec {
  std::vector<std::string> lengths;
  /// Such as "regular" or "index"; empty for plain values.
  std::string kind;
  /// The range, or the letter that follows the kind.
  std::string argument;
  bool stays_real = false;

  bool has_case_dtype() const;
};

std::vector<InputSpec> input_specs(const Row& row);
bool has_kind(const Row& row, std::string_view kind);
/// How many seeds it takes, from 0, for the empty cases to empty each letter and the batch.
std::uint64_t empty_turns(const Row& row);
/// Those that the row takes. Only float32 if no input has the case's dtype.
std::vector<DType> dtypes_of(const Row& row);

struct Drawing {
  enum class Size : std::uint8_t {
    small,  // lengths of 2 or 3
    any,
    empty  // as small, but one letter, and perhaps others, is 0
  };
  DType dtype = float64;
  Size size = Size::small;
  std::uint64_t seed = 0;
  /// The last plain use of this letter as a length gets one more.
  char misfit = 0;
};

struct Case {
  Row row;
  Drawing drawing;
  Tensors inputs;
  /// The value of each input's argument, where that is a letter.
  std::vector<std::int64_t> bounds;
};

/// The same row and drawing give the same case, whatever other rows there are.
Case draw(const Row& row, const Drawing& drawing);

/// The row, its dtype and its inputs, for a failure's message.
std::string describe(const Case& drawn);

/// FNV-1a, continued from `hash`.
std::uint64_t hash_of(std::string_view bytes, std::uint64_t hash = 0xcbf29ce484222325U);

}  // namespace reel::table
