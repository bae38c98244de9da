// Feeds elementwise kernels, which take adjacent elements only, from any layout and from 16-bit floats.
#include <algorithm>
#include <cstdint>
#include <utility>

#include "lib/core/parallel.hpp"
#include "ops/cpu/cache_sizes.hpp"
#include "ops/cpu/cpu_backend.hpp"
#include "ops/cpu/loop_plan.hpp"
#include "ops/functors/substitutes.hpp"

namespace reel::cpu {
namespace {

/// Few enough elements for all the staging buffers to stay in the first-level cache.
constexpr std::int64_t block = 512;

struct alignas(64) Buffer {
  std::array<std::byte, block * itemsize(complex128)> bytes;
};

/// Whether the operand's elements lie in the result's order, in a dtype that the kernel reads.
bool is_flat(const TensorImpl& operand, const TensorImpl& result) {
  if (operand.size != result.size || is_half(operand.dtype)) return false;
  return (operand.contiguous && result.contiguous) ||
         (operand.shape == result.shape && has_strides(operand, result.strides));
}

/// A result that will have left the caches before the op ends is better written past them, which saves
/// reading it first. Null if it will not, or if it is read anyway, as one of the operands.
MapKernel streaming_kernel(MapKind kind, const TensorImpl& result, Operands operands) {
  if (result.size <= task_elements || (result.dtype != float32 && result.dtype != float64)) return nullptr;
  std::int64_t elements = result.size;
  for (const TensorImpl* operand : operands) {
    if (operand->data == result.data || compute_dtype(operand->dtype) != result.dtype) return nullptr;
    elements += operand->size;
  }
  if (std::cmp_less_equal(elements * itemsize(result.dtype), last_level_cache_bytes()) ||
      reinterpret_cast<std::uintptr_t>(result.data) % cache_line_bytes != 0) {
    return nullptr;
  }
  const auto index = static_cast<std::size_t>(kind);
  return result.dtype == float32 ? kernels<float>().streaming_maps[index]
                                 : kernels<double>().streaming_maps[index];
}

class Mapping {
 public:
  Mapping(MapKind kind, MapKernel kernel, const TensorImpl& result, Operands operands)
      : kernel_(kernel),
        streaming_kernel_(streaming_kernel(kind, result, operands)),
        result_(result),
        operands_(operands) {
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (is_flat(*operands[i], result)) continue;
      sources_[i] = operands[i]->size == 1 ? Source::repeated : Source::strided;
      any_strided_ = any_strided_ || sources_[i] == Source::strided;
      all_flat_ = false;
    }
  }

  void run() const {
    if (!any_strided_) {
      parallel_for(result_.size, task_elements,
                   [&](std::int64_t begin, std::int64_t end) { run_blocks(nullptr, begin, end); });
      return;
    }
    const LoopPlan plan(result_, operands_);
    parallel_for(result_.size, task_elements, [&](std::int64_t begin, std::int64_t end) {
      if (rows_suffice(plan)) {
        run_rows(plan, begin, end);
      } else {
        run_blocks(&plan, begin, end);
      }
    });
  }

 private:
  enum class Source : std::uint8_t { flat, repeated, strided };

  /// Whether each operand has long runs that are adjacent or constant, as when a bias is added to each row,
  /// or each row is divided by its sum.
  bool rows_suffice(const LoopPlan& plan) const {
    if (plan.lengths[0] < 32 || is_half(result_.dtype)) return false;
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      const std::int64_t step = plan.strides[0][i + 1];
      if ((step != 1 && step != 0) || is_half(operands_[i]->dtype)) return false;
    }
    return true;
  }

  void run_rows(const LoopPlan& plan, std::int64_t begin, std::int64_t end) const {
    constexpr std::int64_t most_copies = 256;
    const auto is_constant = [&](std::size_t i) { return plan.strides[0][i + 1] == 0; };
    std::int64_t piece = plan.lengths[0];
    for (std::size_t i = 0; i < operands_.size(); ++i)
      piece = is_constant(i) ? std::min(piece, most_copies) : piece;
    std::array<Buffer, 3> buffers;
    std::array<const void*, 3> copied{};
    plan.for_each_run(begin, end, [&](const LoopPlan::Offsets& at, std::int64_t count) {
      for (std::int64_t done = 0; done < count; done += piece) {
        std::array<const void*, 3> pointers{};
        for (std::size_t i = 0; i < operands_.size(); ++i) {
          const TensorImpl& operand = *operands_[i];
          pointers[i] = element_at(operand, at[i + 1] + (is_constant(i) ? 0 : done));
          if (!is_constant(i)) continue;
          if (std::exchange(copied[i], pointers[i]) != pointers[i])
            run_copier(operand.dtype, operand.dtype)(buffers[i].bytes.data(), 1, pointers[i], 0, piece);
          pointers[i] = buffers[i].bytes.data();
        }
        kernel_(element_at(result_, at[0] + done), pointers.data(), std::min(piece, count - done));
      }
    });
  }

  /// Where the rows are short, each call copies one of their columns.
  void stage(const LoopPlan& plan, std::size_t i, Buffer& buffer, std::int64_t begin,
             std::int64_t end) const {
    const TensorImpl& operand = *operands_[i];
    const DType dtype = compute_dtype(operand.dtype);
    const RunCopier copy = run_copier(dtype, operand.dtype);
    const auto copy_runs = [&](const LoopPlan& runs, std::int64_t first, std::int64_t last,
                               std::int64_t offset, std::int64_t place, std::int64_t step) {
      runs.for_each_run(first, last, [&](const LoopPlan::Offsets& at, std::int64_t count) {
        copy(buffer.bytes.data() + place * itemsize(dtype), step, element_at(operand, at[i + 1] + offset),
             runs.strides[0][i + 1], count);
        place += count * step;
      });
    };
    const std::int64_t width = plan.lengths[0];
    if (width >= shortest_run || plan.ndim == 1 || plan.lengths[1] <= width)
      return copy_runs(plan, begin, end, 0, 0, 1);
    const LoopPlan rows = without_inner_axes(plan, 1);
    for (std::int64_t start = begin; start < std::min(begin + width, end); ++start) {
      copy_runs(rows, start / width, start / width + divide_up(end - start, width),
                start % width * plan.strides[0][i + 1], start - begin, width);
    }
  }

  void run_blocks(const LoopPlan* plan, std::int64_t begin, std::int64_t end) const {
    std::array<Buffer, 4> buffers;
    std::array<const void*, 3> pointers{};
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      pointers[i] = buffers[i].bytes.data();
      if (sources_[i] != Source::repeated) continue;
      const DType dtype = operands_[i]->dtype;
      run_copier(compute_dtype(dtype), dtype)(buffers[i].bytes.data(), 1, operands_[i]->data, 0,
                                              std::min(block, end - begin));
    }
    const bool narrows = is_half(result_.dtype);
    while (begin < end) {
      const std::int64_t count = all_flat_ && !narrows ? end - begin : std::min(block, end - begin);
      for (std::size_t i = 0; i < operands_.size(); ++i) {
        if (sources_[i] == Source::flat) pointers[i] = element_at(*operands_[i], begin);
        if (sources_[i] == Source::strided && plan != nullptr)
          stage(*plan, i, buffers[i], begin, begin + count);
      }
      void* out = element_at(result_, begin);
      // Every run but the very last is whole blocks, and so whole cache lines.
      const MapKernel kernel =
          streaming_kernel_ != nullptr && count % block == 0 ? streaming_kernel_ : kernel_;
      kernel(narrows ? buffers[3].bytes.data() : out, pointers.data(), count);
      if (narrows) run_copier(result_.dtype, float32)(out, 1, buffers[3].bytes.data(), 1, count);
      begin += count;
    }
    if (streaming_kernel_ != nullptr) kernel_table().end_streaming();
  }

  MapKernel kernel_, streaming_kernel_;
  const TensorImpl& result_;
  Operands operands_;
  std::array<Source, 3> sources_{};
  bool all_flat_ = true;
  bool any_strided_ = false;
};

[[gnu::noinline]] void run_planned(MapKind kind, MapKernel kernel, const TensorImpl& result,
                                   Operands operands) {
  Mapping(kind, kernel, result, operands).run();
}

/// The commonest small cases, without any planning: flat operands and single numbers.
template <std::size_t count>
bool try_small(MapKernel kernel, const TensorImpl& result, Operands operands) {
  if (result.size > block || !result.contiguous || is_half(result.dtype)) return false;
  std::array<const void*, count> pointers{};
  std::array<Buffer, count> repeated;
  for (std::size_t i = 0; i < count; ++i) {
    const TensorImpl& operand = *operands[i];
    if (is_half(operand.dtype) || !operand.contiguous) return false;
    pointers[i] = operand.data;
    if (operand.size == result.size) continue;
    if (operand.size != 1) return false;
    run_copier(operand.dtype, operand.dtype)(repeated[i].bytes.data(), 1, operand.data, 0, result.size);
    pointers[i] = repeated[i].bytes.data();
  }
  kernel(result.data, pointers.data(), result.size);
  return true;
}

}  // namespace

void CpuBackend::map(MapKind kind, const TensorImpl& result, Operands operands) {
  kind = substitute(kind, result.dtype, operands);
  const MapKernel kernel =
      maps_[static_cast<std::size_t>(kind)][static_cast<int>(compute_dtype(operands.back()->dtype))];
  if (operands.size() == 1 && try_small<1>(kernel, result, operands)) return;
  if (operands.size() == 2 && try_small<2>(kernel, result, operands)) return;
  if (operands.size() == 3 && try_small<3>(kernel, result, operands)) return;
  run_planned(kind, kernel, result, operands);
}

}  // namespace reel::cpu
