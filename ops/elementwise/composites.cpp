// The functions of two operands that are written in other ops.
#include <utility>

#include "lib/core/axes.hpp"
#include "lib/core/element.hpp"
#include "lib/core/fail.hpp"
#include "ops/elementwise/maps.hpp"
#include "ops/operands.hpp"
#include "reel/ops/elementwise.hpp"
#include "reel/ops/reduction.hpp"

namespace reel {

using namespace detail;

namespace {

/// Checks the operands in the name of `op`, and gives their common dtype.
DType check_pair(const char* op, const Tensor& a, const Tensor& b) {
  const DType dtype = common_dtype(op, {&a, &b});
  count_elements(op, broadcast_shapes(op, a.shape(), b.shape()));
  return dtype;
}

Tensor compared_number(const char* op, const Tensor& x, const Scalar& value) {
  return new_number(op, value, compared_dtype(checked(op, x).dtype, value));
}

Tensor closeness(const char* op, const Tensor& a, const Tensor& b, const CloseOptions& options) {
  if (!(options.rtol >= 0 && options.atol >= 0)) {
    fail<ValueError>(op, "rtol and atol must be at least 0, but are {} and {}", options.rtol, options.atol);
  }
  const DType given = check_pair(op, a, b);
  if (!is_inexact(given)) {
    // Past 2^53 the gap must be found in int64. It wraps below 0 only where it is vast.
    const Tensor x = converted(a, int64);
    const Tensor y = converted(b, int64);
    const Tensor wrapped = converted(maximum(x, y) - minimum(x, y), float64);
    return where(wrapped < 0, wrapped + 0x1p64, wrapped) <=
           abs(converted(y, float64)) * options.rtol + options.atol;
  }
  const Tensor x = converted(a, compute_dtype(given));
  const Tensor y = converted(b, compute_dtype(given));
  Tensor close = (abs(x - y) <= abs(y) * options.rtol + options.atol) & isfinite(x) & isfinite(y);
  close |= x == y;
  if (options.equal_nan) close |= isnan(x) & isnan(y);
  return close;
}

bool all_close(const Tensor& a, const Tensor& b, const CloseOptions& options) {
  return static_cast<bool>(all(closeness("allclose", a, b, options)));
}

Tensor polar_number(const Tensor& x, const Scalar& value) {
  floating_dtype("polar", value.dtype());
  return new_number("polar", value, compute_dtype(floating_dtype("polar", checked("polar", x).dtype)));
}

}  // namespace

Tensor isclose(const Tensor& a, const Tensor& b, const CloseOptions& options) {
  return closeness("isclose", a, b, options);
}
Tensor isclose(const Tensor& a, Scalar b, const CloseOptions& options) {
  return isclose(a, compared_number("isclose", a, b), options);
}
Tensor isclose(Scalar a, const Tensor& b, const CloseOptions& options) {
  return isclose(compared_number("isclose", b, a), b, options);
}

bool allclose(const Tensor& a, const Tensor& b, const CloseOptions& options) {
  return all_close(a, b, options);
}
bool allclose(const Tensor& a, Scalar b, const CloseOptions& options) {
  return all_close(a, compared_number("allclose", a, b), options);
}
bool allclose(Scalar a, const Tensor& b, const CloseOptions& options) {
  return all_close(compared_number("allclose", b, a), b, options);
}

Tensor polar(Tensor a, Tensor b) {
  const DType dtype = compute_dtype(floating_dtype("polar", check_pair("polar", a, b)));
  const Tensor magnitude = converted(std::move(a), dtype);
  const Tensor phase = converted(std::move(b), dtype);
  return make_complex(magnitude * cos(phase), magnitude * sin(phase));
}

Tensor polar(Tensor a, Scalar b) {
  Tensor number = polar_number(a, b);
  return polar(std::move(a), std::move(number));
}

Tensor polar(Scalar a, Tensor b) {
  Tensor number = polar_number(b, a);
  return polar(std::move(number), std::move(b));
}

}  // namespace reel
