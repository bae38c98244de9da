// The matrices of a batch in host memory, as the factorisations' kernels see them.
#pragma once

#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <string>

#include "lib/core/element.hpp"
#include "lib/core/op.hpp"

namespace reel::linalg {

template <class T>
using RealOf = decltype(std::abs(T{}));

/// Calls `visit.operator()<T>()` for one of the four dtypes that LAPACK has.
template <class Visitor>
decltype(auto) visit_lapack_dtype(DType dtype, const Visitor& visit) {
  switch (dtype) {
    case float32: return visit.template operator()<float>();
    case float64: return visit.template operator()<double>();
    case complex64: return visit.template operator()<std::complex<float>>();
    default: return visit.template operator()<std::complex<double>>();
  }
}

template <class T>
T conjugate(T value) {
  if constexpr (detail::ComplexElement<T>) {
    return std::conj(value);
  } else {
    return value;
  }
}

template <class T>
T not_a_number() {
  constexpr auto part = std::numeric_limits<RealOf<T>>::quiet_NaN();
  if constexpr (detail::ComplexElement<T>) {
    return {part, part};
  } else {
    return part;
  }
}

template <class T>
struct Matrix {
  T* data;
  std::int64_t rows, columns;
  std::int64_t row_step, column_step;

  static Matrix column_major(T* first, std::int64_t m, std::int64_t n) { return {first, m, n, 1, m}; }

  T& operator()(std::int64_t i, std::int64_t j) const { return data[i * row_step + j * column_step]; }
  Matrix transposed() const { return {data, columns, rows, column_step, row_step}; }
  bool is_column_major() const {
    return (rows == 1 || row_step == 1) && (columns == 1 || column_step == rows);
  }

  /// Sets each element to `value(i, j)`, in the order of memory.
  template <class Value>
  void assign(const Value& value) const {
    if (columns == 1 || (rows != 1 && row_step == 1)) {
      for (std::int64_t j = 0; j < columns; ++j) {
        for (std::int64_t i = 0; i < rows; ++i) (*this)(i, j) = value(i, j);
      }
    } else {
      for (std::int64_t i = 0; i < rows; ++i) {
        for (std::int64_t j = 0; j < columns; ++j) (*this)(i, j) = value(i, j);
      }
    }
  }

  /// Takes the top left corner of `source`, or that corner's lower triangle and zeros. Returns whether all
  /// is finite: some LAPACK routines would otherwise loop for ever, print, or end the process.
  bool load(const Matrix& source, bool lower_only = false) const {
    bool finite = true;
    assign([&](std::int64_t i, std::int64_t j) {
      const T value = lower_only && j > i ? T{} : source(i, j);
      finite &= std::isfinite(std::real(value)) && std::isfinite(std::imag(value));
      return value;
    });
    return finite;
  }

  void fill_with_nan() const {
    assign([](std::int64_t /*i*/, std::int64_t /*j*/) { return not_a_number<T>(); });
  }
  void set_to_identity() const {
    assign([](std::int64_t i, std::int64_t j) { return T(i == j ? 1 : 0); });
  }
};

/// The matrices, or with `axes` 1 the columns, that a tensor has for the entries of a batch to which its own
/// broadcasts.
class Entries {
 public:
  /// Empty matrices.
  Entries() = default;
  Entries(const detail::TensorImpl& tensor, const Shape& batch, int axes = 2);

  template <class T>
  Matrix<T> at(std::int64_t index) const {
    return {static_cast<T*>(data_) + (even_ ? index * step_ : offset(index)), rows_, columns_, row_step_,
            column_step_};
  }

 private:
  std::int64_t offset(std::int64_t index) const;

  void* data_ = nullptr;
  std::int64_t rows_ = 0, columns_ = 0, row_step_ = 0, column_step_ = 0;
  Shape batch_, steps_;
  /// Whether the entries lie `step_` apart.
  bool even_ = true;
  std::int64_t step_ = 0;
};

/// All but the last two lengths.
Shape batch_of(const Shape& shape);

/// Makes an output that is a batch of column-major matrices.
const detail::TensorImpl& allocate_column_major(detail::Call& call, std::size_t output);
/// Makes a contiguous output.
const detail::TensorImpl& allocate_row_major(detail::Call& call, std::size_t output);

/// "the matrix", or "the matrix at [1, 2] of the batch".
std::string name_entry(const Shape& batch, std::int64_t index);

}  // namespace reel::linalg
