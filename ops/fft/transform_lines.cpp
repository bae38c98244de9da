// Running a transform on every line of a tensor: real signals, padding, scaling, panels and threads.
#include <algorithm>

#include "lib/core/allocator.hpp"
#include "lib/core/element.hpp"
#include "ops/fft/lines.hpp"
#include "ops/fft/plan.hpp"
#include "ops/fft/transform.hpp"

namespace reel::fourier {

using namespace detail;

namespace {

/// A line this long has threads to itself.
constexpr std::int64_t shortest_shared = std::int64_t{1} << 17;

/// Lines `first` on, of the `count` along `axis`, in row-major order.
template <class T, int W>
Lines<T, W> lines_of(const TensorImpl& x, std::size_t axis, std::int64_t first, std::int64_t count) {
  const std::int64_t parts = is_complex(x.dtype) ? 2 : 1;
  const std::int64_t* lengths = x.shape.begin();
  const std::int64_t* strides = x.strides.begin();
  Lines<T, W> lines{{}, strides[axis] * parts};
  for (int lane = 0; lane < W; ++lane) {
    std::int64_t offset = 0;
    std::int64_t rest = std::min(first + lane, count - 1);
    for (std::size_t other = x.ndim(); rest != 0;) {
      if (--other == axis) continue;
      const std::int64_t above = rest < lengths[other] ? 0 : rest / lengths[other];
      offset += (rest - above * lengths[other]) * strides[other];
      rest = above;
    }
    lines.starts[lane] = x.as<T>() + offset * parts;
  }
  return lines;
}

/// Transforms `W` lines at a time. An inverse transform is a forward one between two conjugations, and a real
/// signal of even length is transformed as half as many pairs.
template <class T, int W>
class LineTransform {
 public:
  LineTransform(const Transform& transform, const Plan<T>& plan, const TensorImpl& x)
      : transform_(transform),
        plan_(plan),
        n_(transform.n),
        given_(x.shape[transform.axis]),
        real_input_(!is_complex(x.dtype)),
        sign_(transform.inverse ? -1 : 1),
        scale_(static_cast<T>(transform.scale)),
        buffers_(2 * (plan.smooth + 1)),
        data_(buffers_.data()),
        spare_(data_ + plan.smooth + 1) {}

  void operator()(const Lines<T, W>& to, const Lines<T, W>& from) const {
    if (transform_.kind == Kind::to_real) {
      store_signal(to, signal_of(from));
    } else if (real_input_) {
      store_spectrum(to, half_spectrum_of(from), n_ / 2 + 1);
    } else {
      load_padded(from, n_);
      store_spectrum(to, run_plan(plan_, data_, spare_), n_);
    }
  }

 private:
  using P = Pack<T, W>;

  bool in_pairs() const { return plan_.length != n_; }

  void load_padded(const Lines<T, W>& from, std::int64_t length) const {
    const std::int64_t count = std::min(given_, length);
    load(data_, from, count, sign_);
    std::fill(data_ + count, data_ + length, P{});
  }

  void scale_mirrored(P* half) const {
    const auto factor = static_cast<T>(transform_.mirrored_scale);
    if (factor != 1) for_each(1, (n_ + 1) / 2, [=](std::int64_t k) { half[k] = half[k] * factor; });
  }

  /// Between the spectrum of the pairs and the signal's, in either direction, apart from the two ends.
  void untangle(P* spectrum, T even_factor, T odd_factor) const {
    for_each(1, plan_.length / 2 + 1,
             [=, length = plan_.length, twiddles = plan_.pair_twiddles.data()](std::int64_t k) {
               const P mirror = spectrum[length - k].conj();
               const P even = (spectrum[k] + mirror) * even_factor;
               const P odd = (spectrum[k] - mirror) * (twiddles[k] * odd_factor);
               spectrum[k] = even + odd;
               spectrum[length - k] = (even - odd).conj();
             });
  }

  const P* half_spectrum_of(const Lines<T, W>& from) const {
    const std::int64_t count = std::min(given_, n_);
    const std::int64_t pairs = in_pairs() ? count / 2 : 0;
    const std::int64_t singles = count - 2 * pairs;
    load(data_, from.paired(), pairs);
    if (singles != 0) load_reals(data_ + pairs, from.from(2 * pairs), singles);
    std::fill(data_ + pairs + singles, data_ + plan_.length, P{});
    P* spectrum = run_plan(plan_, data_, spare_);
    if (in_pairs()) {
      spectrum[n_ / 2] = P{spectrum[0].re - spectrum[0].im, P{}.im};
      spectrum[0].re += spectrum[0].im;
      untangle(spectrum, 0.5, 0.5);
    }
    spectrum[0].im = P{}.im;
    scale_mirrored(spectrum);
    return spectrum;
  }

  const P* signal_of(const Lines<T, W>& from) const {
    load_padded(from, n_ / 2 + 1);
    scale_mirrored(data_);
    if (in_pairs()) {
      data_[0] = {data_[0].re + data_[n_ / 2].re, data_[0].re - data_[n_ / 2].re};
      untangle(data_, 1, -1);
    } else {
      data_[0].im = P{}.im;
      mirror(data_);
    }
    return run_plan(plan_, data_, spare_);
  }

  void mirror(P* spectrum) const {
    for_each(n_ / 2 + 1, n_, [spectrum, n = n_](std::int64_t k) { spectrum[k] = spectrum[n - k].conj(); });
  }

  /// `spectrum` has the first `known` frequencies, which imply the rest.
  void store_spectrum(const Lines<T, W>& to, const P* spectrum, std::int64_t known) const {
    const auto store_run = [&](std::int64_t begin, std::int64_t end, const P* first, std::int64_t step,
                               T sign) {
      end = std::min(end, transform_.result_length);
      if (begin >= end) return;
      // Adding zero keeps a conjugation from leaving -0, which would turn an angle of pi into -pi.
      store(to.from(begin), end - begin, [=, scale = scale_](std::int64_t i) {
        return P{first[i * step].re * scale, first[i * step].im * (scale * sign) + T(0)};
      });
    };
    const std::int64_t length = transform_.kind == Kind::full ? n_ : known;
    store_run(0, known, spectrum, 1, sign_);
    store_run(known, length, spectrum + (n_ - known), -1, -sign_);
  }

  void store_signal(const Lines<T, W>& to, const P* signal) const {
    const std::int64_t count = std::min(transform_.result_length, n_);
    const std::int64_t pairs = in_pairs() ? count / 2 : 0;
    store(to.paired(), pairs, [signal, scale = scale_](std::int64_t i) { return signal[i] * scale; });
    if (count != 2 * pairs) store_reals(to.from(2 * pairs), count - 2 * pairs, signal + pairs, scale_);
  }

  const Transform& transform_;
  const Plan<T>& plan_;
  std::int64_t n_, given_;
  bool real_input_;
  T sign_, scale_;
  Scratch<P> buffers_;
  P *data_, *spare_;
};

template <class T, int W>
void transform_by(const Transform& transform, const Plan<T>& plan, const TensorImpl& result,
                  const TensorImpl& x, std::int64_t count) {
  const std::int64_t grain = plan.smooth >= shortest_shared ? count : grain_for(4 * W * plan.smooth);
  parallel_for(divide_up(count, W), grain, [&](std::int64_t begin, std::int64_t end) {
    const LineTransform<T, W> run(transform, plan, x);
    for (std::int64_t first = begin * W; first < end * W; first += W) {
      run(lines_of<T, W>(result, transform.axis, first, count),
          lines_of<T, W>(x, transform.axis, first, count));
    }
  });
}

template <class T>
void transform_in(const Transform& transform, const TensorImpl& result, const TensorImpl& x) {
  const bool in_pairs = transform.n % 2 == 0 && !(is_complex(x.dtype) && is_complex(result.dtype));
  const auto plan = plan_for<T>(in_pairs ? transform.n / 2 : transform.n, in_pairs);
  const std::int64_t count = result.size / transform.result_length;
  if (plan->smooth <= longest_panel && 2 * count > panel_width<T>) {
    transform_by<T, panel_width<T>>(transform, *plan, result, x, count);
  } else {
    transform_by<T, 1>(transform, *plan, result, x, count);
  }
}

}  // namespace

void transform_lines(const Transform& transform, const TensorImpl& result, const TensorImpl& x) {
  const std::int64_t computed = transform.kind == Kind::to_half ? transform.n / 2 + 1 : transform.n;
  if (transform.result_length > computed) fill_with_zeros(result);
  if (real_dtype(x.dtype) == float64) {
    transform_in<double>(transform, result, x);
  } else {
    transform_in<float>(transform, result, x);
  }
}

}  // namespace reel::fourier
