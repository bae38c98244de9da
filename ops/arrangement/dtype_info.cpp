#include "reel/dtype_info.hpp"

#include <algorithm>
#include <cmath>

#include "lib/core/element.hpp"
#include "lib/core/fail.hpp"
#include "ops/operands.hpp"

namespace reel {

using namespace detail;

FloatInfo finfo(DType dtype) {
  if (!is_inexact(dtype)) fail<DTypeError>("finfo", "expected a floating or complex dtype, not {}", dtype);
  const DType part = real_dtype(dtype);
  const int bits = 8 * static_cast<int>(itemsize(part));
  int exponent_bits = part == float64 ? 11 : 8;
  if (part == float16) exponent_bits = 5;
  const int top_exponent = (1 << (exponent_bits - 1)) - 1;
  const double eps = std::ldexp(1.0, exponent_bits + 1 - bits);
  const double largest = std::ldexp(2 - eps, top_exponent);
  return {bits, eps, largest, -largest, std::ldexp(1.0, 1 - top_exponent), part};
}

IntegerInfo iinfo(DType dtype) {
  if (!is_integer(dtype)) fail<DTypeError>("iinfo", "expected an integer dtype, not {}", dtype);
  const int bits = 8 * static_cast<int>(itemsize(dtype));
  if (dtype == uint8) return {bits, 255, 0, dtype};
  const std::int64_t largest = std::numeric_limits<std::int64_t>::max() >> (64 - bits);
  return {bits, largest, -largest - 1, dtype};
}

bool can_cast(DType from, DType to) { return promote_types(from, to) == to; }

bool isdtype(DType dtype, DTypeKind kind) {
  switch (kind) {
    case DTypeKind::boolean: return dtype == bool_;
    case DTypeKind::signed_integer: return is_integer(dtype) && dtype != uint8;
    case DTypeKind::unsigned_integer: return dtype == uint8;
    case DTypeKind::integral: return is_integer(dtype);
    case DTypeKind::real_floating: return is_floating(dtype);
    case DTypeKind::complex_floating: return is_complex(dtype);
    default: return dtype != bool_;
  }
}

bool isdtype(DType dtype, std::initializer_list<DTypeKind> kinds) {
  return std::ranges::any_of(kinds, [&](DTypeKind kind) { return isdtype(dtype, kind); });
}

DType detail::promote_all(std::initializer_list<Promoted> operands) {
  DType of_tensors = bool_;
  DType of_numbers = bool_;
  for (const Promoted& operand : operands) {
    DType& so_far = operand.is_number ? of_numbers : of_tensors;
    so_far = promote_types(so_far, operand.dtype);
  }
  return promote_with_number(of_tensors, of_numbers);
}

}  // namespace reel
