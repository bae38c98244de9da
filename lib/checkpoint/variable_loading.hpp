// Getting stored values into variables: beside the old ones, or over them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

#include "lib/checkpoint/value_reader.hpp"
#include "reel/variable.hpp"

namespace reel::detail {

struct VariableLoad {
  Variable variable;
  /// Of a stored tensor with the variable's shape and dtype.
  std::string key;
  /// Undefined if the value is to be read over the old one.
  Tensor value = {};
};

/// By the variables' ids.
using VariableLoads = std::map<std::uint64_t, VariableLoad>;

/// Reads all the values if they fit in `spare_bytes`, and otherwise only those whose old ones cannot be
/// overwritten. Changes no variable.
void read_ahead(ValueReader& reader, VariableLoads& loads, std::size_t spare_bytes);

/// It can fail only at a value that was not read ahead, whose checksum must have been checked.
void assign_variables(const SafetensorsReader& file, VariableLoads& loads);

}  // namespace reel::detail
