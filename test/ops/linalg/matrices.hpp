// What the tests of linear algebra share.
#pragma once

#include <array>
#include <complex>
#include <reel/linalg.hpp>

#include "test/support/testing.hpp"

inline constexpr std::array lapack_dtypes{float32, float64, complex64, complex128};

inline Tensor adjoint_of(const Tensor& a) { return matrix_transpose(conj(a)); }
inline Tensor doubles(const Literal& values) { return tensor(values, float64); }

/// As sample(), with imaginary parts too if the dtype has them.
inline Tensor drawn(const Shape& shape, DType dtype, unsigned seed = 1) {
  const Tensor values = sample(shape, float64, seed);
  if (!is_complex(dtype)) return values.to(dtype);
  return (values + sample(shape, float64, seed + 50) * std::complex(0.0, 1.0)).to(dtype);
}
