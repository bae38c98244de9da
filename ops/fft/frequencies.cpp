// Which frequency lies where.
#include <cmath>

#include "lib/core/axes.hpp"
#include "lib/core/fail.hpp"
#include "lib/core/tensor_impl.hpp"
#include "reel/fft.hpp"
#include "reel/ops/creation.hpp"
#include "reel/ops/elementwise.hpp"
#include "reel/ops/manipulation.hpp"

namespace reel::fft {

using namespace detail;

namespace {

Tensor roll_halfway(const char* name, const Tensor& x, const Axes& axes, std::int64_t direction) {
  const Shape& shape = checked(name, x).shape;
  const AxisMask mask = resolve_axes(name, axes, shape);
  if (mask == 0) return x.to(x.dtype());
  Shape shifts;
  Axes rolled;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!has_axis(mask, axis)) continue;
    shifts.push_back(direction * (shape[axis] / 2));
    rolled.push_back(static_cast<int>(axis));
  }
  return roll(x, shifts, rolled);
}

/// The first `count` frequencies, of which those from `first_negative` on have wrapped round.
Tensor frequencies(const char* name, std::int64_t n, double d, std::optional<DType> asked, std::int64_t count,
                   std::int64_t first_negative) {
  const DType dtype = asked.value_or(default_dtype());
  if (!is_floating(dtype)) fail<DTypeError>(name, "the dtype must be floating, not {}", dtype);
  if (n < 1) fail<ValueError>(name, "the length must be at least 1, not {}", n);
  if (d == 0 || !std::isfinite(d))
    fail<ValueError>(name, "the spacing must be finite and not 0, but is {}", d);
  const Tensor k = arange(count, float64);
  return (where(k < first_negative, k, k - n) / (static_cast<double>(n) * d)).to(dtype);
}

}  // namespace

Tensor fftshift(const Tensor& x, const Axes& axes) { return roll_halfway("fft::fftshift", x, axes, 1); }

Tensor ifftshift(const Tensor& x, const Axes& axes) { return roll_halfway("fft::ifftshift", x, axes, -1); }

Tensor fftfreq(Dim n, double d, std::optional<DType> dtype) {
  return frequencies("fft::fftfreq", n.value, d, dtype, n.value, n.value - n.value / 2);
}

Tensor rfftfreq(Dim n, double d, std::optional<DType> dtype) {
  return frequencies("fft::rfftfreq", n.value, d, dtype, n.value / 2 + 1, n.value);
}

}  // namespace reel::fft
