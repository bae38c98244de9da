// The inner loops of pooling, and of convolutions with few channels to a group.
#include <algorithm>
#include <limits>

#include "ops/cpu/products/loops.hpp"
#include "ops/cpu/simd/install.hpp"
#include "ops/cpu/simd/shuffles.hpp"
#include "ops/cpu/simd/windows.hpp"

namespace reel::simd {
namespace {

using namespace cpu;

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
    access.store(run.positions + at, math::select(wins, Vector<T>(run.tap), position));
  });
}

template <class T>
[[gnu::flatten]] void max_of_windows(const MaxRun<T>& given) {
  const MaxRun<T> run = given;
  for (std::int64_t pixel = 0; pixel < run.pixels; ++pixel) {
    for_each_vector<T>(run.channels, [&](std::int64_t at, auto access) {
      const T* corner = run.image + pixel * run.step + at;
      Vector<T> best = access.load(corner);
      Vector<T> position(0);
      Vector<T> number(0);
      __builtin_prefetch(corner + run.ahead);
      for (std::int64_t tap = 1; tap < run.tap_count; ++tap) {
        __builtin_prefetch(corner + run.taps[tap] + run.ahead);
        const Vector<T> candidate = access.load(corner + run.taps[tap]);
        const auto wins = (candidate > best) | math::is_nan(candidate);
        number = number + Vector<T>(1);
        best = math::select(wins, candidate, best);
        position = math::select(wins, number, position);
      }
      access.store(run.pooled + pixel * run.channels + at, best);
      access.store(run.positions + pixel * run.channels + at, position);
    });
  }
}

template <class T>
[[gnu::flatten]] void pool_select(const PoolRun<T>& given) {
  const PoolRun<T> run = given;
  for_each_channel(run, [&](std::int64_t at, const T* image, auto access) {
    const auto chosen = access.load(run.positions + at) == Vector<T>(run.tap);
    access.store(run.pooled + at, math::select(chosen, access.load(image), access.load(run.pooled + at)));
  });
}

template <class T>
[[gnu::flatten]] void pool_spread(const PoolRun<T>& given) {
  const PoolRun<T> run = given;
  for_each_channel(run, [&](std::int64_t at, T* image, auto access) {
    const auto chosen = access.load(run.positions + at) == Vector<T>(run.tap);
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
    access.store(image, access.load(image) + access.load(run.pooled + at));
  });
}

/// Some rows of a ChannelRun, which share each load of a factor. A short tile repeats its last row.
template <class T>
struct ChannelTile {
  ChannelTile(const ChannelRun<T>& run, std::int64_t top)
      : rows(std::min(run.rows - top, std::int64_t{tile_rows})) {
    REEL_UNROLLED
    for (std::int64_t i = 0; i < tile_rows; ++i)
      sources[i] = run.source + run.source_rows[top + std::min(i, rows - 1)];
  }

  void clear() {
    REEL_UNROLLED
    for (Vector<T>& sum : sums) sum = Vector<T>(0);
  }

  template <class Access>
  void add_products(const ChannelRun<T>& run, std::int64_t channel, Access access) {
    for (std::int64_t p = 0; p < run.depth; ++p) {
      const Vector<T> factor = access.load(run.factors + p * run.channels + channel);
      const std::int64_t offset = run.taps[p] + channel;
      REEL_UNROLLED
      for (int i = 0; i < tile_rows; ++i)
        sums[i] = multiply_add(access.load(sources[i] + offset), factor, sums[i]);
    }
  }

  std::int64_t rows;
  const T* sources[tile_rows];
  Vector<T> sums[tile_rows];
};

template <class T>
[[gnu::flatten]] void channelwise(const ChannelRun<T>& given) {
  const ChannelRun<T> run = given;
  for (std::int64_t top = 0; top < run.rows; top += tile_rows) {
    ChannelTile<T> tile(run, top);
    for_each_vector<T>(run.channels, [&](std::int64_t channel, auto access) {
      tile.clear();
      tile.add_products(run, channel, access);
      REEL_UNROLLED
      for (int i = 0; i < tile_rows; ++i) {
        if (i >= tile.rows) break;
        T* result = run.result + run.result_rows[top + i] + channel;
        const T* addend = run.accumulate ? result : run.bias != nullptr ? run.bias + channel : nullptr;
        access.store(result, addend != nullptr ? tile.sums[i] + access.load(addend) : tile.sums[i]);
      }
    });
  }
}

template <class T>
[[gnu::flatten]] void across_channels(const ChannelRun<T>& given) {
  const ChannelRun<T> run = given;
  const T bias = run.bias != nullptr ? *run.bias : T(0);
  for (std::int64_t top = 0; top < run.rows; top += tile_rows) {
    ChannelTile<T> tile(run, top);
    tile.clear();
    for_each_vector<T>(run.channels,
                       [&](std::int64_t channel, auto access) { tile.add_products(run, channel, access); });
    REEL_UNROLLED
    for (int i = 0; i < tile_rows; ++i) {
      if (i < tile.rows) run.result[run.result_rows[top + i]] = sum_lanes(tile.sums[i]) + bias;
    }
  }
}

template <class T>
constexpr WindowLoops<T> loops{
    {pool_max<T>, pool_select<T>, pool_spread<T>, pool_sum<T>, pool_average_spread<T>},
    channelwise<T>,
    across_channels<T>,
    max_of_windows<T>,
    transform_inputs<T>,
    transform_gradients<T>,
    transform_filters<T>,
    finish_outputs<T>,
    finish_filters<T>};

}  // namespace

void install_windows(KernelTable& table) {
  table.of_float.windows = &loops<float>;
  table.of_double.windows = &loops<double>;
}

}  // namespace reel::simd
