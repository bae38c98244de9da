// Kernels in which each element stands alone.
#include <cstddef>
#include <utility>

#include "ops/cpu/simd/install.hpp"
#include "ops/cpu/simd/map_kernel.hpp"
#include "ops/cpu/where_loop.hpp"
#include "ops/functors/all.hpp"

namespace reel::simd {

template <>
inline constexpr int vectors_at_once<functor::Tanh> = 4;
template <>
inline constexpr int vectors_at_once<functor::Log> = 4;
template <>
inline constexpr int vectors_at_once<functor::Erf> = 4;
template <>
inline constexpr int vectors_at_once<functor::Gelu> = 2;

namespace {

using namespace cpu;

template <class F, class T>
constexpr MapKernel map_kernel() {
  if constexpr ((F::domain & functor::floats) != 0 && F::yields != functor::Yields::complex) {
    return []<std::size_t... I>(std::index_sequence<I...>) -> MapKernel {
      return map<F, T, I...>;
    }(std::make_index_sequence<F::arity>());
  } else {
    return nullptr;
  }
}

/// Only for a functor so short that it waits for memory.
template <class F, class T>
constexpr MapKernel streaming_kernel() {
  if constexpr (has_streaming_stores && (F::domain & functor::floats) != 0 &&
                F::yields == functor::Yields::same && !F::is_long) {
    return []<std::size_t... I>(std::index_sequence<I...>) -> MapKernel {
      return map_streaming<F, T, I...>;
    }(std::make_index_sequence<F::arity>());
  } else {
    return nullptr;
  }
}

template <class T>
void install(FloatKernels<T>& kernels) {
#define REEL_KERNEL(name, Functor) map_kernel<functor::Functor, T>(),
  kernels.maps = {REEL_MAPS(REEL_KERNEL) where_loop<T>};
#define REEL_STREAMING_KERNEL(name, Functor) streaming_kernel<functor::Functor, T>(),
  kernels.streaming_maps = {REEL_MAPS(REEL_STREAMING_KERNEL) nullptr};
}

}  // namespace

void install_maps(KernelTable& table) {
  install(table.of_float);
  install(table.of_double);
  table.end_streaming = end_streaming;
}

}  // namespace reel::simd
