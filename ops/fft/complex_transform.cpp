// A forward complex transform of any length, reduced to Stockham's passes.
#include <algorithm>

#include "lib/core/allocator.hpp"
#include "ops/fft/lines.hpp"
#include "ops/fft/plan.hpp"
#include "reel/runtime.hpp"

namespace reel::fourier {

using namespace detail;

namespace {

/// The panel of lines from `first` on, of `count` that start `apart` and go on in steps of `step`.
template <class T>
Lines<T, panel_width<T>> lines_of(Complex<T>* matrix, std::int64_t first, std::int64_t count,
                                  std::int64_t apart, std::int64_t step) {
  Lines<T, panel_width<T>> lines{{}, 2 * step};
  for (int lane = 0; lane < panel_width<T>; ++lane)
    lines.starts[lane] = reinterpret_cast<T*>(matrix + std::min(first + lane, count - 1) * apart);
  return lines;
}

/// Transforms the `count` columns of `matrix`, and gives `finish` each panel's number and result.
template <class T, class Finish>
void transform_columns(const Stages<T>& stages, Complex<T>* matrix, std::int64_t count,
                       const Finish& finish) {
  constexpr int width = panel_width<T>;
  parallel_for(divide_up(count, width), grain_for(4 * width * stages.length),
               [&](std::int64_t begin, std::int64_t end) {
                 const Scratch<Wide<T>> buffers(2 * stages.length);
                 for (std::int64_t panel = begin; panel < end; ++panel) {
                   load(buffers.data(), lines_of(matrix, panel * width, count, 1, count), stages.length);
                   finish(panel, run_stages(stages, buffers.data(), buffers.data() + stages.length));
                 }
               });
}

/// Bailey's four steps: short transforms down the columns, twiddles, a transposition, and short transforms
/// again. They vectorise, stay in the cache and share out among threads.
template <class T>
void transform_as_matrix(const Plan<T>& plan, Complex<T>* data, Complex<T>* transposed) {
  constexpr int width = panel_width<T>;
  const std::int64_t rows = plan.down.length;
  const std::int64_t columns = plan.along.length;
  transform_columns(plan.down, data, columns, [&](std::int64_t panel, const Wide<T>* result) {
    store(
        lines_of(transposed, panel * width, columns, rows, 1), rows,
        [result, of_lanes = plan.lane_twiddles.data(), of_panel = plan.panel_twiddles.data() + panel * rows](
            std::int64_t row) { return result[row] * of_lanes[row] * of_panel[row]; });
  });
  transform_columns(plan.along, transposed, rows, [&](std::int64_t panel, const Wide<T>* result) {
    store(lines_of(data, panel * width, rows, 1, rows), columns,
          [result](std::int64_t i) { return result[i]; });
  });
}

}  // namespace

#ifdef __x86_64__
bool may_use_avx2() {
  static const bool may = active_isa() != "baseline";
  return may;
}
#endif

template <class T, int W>
Pack<T, W>* run_smooth(const Plan<T>& plan, Pack<T, W>* data, Pack<T, W>* spare) {
  if constexpr (W == 1) {
    if (plan.smooth >= shortest_matrix) {
      transform_as_matrix(plan, data, spare);
      return data;
    }
  }
  return run_stages(plan.whole, data, spare);
}

template <class T, int W>
Pack<T, W>* run_plan(const Plan<T>& plan, Pack<T, W>* data, Pack<T, W>* spare) {
  if (plan.smooth == plan.length) return run_smooth(plan, data, spare);
  // Bluestein: as 2jk = j^2 + k^2 - (k - j)^2, the transform is a convolution between two chirps.
  const auto other = [=](const Pack<T, W>* buffer) { return buffer == data ? spare : data; };
  const Complex<T>* chirp = plan.chirp.data();
  const Complex<T>* filter = plan.filter.data();
  for_each(0, plan.length, [=](std::int64_t i) { data[i] = data[i] * chirp[i]; });
  std::fill(data + plan.length, data + plan.smooth, Pack<T, W>{});
  Pack<T, W>* spectrum = run_smooth(plan, data, spare);
  for_each(0, plan.smooth, [=](std::int64_t i) { spectrum[i] = (spectrum[i] * filter[i]).conj(); });
  Pack<T, W>* result = run_smooth(plan, spectrum, other(spectrum));
  for_each(0, plan.length, [=](std::int64_t i) { result[i] = result[i].conj() * chirp[i]; });
  return result;
}

template Complex<float>* run_smooth(const Plan<float>&, Complex<float>*, Complex<float>*);
template Complex<double>* run_smooth(const Plan<double>&, Complex<double>*, Complex<double>*);
template Complex<float>* run_plan(const Plan<float>&, Complex<float>*, Complex<float>*);
template Complex<double>* run_plan(const Plan<double>&, Complex<double>*, Complex<double>*);
template Wide<float>* run_plan(const Plan<float>&, Wide<float>*, Wide<float>*);
template Wide<double>* run_plan(const Plan<double>&, Wide<double>*, Wide<double>*);

}  // namespace reel::fourier
