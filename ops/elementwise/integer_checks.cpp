#include "ops/elementwise/integer_checks.hpp"

#include <cstdint>

#include "lib/core/axes.hpp"
#include "lib/core/fail.hpp"
#include "ops/descriptions.hpp"
#include "reel/dtype_info.hpp"
#include "reel/ops/logic.hpp"
#include "reel/ops/reduction.hpp"

namespace reel::detail {
namespace {

/// Whether any element of the result would be computed. Throws if the shapes do not fit.
bool has_result(const char* name, const Tensor& a, const Tensor& b) {
  return count_elements(name, broadcast_shapes(name, a.shape(), b.shape())) != 0;
}

void check_quotient(const char* name, const Tensor& a, const Tensor& b) {
  const DType dtype = a.dtype();
  if (dtype == uint8 || !any(b == -1)) return;
  const std::int64_t lowest = iinfo(dtype).min;
  if (any((a == lowest) & (b == -1)))
    fail<ValueError>(name, "{} divided by -1 does not fit {}", lowest, dtype);
}

}  // namespace

void check_integer_operands(MapKind kind, const Tensor& a, const Tensor& b) {
  const char* name = op::map(kind).name;
  switch (kind) {
    case MapKind::pow:
      if (has_result(name, a, b) && any(b < 0)) {
        fail<ValueError>(name,
                         "an integer to a negative power is no integer: convert the base with to(float32)");
      }
      break;
    case MapKind::floor_divide:
    case MapKind::remainder:
    case MapKind::fmod:
      if (!has_result(name, a, b)) break;
      if (!all(b)) fail<ValueError>(name, "{} division by zero", b.dtype());
      if (kind == MapKind::floor_divide) check_quotient(name, a, b);
      break;
    case MapKind::bitwise_left_shift:
    case MapKind::bitwise_right_shift:
      if (has_result(name, a, b) && any(b < 0)) {
        fail<ValueError>(name, "cannot shift by the negative count {}", min(b).item<std::int64_t>());
      }
      break;
    default: break;
  }
}

}  // namespace reel::detail
