// The tables that a forward complex transform of one length needs, and running it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "ops/fft/pack.hpp"

namespace reel::fourier {

/// A length with a larger prime factor goes through Bluestein's convolution.
inline constexpr int largest_radix = 61;
/// A longer panel would not stay in the second-level cache.
inline constexpr std::int64_t longest_panel = 8192;
/// From this length on, a lone line is transformed as a matrix, whose columns fill panels.
inline constexpr std::int64_t shortest_matrix = 256;

/// One pass of Stockham's algorithm.
template <class T>
struct Stage {
  int radix;
  /// The radix's roots of unity.
  std::vector<Complex<T>> roots;
  /// `radix - 1` for each butterfly of a sub-transform.
  std::vector<Complex<T>> twiddles;
};

template <class T>
struct Stages {
  std::int64_t length = 0;
  std::vector<Stage<T>> passes;
};

template <class T>
struct Plan {
  std::int64_t length = 0;
  /// The length that is really transformed, which has only small factors: `length`, or the convolution's.
  std::int64_t smooth = 0;

  /// Up to longest_panel.
  Stages<T> whole;

  /// From shortest_matrix: down the matrix's columns, and then along its rows. The twiddle between the two
  /// is the product of one for the panel, by panel and row, and one for the lane, by row.
  Stages<T> down, along;
  std::vector<Complex<T>> panel_twiddles;
  std::vector<Wide<T>> lane_twiddles;

  /// For the convolution: exp(-i pi k^2 / length), and the spectrum of its conjugate, over `smooth`.
  std::vector<Complex<T>> chirp, filter;

  /// If the numbers are pairs of reals: -i exp(-i pi k / length), up to half the length.
  std::vector<Complex<T>> pair_twiddles;
};

/// From a cache of the latest plans. Any thread may call it.
template <class T>
std::shared_ptr<const Plan<T>> plan_for(std::int64_t length, bool of_pairs);

template <class T>
Plan<T> make_plan(std::int64_t length, bool of_pairs);

/// Transforms `plan.length` packs in `data`. Both buffers hold `plan.smooth`; returns the one with the
/// result.
template <class T, int W>
Pack<T, W>* run_plan(const Plan<T>& plan, Pack<T, W>* data, Pack<T, W>* spare);

/// The same for the `plan.smooth` packs, without the convolution.
template <class T, int W>
Pack<T, W>* run_smooth(const Plan<T>& plan, Pack<T, W>* data, Pack<T, W>* spare);

/// The same for `stages.length` packs.
template <class T, int W>
Pack<T, W>* run_stages(const Stages<T>& stages, Pack<T, W>* data, Pack<T, W>* spare);

}  // namespace reel::fourier
