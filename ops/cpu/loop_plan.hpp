// Following a LoopPlan on the CPU.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "lib/core/loop_plan.hpp"  // IWYU pragma: export

namespace reel::cpu {

/// Converts `count` elements; the strides are in elements.
using RunCopier = void (*)(void* to, std::int64_t to_stride, const void* from, std::int64_t from_stride,
                           std::int64_t count);
RunCopier run_copier(DType to, DType from);

/// A shorter run does not repay a call of its own.
inline constexpr std::int64_t shortest_run = 12;

/// `count` is less than the plan's axes.
inline detail::LoopPlan without_inner_axes(const detail::LoopPlan& plan, std::size_t count) {
  detail::LoopPlan outer = plan;
  outer.ndim -= count;
  std::copy_n(plan.lengths.begin() + count, outer.ndim, outer.lengths.begin());
  std::copy_n(plan.strides.begin() + count, outer.ndim, outer.strides.begin());
  return outer;
}

}  // namespace reel::cpu
