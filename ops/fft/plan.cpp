// Computing a plan's tables. Every root of unity comes from an exact fraction of a turn.
#include "ops/fft/plan.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <utility>

namespace reel::fourier {

using namespace detail;

namespace {

/// exp(-2 pi i k / n), for k in [0, n). Symmetries reduce the angle to an eighth of a turn without rounding.
template <class T>
Complex<T> unit_root(std::int64_t k, std::int64_t n) {
  const std::int64_t quarters = (8 * k + n) / (2 * n);
  const auto angle = static_cast<double>(std::numbers::pi_v<long double> *
                                         static_cast<long double>(4 * k - quarters * n) / (2.0L * n));
  const auto cosine = static_cast<T>(std::cos(angle));
  const auto sine = static_cast<T>(std::sin(angle));
  switch (quarters % 4) {
    case 0: return {cosine, -sine};
    case 1: return {-sine, -cosine};
    case 2: return {-cosine, sine};
    default: return {sine, cosine};
  }
}

/// Entry i is exp(-2 pi i power(i) / n).
template <class T>
std::vector<Complex<T>> table(std::int64_t count, std::int64_t n,
                              FunctionRef<__int128_t(std::int64_t)> power) {
  std::vector<Complex<T>> roots(static_cast<std::size_t>(count));
  parallel_for(count, grain_for(32), [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i)
      roots[i] = unit_root<T>(static_cast<std::int64_t>(power(i) % n), n);
  });
  return roots;
}

/// Radices whose product is `length`, if it has no large prime factor.
std::vector<int> radices_of(std::int64_t length) {
  std::vector<int> radices;
  const auto take = [&](int radix) {
    for (; length % radix == 0; length /= radix) radices.push_back(radix);
  };
  take(4);
  take(2);
  for (int radix = 3; radix <= largest_radix; radix += 2) take(radix);
  return radices;
}

bool is_smooth(std::int64_t length) {
  for (const int radix : radices_of(length)) length /= radix;
  return length == 1;
}

/// The least product of twos, threes and fives from `least` on.
std::int64_t next_fast_length(std::int64_t least) {
  std::int64_t best = 2 * least;
  for (std::int64_t fives = 1; fives < best; fives *= 5) {
    for (std::int64_t odd = fives; odd < best; odd *= 3) {
      const auto twos = std::bit_ceil(static_cast<std::uint64_t>(divide_up(least, odd)));
      best = std::min(best, odd * static_cast<std::int64_t>(twos));
    }
  }
  return best;
}

template <class T>
Stages<T> make_stages(std::int64_t length) {
  Stages<T> stages{length, {}};
  for (const int radix : radices_of(length)) {
    const auto twiddle = [radix](std::int64_t i) { return i / (radix - 1) * (i % (radix - 1) + 1); };
    stages.passes.push_back({radix, table<T>(radix, radix, [](std::int64_t i) { return i; }),
                             table<T>(length / radix * (radix - 1), length, twiddle)});
    length /= radix;
  }
  return stages;
}

template <class T>
void add_matrix(Plan<T>& plan) {
  constexpr int width = panel_width<T>;
  auto rows = static_cast<std::int64_t>(std::sqrt(static_cast<double>(plan.smooth)));
  while (plan.smooth % rows != 0) --rows;
  const std::int64_t columns = plan.smooth / rows;
  plan.down = make_stages<T>(rows);
  plan.along = make_stages<T>(columns);
  plan.panel_twiddles = table<T>(divide_up(columns, width) * rows, plan.smooth,
                                 [rows](std::int64_t i) { return i / rows * width * (i % rows); });
  for (std::int64_t row = 0; row < rows; ++row) {
    plan.lane_twiddles.push_back(
        Wide<T>::of([&](int lane) { return unit_root<T>(row * lane % plan.smooth, plan.smooth); }));
  }
}

template <class T>
void add_convolution(Plan<T>& plan) {
  plan.chirp = table<T>(plan.length, 2 * plan.length, [](std::int64_t i) { return __int128_t{i} * i; });
  std::vector<Complex<T>> filter(static_cast<std::size_t>(plan.smooth));
  std::vector<Complex<T>> spare(filter.size());
  for (std::int64_t i = 0; i < plan.length; ++i)
    filter[i] = filter[i == 0 ? 0 : plan.smooth - i] = plan.chirp[i].conj();
  const bool in_spare = run_smooth(plan, filter.data(), spare.data()) == spare.data();
  plan.filter = std::move(in_spare ? spare : filter);
  const auto smooth = static_cast<double>(plan.smooth);
  for (Complex<T>& entry : plan.filter)
    entry = {static_cast<T>(entry.re / smooth), static_cast<T>(entry.im / smooth)};
}

}  // namespace

template <class T>
Plan<T> make_plan(std::int64_t length, bool of_pairs) {
  Plan<T> plan;
  plan.length = length;
  plan.smooth = is_smooth(length) ? length : next_fast_length(2 * length - 1);
  if (plan.smooth <= longest_panel) plan.whole = make_stages<T>(plan.smooth);
  if (plan.smooth >= shortest_matrix) add_matrix(plan);
  if (plan.smooth != length) add_convolution(plan);
  if (of_pairs)
    plan.pair_twiddles =
        table<T>(length / 2 + 1, 4 * length, [length](std::int64_t k) { return 2 * k + length; });
  return plan;
}

template Plan<float> make_plan(std::int64_t, bool);
template Plan<double> make_plan(std::int64_t, bool);

}  // namespace reel::fourier
