// Stockham's algorithm, which sorts as it goes by passing between two buffers.
#include <array>
#include <utility>

#include "ops/fft/plan.hpp"

namespace reel::fourier {
namespace {

/// One butterfly's inputs and outputs. The first of a sub-transform has no twiddles.
template <class T, int W, bool twiddled>
struct Butterfly {
  const Pack<T, W>* from;
  std::int64_t from_step;
  Pack<T, W>* to;
  std::int64_t to_step;
  const Complex<T>* twiddles;

  [[gnu::always_inline]] const Pack<T, W>& in(int j) const { return from[j * from_step]; }
  [[gnu::always_inline]] void out(int k, const Pack<T, W>& value) const {
    const Pack<T, W> result = twiddled && k != 0 ? value * twiddles[k - 1] : value;
    to[k * to_step].re = result.re;
    to[k * to_step].im = result.im;
  }

  [[gnu::always_inline]] void radix2() const {
    const Pack<T, W> sum = in(0) + in(1);
    const Pack<T, W> difference = in(0) - in(1);
    out(0, sum);
    out(1, difference);
  }

  [[gnu::always_inline]] void radix4() const {
    const Pack<T, W> even_sum = in(0) + in(2);
    const Pack<T, W> even_difference = in(0) - in(2);
    const Pack<T, W> odd_sum = in(1) + in(3);
    const Pack<T, W> odd_difference = in(1) - in(3);
    out(0, even_sum + odd_sum);
    out(1, even_difference.minus_i_times(odd_difference));
    out(2, even_sum - odd_sum);
    out(3, even_difference.plus_i_times(odd_difference));
  }

  /// Inputs j and radix - j meet conjugate roots, which quarters the multiplications.
  template <int most>
  [[gnu::always_inline]] void odd_radix(int radix, const Complex<T>* roots) const {
    const int half = radix / 2;
    std::array<Pack<T, W>, most / 2> sums;
    std::array<Pack<T, W>, most / 2> differences;
    Pack<T, W> total = in(0);
    for (int j = 0; j < half; ++j) {
      sums[j] = in(j + 1) + in(radix - j - 1);
      differences[j] = in(j + 1) - in(radix - j - 1);
      total = total + sums[j];
    }
    out(0, total);
    for (int k = 1; k <= half; ++k) {
      Pack<T, W> cosines = in(0);
      Pack<T, W> sines{};
      for (int j = 0, power = 0; j < half; ++j) {
        power += power + k < radix ? k : k - radix;
        cosines = cosines + sums[j] * roots[power].re;
        sines = j == 0 ? differences[j] * roots[power].im : sines + differences[j] * roots[power].im;
      }
      out(k, cosines.plus_i_times(sines));
      out(radix - k, cosines.minus_i_times(sines));
    }
  }

  template <int known>
  [[gnu::always_inline]] void run(int radix, const Complex<T>* roots) const {
    if constexpr (known == 2) {
      radix2();
    } else if constexpr (known == 4) {
      radix4();
    } else {
      odd_radix<known == 0 ? largest_radix : known>(radix, roots);
    }
  }
};

/// Splits each of `count` interleaved transforms into `radix` of length `shorter`. `known` is the radix, or
/// 0.
template <int known, class T, int W>
void run_stage(const Stage<T>& stage, std::int64_t shorter, std::int64_t count, const Pack<T, W>* from,
               Pack<T, W>* to) {
  vectorised([=, given = stage.radix, roots = stage.roots.data(), twiddles = stage.twiddles.data()] {
    const int radix = known != 0 ? known : given;
    for (std::int64_t q = 0; q < count; ++q)
      Butterfly<T, W, false>{from + q, count * shorter, to + q, count, nullptr}.template run<known>(radix,
                                                                                                    roots);
    for (std::int64_t p = 1; p < shorter; ++p) {
      for (std::int64_t q = 0; q < count; ++q) {
        Butterfly<T, W, true>{from + p * count + q, count * shorter, to + p * count * radix + q, count,
                              twiddles + p * (radix - 1)}
            .template run<known>(radix, roots);
      }
    }
  });
}

}  // namespace

template <class T, int W>
Pack<T, W>* run_stages(const Stages<T>& stages, Pack<T, W>* data, Pack<T, W>* spare) {
  std::int64_t length = stages.length;
  std::int64_t count = 1;
  for (const Stage<T>& stage : stages.passes) {
    length /= stage.radix;
    switch (stage.radix) {
      case 2: run_stage<2>(stage, length, count, data, spare); break;
      case 3: run_stage<3>(stage, length, count, data, spare); break;
      case 4: run_stage<4>(stage, length, count, data, spare); break;
      case 5: run_stage<5>(stage, length, count, data, spare); break;
      default: run_stage<0>(stage, length, count, data, spare);
    }
    count *= stage.radix;
    std::swap(data, spare);
  }
  return data;
}

template Complex<float>* run_stages(const Stages<float>&, Complex<float>*, Complex<float>*);
template Complex<double>* run_stages(const Stages<double>&, Complex<double>*, Complex<double>*);
template Wide<float>* run_stages(const Stages<float>&, Wide<float>*, Wide<float>*);
template Wide<double>* run_stages(const Stages<double>&, Wide<double>*, Wide<double>*);

}  // namespace reel::fourier
