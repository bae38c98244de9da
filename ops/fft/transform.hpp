// The one op behind every Fourier transform: along one axis, and general enough to be its own adjoint.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "lib/core/op.hpp"

namespace reel::fourier {

enum class Kind : std::uint8_t {
  full,     // gives all n frequencies, of a complex or real signal
  to_half,  // gives the first n / 2 + 1, of a real signal
  to_real   // takes those, and the conjugates that they imply
};

struct Transform {
  Kind kind;
  /// Whether the exponent is positive.
  bool inverse;
  std::size_t axis;
  std::int64_t n;
  /// Along the axis. The result is cut or padded to this, as the input is to what `n` takes.
  std::int64_t result_length;
  double scale;
  /// A further factor for those frequencies of a half spectrum that have a conjugate in the other half.
  double mirrored_scale = 1;
};

/// `x` is float32, float64 or complex; real for to_half, and complex for to_real.
Tensor apply(const Transform& transform, const Tensor& x);

/// The transform that takes the result's gradient to that of an input of this length.
Transform adjoint(const Transform& transform, std::int64_t input_length);

/// The ops that apply() runs, which differ only in name. Their attributes are a Transform.
std::span<const detail::Op> transform_ops();

/// Fills the contiguous host tensor `result`, which is not empty.
void transform_lines(const Transform& transform, const detail::TensorImpl& result,
                     const detail::TensorImpl& x);

}  // namespace reel::fourier
