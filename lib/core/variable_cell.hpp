// What a Variable refers to.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

#include "reel/variable.hpp"

namespace reel::detail {

/// The shape is long and comes last, so that a step over many variables fetches fewer cache lines.
struct VariableCell {
  std::uint64_t id = 0;
  DType dtype = float32;
  Device device;
  bool trainable = false;
  std::atomic<bool> frozen = false;
  /// Guards `value`, and is held throughout an update in place.
  std::mutex mutex;
  /// Contiguous. Only aliases of it leave the cell, so no tape knows its id. Every change gives it a new id.
  Tensor value;
  Shape shape;
};

struct VariableAccess {
  static VariableCell& cell(const Variable& variable) { return *variable.cell_; }
  static bool is_only_handle(const Variable& variable) { return variable.cell_.use_count() == 1; }
};

inline VariableCell& cell(const Variable& variable) { return VariableAccess::cell(variable); }

/// Throws unless `tensor`, which the message calls `role`, has the variable's shape, dtype and device.
void require_match(const char* op, const char* role, const Variable& variable, const Tensor& tensor);

}  // namespace reel::detail
