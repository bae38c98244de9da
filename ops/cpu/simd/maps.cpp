// Kernels in which each element stands alone: the functors and pooling steps.
#include <cstddef>
#include <limits>
#include <utility>

#include "ops/cpu/simd/install.hpp"
#include "ops/cpu/simd/map_kernel.hpp"
#include "ops/cpu/where_loop.hpp"
#include "ops/functors/all.hpp"

namespace reel::simd {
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

/// Calls `step(pooled offset, image pointer, access)` for each vector of each pixel.
template <class T, class Step>
[[gnu::always_inline]] inline void for_each_channel(const PoolRun<T>& run, const Step& step) {
  for (std::int64_t pixel = 0; pixel < run.pixels; ++pixel) {
    for_each_vector<T>(run.channels, [&](std::int64_t at, auto access) {
      step(pixel * run.channels + at, run.image + pixel * run.step + at, access);
    });
  }
}

// The runs are copied, or the compiler would read them again after every store.

/// A position below 0 marks a window that has no winner yet.
template <class T>
[[gnu::flatten]] void pool_max(const PoolRun<T>& given) {
  const PoolRun<T> run = given;
  for_each_channel(run, [&](std::int64_t at, const T* image, auto access) {
    const Vector<T> candidate = access.load(image);
    const Vector<T> best = access.load(run.pooled + at);
    const Vector<T> position = access.load(run.positions + at);
    const auto wins = (candidate > best) | math::is_nan(candidate) | (position < Vector<T>(0));
    access.store(run.pooled + at, math::select(wins, candidate, best));
    access.store(run.positions + at, math::select(wins, Vector<T>(run.value), position));
  });
}

template <class T>
[[gnu::flatten]] void pool_select(const PoolRun<T>& given) {
  const PoolRun<T> run = given;
  for_each_channel(run, [&](std::int64_t at, const T* image, auto access) {
    const auto chosen = access.load(run.positions + at) == Vector<T>(run.value);
    access.store(run.pooled + at, math::select(chosen, access.load(image), access.load(run.pooled + at)));
  });
}

template <class T>
[[gnu::flatten]] void pool_spread(const PoolRun<T>& given) {
  const PoolRun<T> run = given;
  for_each_channel(run, [&](std::int64_t at, T* image, auto access) {
    const auto chosen = access.load(run.positions + at) == Vector<T>(run.value);
    access.store(image,
                 access.load(image) + math::select(chosen, access.load(run.pooled + at), Vector<T>(0)));
  });
}

/// Kahan's sum, as a window may be a whole image.
template <class T>
[[gnu::flatten]] void pool_sum(const PoolRun<T>& given) {
  const PoolRun<T> run = given;
  for_each_channel(run, [&](std::int64_t at, const T* image, auto access) {
    const Vector<T> before = access.load(run.pooled + at);
    const Vector<T> term = access.load(image) - access.load(run.positions + at);
    const Vector<T> after = before + term;
    const auto finite = math::abs(after) <= Vector<T>(std::numeric_limits<T>::max());
    access.store(run.positions + at, math::select(finite, (after - before) - term, Vector<T>(0)));
    access.store(run.pooled + at, after);
  });
}

template <class T>
[[gnu::flatten]] void pool_average_spread(const PoolRun<T>& given) {
  const PoolRun<T> run = given;
  for_each_channel(run, [&](std::int64_t at, T* image, auto access) {
    access.store(image, access.load(image) + divide(access.load(run.pooled + at), Vector<T>(run.value)));
  });
}

template <class T>
void install(FloatKernels<T>& kernels) {
#define REEL_KERNEL(name, Functor) map_kernel<functor::Functor, T>(),
  kernels.maps = {REEL_MAPS(REEL_KERNEL) where_loop<T>};
  kernels.pools = {pool_max<T>, pool_select<T>, pool_spread<T>, pool_sum<T>, pool_average_spread<T>};
}

}  // namespace

void install_maps(KernelTable& table) {
  install(table.of_float);
  install(table.of_double);
}

}  // namespace reel::simd

/// The variant's one global symbol. Call it only once the processor is known to run this variant.
extern "C" void REEL_SIMD_ISA(reel::cpu::KernelTable& table) {
  reel::simd::install_maps(table);
  reel::simd::install_reductions(table);
  reel::simd::install_products(table);
  reel::simd::install_updates(table);
}
