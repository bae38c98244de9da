// Copying and converting between any two layouts.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <type_traits>

#include "lib/core/parallel.hpp"
#include "ops/cpu/cpu_backend.hpp"
#include "ops/cpu/loop_plan.hpp"
#include "ops/cpu/products/loops.hpp"

namespace reel::cpu {
namespace {

template <class Half>
const HalfKernels& half_kernels() {
  return std::is_same_v<Half, Float16> ? kernel_table().of_float16 : kernel_table().of_bfloat16;
}

template <class To, class From>
void copy_run(void* to, std::int64_t to_stride, const void* from, std::int64_t from_stride,
              std::int64_t count) {
  auto* __restrict out = static_cast<To*>(to);
  const auto* __restrict in = static_cast<const From*>(from);
  if (to_stride == 1 && from_stride == 1) {
    if constexpr (HalfElement<From> && std::is_same_v<To, float>) {
      half_kernels<From>().widen(out, in, count);
    } else if constexpr (HalfElement<To> && std::is_same_v<From, float>) {
      half_kernels<To>().narrow(out, in, count);
    } else {
      for (std::int64_t i = 0; i < count; ++i) out[i] = convert<To>(in[i]);
    }
  } else if (std::is_same_v<To, From> && to_stride == 1 && from_stride == -1) {
    for (std::int64_t i = 0; i < count; ++i) out[i] = convert<To>(in[-i]);
  } else if (to_stride == 1 && from_stride == 0) {
    std::fill_n(out, count, convert<To>(*in));
  } else {
#pragma GCC unroll 1
    for (; count > 0; --count, out += to_stride, in += from_stride) *out = convert<To>(*in);
  }
}

constexpr auto copiers = [] {
  std::array<std::array<RunCopier, dtype_count>, dtype_count> table{};
  for (int to = 0; to < dtype_count; ++to) {
    for (int from = 0; from < dtype_count; ++from) {
      table[to][from] = visit_dtype(static_cast<DType>(to), [&]<class To>() {
        return visit_dtype(static_cast<DType>(from),
                           []<class From>() -> RunCopier { return copy_run<To, From>; });
      });
    }
  }
  return table;
}();

/// Copies squares that span the axis along which `to` is contiguous and the one along which `from` is, so
/// that both use whole cache lines.
void copy_transposing(const TensorImpl& to, const TensorImpl& from, LoopPlan plan, std::size_t across) {
  constexpr std::int64_t side = 64;
  const std::int64_t cols = plan.lengths[0];
  const std::int64_t rows = plan.lengths[across];
  const std::int64_t from_col = plan.strides[0][1];
  const std::int64_t to_row = plan.strides[across][0];
  const std::int64_t row_tiles = divide_up(rows, side);
  const std::int64_t col_tiles = divide_up(cols, side);
  const RunCopier copy = run_copier(to.dtype, from.dtype);
  const bool vectorised = to.dtype == from.dtype && (to.dtype == float32 || to.dtype == float64);

  const auto copy_tile = [&](std::int64_t to_offset, std::int64_t from_offset, std::int64_t height,
                             std::int64_t width) {
    if (vectorised) {
      visit_float(to.dtype, [&]<class T>() {
        product_loops<T>().transpose(to.as<T>() + to_offset, to_row,
                                     {from.as<T>() + from_offset, height, width, 1, from_col});
      });
      return;
    }
    for (std::int64_t i = 0; i < height; ++i) {
      copy(element_at(to, to_offset + i * to_row), 1, element_at(from, from_offset + i), from_col, width);
    }
  };

  plan.lengths[0] = plan.lengths[across] = 1;  // leaves the other axes to the plan
  const std::int64_t tiles = row_tiles * col_tiles;
  const std::int64_t grain = grain_for(std::min(rows, side) * std::min(cols, side));
  parallel_for(to.size / (rows * cols) * tiles, grain, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t tile = begin; tile < end; ++tile) {
      const std::int64_t top = tile % tiles / col_tiles * side;
      const std::int64_t left = tile % col_tiles * side;
      plan.for_each_run(tile / tiles, tile / tiles + 1,
                        [&](const LoopPlan::Offsets& at, std::int64_t /*one*/) {
                          copy_tile(at[0] + top * to_row + left, at[1] + top + left * from_col,
                                    std::min(side, rows - top), std::min(side, cols - left));
                        });
    }
  });
}

/// Where the innermost axes are too short to repay a call each, they form a cell, and each call copies one
/// element of many cells. False if there are no such axes, or no longer one lies beyond them.
bool copy_across_cells(const TensorImpl& to, const TensorImpl& from, const LoopPlan& plan) {
  constexpr std::int64_t largest_cell = 64;
  constexpr std::int64_t block_elements = 2048;  // stays in the first-level cache between its passes
  std::size_t inner = 0;
  std::int64_t cell = 1;
  while (inner < plan.ndim && plan.lengths[inner] < shortest_run) cell *= plan.lengths[inner++];
  if (inner == 0 || inner == plan.ndim || cell > largest_cell) return false;

  std::array<std::int64_t, largest_cell> to_offsets;
  std::array<std::int64_t, largest_cell> from_offsets;
  std::size_t filled = 0;
  plan.for_each_run(0, cell, [&](const LoopPlan::Offsets& at, std::int64_t count) {
    for (std::int64_t i = 0; i < count; ++i, ++filled) {
      to_offsets[filled] = at[0] + i * plan.strides[0][0];
      from_offsets[filled] = at[1] + i * plan.strides[0][1];
    }
  });
  const LoopPlan cells = without_inner_axes(plan, inner);

  const RunCopier copy = run_copier(to.dtype, from.dtype);
  const auto copy_cells = [&](const LoopPlan::Offsets& at, std::int64_t count) {
    for (std::int64_t i = 0; i < cell; ++i) {
      copy(element_at(to, at[0] + to_offsets[i]), cells.strides[0][0],
           element_at(from, at[1] + from_offsets[i]), cells.strides[0][1], count);
    }
  };
  const std::int64_t block = block_elements / cell;
  parallel_for(to.size / cell, grain_for(cell), [&](std::int64_t begin, std::int64_t end) {
    for (; begin < end; begin += block) cells.for_each_run(begin, std::min(begin + block, end), copy_cells);
  });
  return true;
}

}  // namespace

RunCopier run_copier(DType to, DType from) { return copiers[static_cast<int>(to)][static_cast<int>(from)]; }

void CpuBackend::copy(const TensorImpl& to, const TensorImpl& from) {
  const RunCopier copy = run_copier(to.dtype, from.dtype);
  const std::array others{&from};
  const LoopPlan plan(to, others);
  if (copy_across_cells(to, from, plan)) return;
  if (plan.strides[0][0] == 1 && std::abs(plan.strides[0][1]) > 1) {
    for (std::size_t axis = 1; axis < plan.ndim; ++axis) {
      if (plan.strides[axis][1] != 1) continue;
      copy_transposing(to, from, plan, axis);
      return;
    }
  }
  parallel_for(to.size, task_elements, [&](std::int64_t begin, std::int64_t end) {
    plan.for_each_run(begin, end, [&](const LoopPlan::Offsets& at, std::int64_t count) {
      copy(element_at(to, at[0]), plan.strides[0][0], element_at(from, at[1]), plan.strides[0][1], count);
    });
  });
}

}  // namespace reel::cpu
