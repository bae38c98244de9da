// The public transforms: checking their options, and taking the axes one by one.
#include "reel/fft.hpp"

#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include "lib/core/element.hpp"
#include "lib/core/fail.hpp"
#include "ops/fft/transform.hpp"
#include "ops/operands.hpp"

namespace reel::fft {

using namespace detail;
using fourier::Kind;

namespace {

/// One of the public functions.
struct Function {
  const char* name;
  Kind kind;
  bool inverse;
};

/// `x` in the dtype that the transform takes.
Tensor prepared(const Function& function, const Tensor& x, bool needs_complex) {
  const DType given = x.dtype();
  if (function.kind == Kind::to_half && is_complex(given))
    fail<DTypeError>(function.name, "the input must be real, not {}", given);
  const DType inexact = compute_dtype(is_inexact(given) ? given : default_dtype());
  return converted(x, needs_complex ? promote_types(inexact, complex64) : inexact);
}

/// A real result of 16-bit floats has their dtype, as with other ops.
Tensor narrowed(Tensor result, const Tensor& x) {
  const bool narrows = is_half(x.dtype()) && is_floating(result.dtype());
  return narrows ? converted(std::move(result), x.dtype()) : std::move(result);
}

double scale_of(const Function& function, Norm norm, std::int64_t n) {
  if (norm == Norm::ortho) return 1 / std::sqrt(static_cast<double>(n));
  return function.inverse == (norm == Norm::backward) ? 1 / static_cast<double>(n) : 1;
}

fourier::Transform along(const Function& function, Kind kind, const Shape& shape, std::int64_t listed_axis,
                         std::optional<std::int64_t> asked, Norm norm) {
  const std::size_t axis = resolve_axis(function.name, listed_axis, shape);
  if (asked && *asked < 1) fail<ValueError>(function.name, "the length must be at least 1, not {}", *asked);
  const std::int64_t n = asked.value_or(kind == Kind::to_real ? 2 * (shape[axis] - 1) : shape[axis]);
  if (n < 1) {
    fail<ShapeError>(function.name, "axis {} of {} is too short to transform, unless a length is given",
                     listed_axis, shape);
  }
  return {
      kind, function.inverse, axis, n, kind == Kind::to_half ? n / 2 + 1 : n, scale_of(function, norm, n)};
}

Tensor transform(const Function& function, const Tensor& x, const Options& options) {
  const auto n = options.n ? std::optional(options.n->value) : std::nullopt;
  const fourier::Transform only =
      along(function, function.kind, checked(function.name, x).shape, options.axis.value, n, options.norm);
  return narrowed(fourier::apply(only, prepared(function, x, function.kind == Kind::to_real)), x);
}

/// `required` is how many axes there must be, or 0 for any number.
Shape listed_axes(const char* name, const Shape& shape, const NdOptions& options, std::size_t required) {
  Shape axes;
  if (options.axes.is_all()) {
    const std::size_t implied = options.s.empty() ? shape.size() : options.s.size();
    const auto count = static_cast<std::int64_t>(required != 0 ? required : implied);
    if (count > std::ssize(shape))
      fail<ShapeError>(name, "expected at least {} axes, but the shape is {}", count, shape);
    for (std::int64_t axis = -count; axis < 0; ++axis) axes.push_back(axis);
  } else {
    resolve_axes(name, options.axes, shape);
    for (const std::int64_t axis : options.axes) axes.push_back(axis);
  }
  if (required != 0 && axes.size() != required)
    fail<ShapeError>(name, "expected {} axes, but got the axes {}", required, axes);
  if (!options.s.empty() && options.s.size() != axes.size())
    fail<ShapeError>(name, "the lengths {} are not as many as the axes {}", options.s, axes);
  return axes;
}

Tensor transform(const Function& function, const Tensor& x, const NdOptions& options, std::size_t required) {
  const Shape& shape = checked(function.name, x).shape;
  const Shape axes = listed_axes(function.name, shape, options, required);
  if (axes.empty()) {
    if (function.kind != Kind::full)
      fail<ShapeError>(function.name, "a real transform needs an axis, but has none of the shape {}", shape);
    const Tensor same = prepared(function, x, true);
    return same.to(same.dtype());
  }
  // The halved axis goes first while the signal is real, and last when it is to become so.
  std::array<fourier::Transform, max_ndim> steps;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const auto n = options.s.empty() || options.s[i] == -1 ? std::nullopt : std::optional(options.s[i]);
    const Kind kind = i + 1 == axes.size() ? function.kind : Kind::full;
    steps[function.kind == Kind::to_real ? i : axes.size() - 1 - i] =
        along(function, kind, shape, axes[i], n, options.norm);
  }
  Tensor result = prepared(function, x, function.kind == Kind::to_real);
  for (std::size_t i = 0; i < axes.size(); ++i) result = fourier::apply(steps[i], result);
  return narrowed(std::move(result), x);
}

}  // namespace

#define REEL_DEFINE_TRANSFORMS(name, kind, inverse)                      \
  Tensor name(const Tensor& x, const Options& options) {                 \
    return transform({"fft::" #name, kind, inverse}, x, options);        \
  }                                                                      \
  Tensor name##2(const Tensor& x, const NdOptions& options) {            \
    return transform({"fft::" #name "2", kind, inverse}, x, options, 2); \
  }                                                                      \
  Tensor name##n(const Tensor& x, const NdOptions& options) {            \
    return transform({"fft::" #name "n", kind, inverse}, x, options, 0); \
  }

REEL_DEFINE_TRANSFORMS(fft, Kind::full, false)
REEL_DEFINE_TRANSFORMS(ifft, Kind::full, true)
REEL_DEFINE_TRANSFORMS(rfft, Kind::to_half, false)
REEL_DEFINE_TRANSFORMS(ihfft, Kind::to_half, true)
REEL_DEFINE_TRANSFORMS(hfft, Kind::to_real, false)
REEL_DEFINE_TRANSFORMS(irfft, Kind::to_real, true)

}  // namespace reel::fft
