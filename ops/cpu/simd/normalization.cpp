// The inner loops of the normalisations and of dropout.
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "ops/cpu/normalization/loops.hpp"
#include "ops/cpu/simd/install.hpp"
#include "ops/cpu/simd/math.hpp"
#include "ops/cpu/simd/philox.hpp"
#include "ops/cpu/simd/shuffles.hpp"

namespace reel::simd {
namespace {

using namespace cpu;

using Wide = Vector<double>;

/// A vector's lanes as doubles, in which a float's square can neither overflow nor cancel.
template <class T>
using Widened = std::array<Wide, sizeof(double) / sizeof(T)>;

template <class T>
Widened<T> widened(Vector<T> x) {
  if constexpr (math::is_float<T>) {
    const Halves halves = widen(x);
    return {halves.low, halves.high};
  } else {
    return {x};
  }
}

/// ShiftedSums for each lane.
template <class T, bool with_gradient>
struct LaneSums {
  LaneSums() {
    first.fill(Wide(0));
    second.fill(Wide(0));
  }

  template <class Access>
  void add(const T* x, const T* gradient, std::int64_t at, Access access, const Widened<T>& shift,
           T rest = 0) {
    const Widened<T> values = widened<T>(access.load(x + at, rest));
    Widened<T> factors = values;
    if constexpr (with_gradient) factors = widened<T>(access.load(gradient + at));
    for (std::size_t i = 0; i < values.size(); ++i) {
      const Wide deviation = values[i] - shift[i];
      const Wide u = with_gradient ? factors[i] : deviation;
      first[i] = first[i] + u;
      second[i] = multiply_add(u, deviation, second[i]);
    }
  }

  Widened<T> first, second;
};

/// Without a gradient, `shift` is a value of T, so that the lanes past the end add nothing.
template <class T, bool with_gradient>
ShiftedSums sum_run(const T* x, const T* gradient, std::int64_t length, double shift) {
  Widened<T> shifts;
  shifts.fill(Wide(shift));
  LaneSums<T, with_gradient> even, odd;  // two chains hide each other's latency
  std::int64_t done = 0;
  for (; done + 2 * lanes<T> <= length; done += 2 * lanes<T>) {
    even.add(x, gradient, done, WholeVector{}, shifts);
    odd.add(x, gradient, done + lanes<T>, WholeVector{}, shifts);
  }
  for_each_vector<T>(length - done, [&](std::int64_t at, auto access) {
    even.add(x, gradient, done + at, access, shifts, static_cast<T>(shift));
  });
  Wide first(0), second(0);
  for (std::size_t i = 0; i < shifts.size(); ++i) {
    first = first + (even.first[i] + odd.first[i]);
    second = second + (even.second[i] + odd.second[i]);
  }
  return {sum_lanes(first), sum_lanes(second)};
}

template <class T, bool with_gradient>
void sum_channels(double* first, double* second, const Tile<T>& tile, const double* shifts) {
  if (!tile.channels_last) {
    for (std::int64_t channel = 0; channel < tile.width; ++channel) {
      const std::int64_t at = channel * tile.stride;
      const ShiftedSums sums = sum_run<T, with_gradient>(
          tile.x + at, with_gradient ? tile.gradient + at : nullptr, tile.span, shifts[channel]);
      first[channel] = sums.first;
      second[channel] = sums.second;
    }
    return;
  }
  std::fill_n(first, tile.width, 0);
  std::fill_n(second, tile.width, 0);
  constexpr std::int64_t band = 8;  // the pixels summed in registers; more would evict each other's lines
  for (std::int64_t top = 0; top < tile.span; top += band) {
    const std::int64_t bottom = std::min(top + band, tile.span);
    for_each_vector<T>(tile.width, [&](std::int64_t at, auto access) {
      const auto each_part = [&](const auto& step) {
        std::int64_t count = lanes<T>;
        if constexpr (std::is_same_v<decltype(access), PartialVector>) count = access.count;
        for_each_vector<double>(count, step);
      };
      Widened<T> shift;
      shift.fill(Wide(0));
      each_part(
          [&](std::int64_t lane, auto part) { shift[lane / lanes<double>] = part.load(shifts + at + lane); });
      LaneSums<T, with_gradient> sums;
      for (std::int64_t pixel = top; pixel < bottom; ++pixel)
        sums.add(tile.x, tile.gradient, pixel * tile.stride + at, access, shift);
      each_part([&](std::int64_t lane, auto part) {
        part.store(first + at + lane, part.load(first + at + lane) + sums.first[lane / lanes<double>]);
        part.store(second + at + lane, part.load(second + at + lane) + sums.second[lane / lanes<double>]);
      });
    });
  }
}

template <class T>
[[gnu::flatten]] void sum_tile(double* first, double* second, const Tile<T>& given, const double* shifts) {
  const Tile<T> tile = given;  // here and below, a copy that no store can change
  if (tile.gradient != nullptr) {
    sum_channels<T, true>(first, second, tile, shifts);
  } else {
    sum_channels<T, false>(first, second, tile, shifts);
  }
}

template <class T, bool with_gradient>
void scale_channels(T* result, const Tile<T> tile, const Coefficients<T> c) {
  const auto step = [&](std::int64_t at, auto access, const auto& of) {
    const Vector<T> deviation = access.load(tile.x + at) - of(c.center);
    if constexpr (with_gradient) {
      const Vector<T> direct = multiply_add(access.load(tile.gradient + at), of(c.gain), of(c.offset));
      access.store(result + at, multiply_add(deviation * of(c.scale), of(c.slope), direct));
    } else {
      access.store(result + at, multiply_add(deviation, of(c.scale), of(c.offset)));
    }
  };
  for (std::int64_t run = 0; run < (tile.channels_last ? tile.span : tile.width); ++run) {
    if (tile.channels_last) {
      for_each_vector<T>(tile.width, [&](std::int64_t at, auto access) {
        step(run * tile.stride + at, access, [&](const T* values) { return access.load(values + at); });
      });
    } else {
      for_each_vector<T>(tile.span, [&](std::int64_t at, auto access) {
        step(run * tile.stride + at, access, [&](const T* values) { return Vector<T>(values[run]); });
      });
    }
  }
}

template <class T>
[[gnu::flatten]] void scale_tile(T* result, const Tile<T>& tile, const Coefficients<T>& coefficients) {
  if (tile.gradient != nullptr) {
    scale_channels<T, true>(result, tile, coefficients);
  } else {
    scale_channels<T, false>(result, tile, coefficients);
  }
}

/// A Standardizer in every lane.
template <class T>
struct RowScale {
  explicit RowScale(const Standardizer<T>& row)
      : center(row.center), scale(static_cast<T>(row.scale)), offset(static_cast<T>(row.offset)) {}
  Vector<T> operator()(Vector<T> x) const { return multiply_add(x - center, scale, offset); }

  Vector<T> center, scale, offset;
};

template <class T>
[[gnu::flatten]] void normalize_rows(const NormalizedRows<T>& given) {
  const NormalizedRows<T> rows = given;
  for (std::int64_t row = 0; row < rows.count; ++row) {
    const T* x = rows.x + row * rows.length;
    T* result = rows.result + row * rows.length;
    Moments moments{rows.centered ? x[0] : 0, 0};
    for (int pass = 0; pass < passes_for_moments<T>(rows.centered); ++pass) {
      moments = moments_of(sum_run<T, false>(x, nullptr, rows.length, moments.mean), moments.mean,
                           rows.length, rows.centered);
    }
    rows.means[row] = moments.mean;
    rows.variances[row] = moments.variance;
    const RowScale<T> standardize(Standardizer<T>(moments, rows.epsilon));
    for_each_vector<T>(rows.length, [&](std::int64_t at, auto access) {
      Vector<T> y = standardize(access.load(x + at));
      if (rows.weight != nullptr) y = y * access.load(rows.weight + at);
      if (rows.bias != nullptr) y = y + access.load(rows.bias + at);
      access.store(result + at, y);
    });
  }
}

template <class T>
[[gnu::flatten]] void row_gradients(const NormalizedRows<T>& given, const T* gradient, T* totals) {
  constexpr std::int64_t block = 1024;  // beyond which float would lose digits
  const NormalizedRows<T> rows = given;
  const std::int64_t length = rows.length;
  if (totals != nullptr) std::fill_n(totals, 2 * length, 0);
  for (std::int64_t row = 0; row < rows.count; ++row, gradient += length) {
    const T* x = rows.x + row * length;
    T* result = rows.result + row * length;
    const Standardizer<T> set({rows.means[row], rows.variances[row]}, rows.epsilon);
    const RowScale<T> standardize(set);
    const auto weighted = [&](Vector<T> g, std::int64_t at, auto access) {
      return rows.weight != nullptr ? g * access.load(rows.weight + at) : g;
    };
    double plain = 0, aligned = 0;
    for (std::int64_t start = 0; start < length; start += block) {
      Vector<T> first(0), second(0);
      for_each_vector<T>(std::min(block, length - start), [&](std::int64_t within, auto access) {
        const std::int64_t at = start + within;
        const Vector<T> z = standardize(access.load(x + at, set.center));
        const Vector<T> g = access.load(gradient + at);
        const Vector<T> u = weighted(g, at, access);
        first = first + u;
        second = multiply_add(u, z, second);
        if (totals == nullptr) return;
        access.store(totals + at, multiply_add(g, z, access.load(totals + at)));
        access.store(totals + length + at, access.load(totals + length + at) + g);
      });
      plain += sum_lanes(first);
      aligned += sum_lanes(second);
    }
    const Vector<T> mean(static_cast<T>(rows.centered ? plain / static_cast<double>(length) : 0));
    const Vector<T> slope(static_cast<T>(-aligned / static_cast<double>(length)));
    for_each_vector<T>(length, [&](std::int64_t at, auto access) {
      const Vector<T> direct = weighted(access.load(gradient + at), at, access) - mean;
      access.store(result + at,
                   multiply_add(standardize(access.load(x + at)), slope, direct) * standardize.scale);
    });
  }
}

[[gnu::flatten]] void draw_mask(std::uint8_t* mask, std::int64_t bytes, random::State state,
                                std::uint32_t threshold) {
  // Eight blocks make four bytes.
  constexpr std::array<std::uint64_t, 8> steps{0, 1, 2, 3, 4, 5, 6, 7};
  constexpr std::array<std::uint64_t, 8> places{0x1,     0x10,     0x100,     0x1000,
                                                0x10000, 0x100000, 0x1000000, 0x10000000};
  const Words low(std::uint64_t{0xffffffffU});
  const Words margin((std::uint64_t{1} << 32) - threshold);  // with which a word that reaches it carries
  for (std::int64_t done = 0; done < bytes; done += 4, state.position += 8) {
    Words bits(std::uint64_t{0});
    for (std::int64_t at = 0; at < 8; at += lanes<std::uint64_t>) {
      const auto words = philox(state.seed, state.stream, Words(state.position) + load(steps.data() + at));
      const auto kept = [&](int i) { return (((words[i] & low) + margin) >> 32) << i; };
      bits = bits | multiply_words(kept(0) | kept(1) | kept(2) | kept(3), load(places.data() + at));
    }
    const auto word = static_cast<std::uint32_t>(sum_lanes(bits));
    std::memcpy(mask + done, &word, sizeof word);
  }
}

template <class T>
[[gnu::flatten]] void apply_mask(T* result, const T* x, const std::uint8_t* mask, std::int64_t count,
                                 T scale) {
  // The bits go to the bottom of a 1, where each lane keeps its own and is then compared as a number.
  using Bits = math::Bits<T>;
  constexpr auto one = std::bit_cast<Bits>(T(1));
  std::array<T, lanes<T>> own_bits;
  for (std::int64_t lane = 0; lane < lanes<T>; ++lane)
    own_bits[lane] = std::bit_cast<T>(one | (Bits{1} << lane));
  const Vector<T> own = load(own_bits.data());
  for_each_vector<T>(count, [&](std::int64_t at, auto access) {
    std::uint32_t word = 0;
    std::memcpy(&word, mask + (at >> 5) * 4, sizeof word);
    const Vector<T> bits(std::bit_cast<T>(one | ((word >> (at & 31)) & 0xffffU)));
    const Vector<T> factor = math::select<T>((bits & own) == own, Vector<T>(scale), Vector<T>(0));
    access.store(result + at, access.load(x + at) * factor);
  });
}

template <class T>
constexpr NormalizationLoops<T> loops{normalize_rows<T>, row_gradients<T>, sum_tile<T>,
                                      scale_tile<T>,     draw_mask,        apply_mask<T>};

}  // namespace

void install_normalization(KernelTable& table) {
  table.of_float.normalization = &loops<float>;
  table.of_double.normalization = &loops<double>;
}

}  // namespace reel::simd
