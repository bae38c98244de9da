// What each instruction set's variant supplies: functions over raw pointers and plain structs.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "ops/functors/binary.hpp"
#include "ops/functors/catalog.hpp"

namespace reel::functor {
struct UpdateRule;
}  // namespace reel::functor

namespace reel::cpu {

/// On `count` adjacent elements of each. `result` may be one of the operands.
using MapKernel = void (*)(void* result, const void* const* operands, std::int64_t count);

struct ReduceKernels {
  /// One result for each of `rows` adjacent rows.
  void (*along_rows)(void* result, const void* x, std::int64_t rows, std::int64_t length);
  /// One result for each of `length` columns; the rows are `stride` apart.
  void (*down_columns)(void* result, const void* x, std::int64_t rows, std::int64_t length,
                       std::int64_t stride);
};

template <class T>
struct Rows {
  T* result;
  const T* x;
  const std::int64_t* labels;
  const T* factors;
  std::int64_t count, length;
};

template <class T>
struct UpdateRun {
  static constexpr std::size_t most_slots = 3;
  /// The weight, then the slots.
  std::array<T*, 1 + most_slots> after = {};
  std::array<const T*, 1 + most_slots> before = {};
  const T* gradient = nullptr;
  std::int64_t count = 0;
};

/// Normal draws from Philox's blocks, the first of which is at `position`.
template <class T>
struct NormalRun {
  T* result;
  std::int64_t count;
  std::uint64_t seed, stream, position;
  double mean, stddev;
};

// Each is defined in loops.hpp of its family's folder.
template <class T>
struct ProductLoops;
template <class T>
struct WindowLoops;
template <class T>
struct NormalizationLoops;
template <class T>
struct AttentionLoops;
template <class T>
struct RecurrentLoops;
struct SplitLoops;

template <class T>
struct FloatKernels {
  /// By MapKind; null for the functors that do not take T, or give complex numbers.
  std::array<MapKernel, detail::map_count> maps;
  /// The same for whole cache lines of the result, written past the caches. Null where that would not pay.
  std::array<MapKernel, detail::map_count> streaming_maps;
  /// By ReduceKind: sum, prod, min and max.
  std::array<ReduceKernels, 4> reductions;

  /// By RowKind.
  std::array<void (*)(const Rows<T>&), 4> rows;
  void (*update)(const functor::UpdateRule& rule, const UpdateRun<T>& run);
  void (*draw_normals)(const NormalRun<T>& run);

  const ProductLoops<T>* products;
  const WindowLoops<T>* windows;
  const NormalizationLoops<T>* normalization;
  const AttentionLoops<T>* attention;
  const RecurrentLoops<T>* recurrent;
};

/// Between adjacent 16-bit floats of one kind, and float32.
struct HalfKernels {
  void (*widen)(float* to, const void* from, std::int64_t count);
  void (*narrow)(void* to, const float* from, std::int64_t count);
};

struct KernelTable {
  FloatKernels<float> of_float;
  FloatKernels<double> of_double;
  HalfKernels of_float16, of_bfloat16;
  /// Lets other threads see what this one's `streaming_maps` wrote.
  void (*end_streaming)();
  /// Null unless the variant is "amx".
  const SplitLoops* split;
};

/// The chosen variant's. Throws DeviceError if REEL_ISA names one that cannot run.
const KernelTable& kernel_table();

template <class T>
const FloatKernels<T>& kernels() {
  if constexpr (sizeof(T) == sizeof(float)) {
    return kernel_table().of_float;
  } else {
    return kernel_table().of_double;
  }
}

}  // namespace reel::cpu
