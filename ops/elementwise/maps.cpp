#include "ops/elementwise/maps.hpp"

#include <array>
#include <cmath>
#include <utility>

#include "lib/core/element.hpp"
#include "lib/core/fail.hpp"
#include "ops/descriptions.hpp"
#include "ops/elementwise/integer_checks.hpp"
#include "ops/functors/all.hpp"
#include "ops/operands.hpp"
#include "reel/dtype_info.hpp"
#include "reel/ops/creation.hpp"
#include "reel/ops/elementwise.hpp"

namespace reel {

using namespace detail;

namespace {

using functor::Yields;

struct MapTraits {
  functor::Domain domain;
  Yields yields;
};

#define REEL_TRAITS(name, Functor) MapTraits{functor::Functor::domain, functor::Functor::yields},
constexpr std::array<MapTraits, map_count> map_traits{REEL_MAPS(REEL_TRAITS)
                                                          MapTraits{functor::everything, Yields::same}};

constexpr const MapTraits& traits(MapKind kind) { return map_traits[static_cast<std::size_t>(kind)]; }

DType yielded_dtype(Yields yields, DType operand) {
  if (yields == Yields::truth) return bool_;
  return yields == Yields::real ? real_dtype(operand) : promote_types(operand, complex64);
}

/// The operands have one dtype, but for where's condition, and for numbers beside 16-bit floats.
template <std::size_t count>
Spec describe_map(const Call& call, std::size_t /*output*/) {
  Spec spec{call.input(0).shape, call.input(0).dtype};
  for (std::size_t i = 1; i < count; ++i) {
    if (!call.input(i).is_number || spec.dtype == bool_) spec.dtype = call.input(i).dtype;
    const Shape& shape = call.input(i).shape;
    if (shape.empty() || shape == spec.shape) continue;
    spec.shape = broadcast_shapes(call.op.name, spec.shape, shape);
    count_elements(call.op.name, spec.shape);
  }
  const Yields yields = map_traits[call.op.variant].yields;
  if (yields != Yields::same) spec.dtype = yielded_dtype(yields, spec.dtype);
  return spec;
}

/// The result is laid out like the first full-sized operand. That does not depend on which buffer is
/// reused, since the layout decides the order of later sums.
template <std::size_t count>
void compute_map(Call& call, const Spec& spec) {
  Backend& device = call.backend();
  std::array<const TensorImpl*, count> operands{};
  const TensorImpl* model = nullptr;
  std::int64_t size = 1;
  for (const std::int64_t length : spec.shape) size *= length;
  std::size_t reusable = count;
  for (std::size_t i = 0; i < count; ++i) {
    const TensorImpl& operand = *(operands[i] = &call.input(i));
    if (reusable != count || operand.size != size || operand.ndim() != spec.shape.size()) continue;
    if (!operand.dense || operand.is_number || size == 0) continue;
    if (model == nullptr) model = &operand;
    if (operand.dtype == spec.dtype && call.may_overwrite(i) &&
        (model == &operand || has_strides(operand, model->strides))) {
      reusable = i;
    }
  }
  Tensor& result = call.outputs[0];
  if (reusable != count) {
    result = call.take_over(reusable);
  } else {
    result = model != nullptr ? new_tensor_like(*model, spec.dtype)
                              : new_tensor(spec.shape, spec.dtype, call.device);
  }
  if (size != 0) device.map(static_cast<MapKind>(call.op.variant), impl(result), operands);
}

template <std::size_t count>
constexpr Op map_op(const char* name, MapKind kind) {
  return {name, describe_map<count>, compute_map<count>, static_cast<std::uint8_t>(kind)};
}

#define REEL_DESCRIPTION(name, Functor) map_op<functor::Functor::arity>(#name, MapKind::name),
constinit const std::array<Op, map_count> map_ops{REEL_MAPS(REEL_DESCRIPTION)
                                                      map_op<3>("where", MapKind::where)};

/// The dtype in which the functor runs on operands of dtype `given`.
DType operand_dtype(MapKind kind, DType given) {
  const functor::Domain domain = traits(kind).domain;
  if (in_domain(given, domain)) return given;
  if (domain == functor::bools) return bool_;
  if (!is_inexact(given) && !in_domain(int64, domain)) return default_dtype();
  fail<DTypeError>(op::map(kind).name, "not defined for {}", given);
}

Tensor unary(MapKind kind, Tensor&& x) {
  const Op& op = op::map(kind);
  const DType given = checked(op.name, x).dtype;
  if (in_domain(given, traits(kind).domain)) return run(op, {}, std::move(x));
  return run(op, {}, converted(std::move(x), operand_dtype(kind, given)));
}

/// `a` and `b` have the operand dtype.
Tensor run_binary(MapKind kind, Tensor&& a, Tensor&& b) {
  if (is_integer(impl(b).dtype)) check_integer_operands(kind, a, b);
  return run(op::map(kind), {}, std::move(a), std::move(b));
}

/// Either `x` itself or a converted copy in `spare`, so that an error later on leaves `x` as it was.
Tensor&& as_dtype(Tensor&& x, DType dtype, Tensor& spare) {
  if (impl(x).dtype == dtype || (impl(x).is_number && impl(x).dtype == compute_dtype(dtype)))
    return std::move(x);
  spare = converted(x, dtype);
  return std::move(spare);
}

[[gnu::noinline]] Tensor promote_and_run(MapKind kind, Tensor&& a, Tensor&& b) {
  const TensorImpl& left = impl(a);
  const TensorImpl& right = impl(b);
  DType given = left.dtype;
  if (left.dtype != right.dtype) {
    // Derivative rules pass on the numbers that the forward op was given.
    if (left.is_number != right.is_number) {
      given = left.is_number ? promote_with_number(right.dtype, left.dtype)
                             : promote_with_number(left.dtype, right.dtype);
    } else {
      given = promote_types(left.dtype, right.dtype);
    }
  }
  const DType dtype = operand_dtype(kind, given);
  Tensor spare_a;
  Tensor spare_b;
  return run_binary(kind, as_dtype(std::move(a), dtype, spare_a), as_dtype(std::move(b), dtype, spare_b));
}

Tensor binary(MapKind kind, Tensor&& a, Tensor&& b) {
  const Op& op = op::map(kind);
  const DType dtype = checked(op.name, a).dtype;
  if (checked(op.name, b).dtype == dtype && is_floating(dtype) && in_domain(dtype, traits(kind).domain)) {
    return run(op, {}, std::move(a), std::move(b));
  }
  return promote_and_run(kind, std::move(a), std::move(b));
}

Scalar truth_of(const Scalar& value) { return value.real() != 0 || value.imag() != 0; }

/// Whether a floating dtype would round a finite number to an infinity, or one that is not 0 to 0.
bool is_out_of_range(DType dtype, double value) {
  const double size = std::abs(value);
  if ((size >= 0x1p-24 && size <= 65504) || size == 0 || std::isinf(size)) return false;  // fits them all
  const FloatInfo info = finfo(dtype);
  return size >= info.max * (1 + info.eps / 4) || size <= info.smallest_normal * info.eps / 2;
}

/// `value` as an operand of `op`, in the dtype in which it is combined with `x`.
Tensor number_beside(const char* op, const Tensor& x, const Scalar& value) {
  return new_number(op, value, promote_with_number(checked(op, x).dtype, value.dtype()));
}

enum class Side : std::uint8_t { left, right };

Tensor binary(MapKind kind, Tensor&& x, const Scalar& value, Side number_side) {
  const char* name = op::map(kind).name;
  const DType given = checked(name, x).dtype;
  DType dtype = operand_dtype(kind, promote_with_number(given, value.dtype()));
  // In arithmetic a 16-bit tensor meets the number in float32, so that float16 times 1e-8 is not just 0.
  DType number_dtype = kind == MapKind::nextafter ? dtype : compute_dtype(dtype);
  if (traits(kind).yields == Yields::truth) dtype = number_dtype = compared_dtype(given, value);
  Tensor number = new_number(name, dtype == bool_ ? truth_of(value) : value, number_dtype);
  Tensor spare;
  Tensor&& tensor = as_dtype(std::move(x), dtype, spare);
  return number_side == Side::right ? run_binary(kind, std::move(tensor), std::move(number))
                                    : run_binary(kind, std::move(number), std::move(tensor));
}

Tensor select(Tensor&& condition, Tensor&& a, Tensor&& b) {
  const DType given = checked("where", condition).dtype;
  if (given != bool_) fail<DTypeError>("where", "the condition must be bool, not {}", given);
  const DType dtype = common_dtype("where", {&a, &b});
  return run(op::map(MapKind::where), {}, std::move(condition), converted(std::move(a), dtype),
             converted(std::move(b), dtype));
}

}  // namespace

Tensor detail::run_map(MapKind kind, Tensor&& x) { return unary(kind, std::move(x)); }

Tensor detail::run_map(MapKind kind, Tensor&& x, double setting) {
  return binary(kind, std::move(x), setting, Side::right);
}

DType detail::compared_dtype(DType given, const Scalar& value) {
  const DType dtype = promote_with_number(given, value.dtype());
  if (is_inexact(given)) return is_floating(dtype) && is_out_of_range(dtype, value.real()) ? float64 : dtype;
  return is_inexact(dtype) || !holds(dtype, value) ? value.dtype() : dtype;
}

const Op& op::map(MapKind kind) { return map_ops[static_cast<std::size_t>(kind)]; }

#define REEL_DEFINE_UNARY(name, Functor) \
  Tensor name(Tensor x) { return unary(MapKind::name, std::move(x)); }
REEL_UNARY_MAPS(REEL_DEFINE_UNARY)

Tensor real(Tensor x) {
  return is_complex(checked("real", x).dtype) ? unary(MapKind::real, std::move(x)) : std::move(x);
}
Tensor conj(Tensor x) {
  return is_complex(checked("conj", x).dtype) ? unary(MapKind::conj, std::move(x)) : std::move(x);
}
Tensor imag(Tensor x) {
  return is_complex(checked("imag", x).dtype) ? unary(MapKind::imag, std::move(x)) : zeros_like(x);
}

Tensor operator+(Tensor x) { return unary(MapKind::positive, std::move(x)); }
Tensor operator-(Tensor x) { return unary(MapKind::negative, std::move(x)); }
Tensor operator~(Tensor x) { return unary(MapKind::bitwise_invert, std::move(x)); }

#define REEL_DEFINE_BINARY_AS(function, kind)                                                         \
  Tensor function(Tensor a, Tensor b) { return binary(MapKind::kind, std::move(a), std::move(b)); }   \
  Tensor function(Tensor a, Scalar b) { return binary(MapKind::kind, std::move(a), b, Side::right); } \
  Tensor function(Scalar a, Tensor b) { return binary(MapKind::kind, std::move(b), a, Side::left); }
#define REEL_DEFINE_BINARY(name, Functor) REEL_DEFINE_BINARY_AS(name, name)
REEL_BINARY_MAPS(REEL_DEFINE_BINARY)

REEL_DEFINE_BINARY_AS(operator+, add)
REEL_DEFINE_BINARY_AS(operator-, subtract)
REEL_DEFINE_BINARY_AS(operator*, multiply)
REEL_DEFINE_BINARY_AS(operator/, divide)
REEL_DEFINE_BINARY_AS(operator%, remainder)
REEL_DEFINE_BINARY_AS(operator&, bitwise_and)
REEL_DEFINE_BINARY_AS(operator|, bitwise_or)
REEL_DEFINE_BINARY_AS(operator^, bitwise_xor)
REEL_DEFINE_BINARY_AS(operator==, equal)
REEL_DEFINE_BINARY_AS(operator!=, not_equal)
REEL_DEFINE_BINARY_AS(operator<, less)
REEL_DEFINE_BINARY_AS(operator<=, less_equal)
REEL_DEFINE_BINARY_AS(operator>, greater)
REEL_DEFINE_BINARY_AS(operator>=, greater_equal)

// binary() takes `a` only once nothing can fail.
#define REEL_DEFINE_ASSIGNMENT(function, kind)                                                            \
  Tensor& function(Tensor& a, Tensor b) { return a = binary(MapKind::kind, std::move(a), std::move(b)); } \
  Tensor& function(Tensor& a, Scalar b) { return a = binary(MapKind::kind, std::move(a), b, Side::right); }
REEL_DEFINE_ASSIGNMENT(operator+=, add)
REEL_DEFINE_ASSIGNMENT(operator-=, subtract)
REEL_DEFINE_ASSIGNMENT(operator*=, multiply)
REEL_DEFINE_ASSIGNMENT(operator/=, divide)
REEL_DEFINE_ASSIGNMENT(operator%=, remainder)
REEL_DEFINE_ASSIGNMENT(operator&=, bitwise_and)
REEL_DEFINE_ASSIGNMENT(operator|=, bitwise_or)
REEL_DEFINE_ASSIGNMENT(operator^=, bitwise_xor)

Tensor where(Tensor condition, Tensor a, Tensor b) {
  return select(std::move(condition), std::move(a), std::move(b));
}

Tensor where(Tensor condition, Tensor a, Scalar b) {
  Tensor number = number_beside("where", a, b);
  return select(std::move(condition), std::move(a), std::move(number));
}

Tensor where(Tensor condition, Scalar a, Tensor b) {
  Tensor number = number_beside("where", b, a);
  return select(std::move(condition), std::move(number), std::move(b));
}

Tensor where(Tensor condition, Scalar a, Scalar b) {
  const DType dtype = natural_dtype(promote_types(a.dtype(), b.dtype()));
  return select(std::move(condition), new_number("where", a, dtype), new_number("where", b, dtype));
}

}  // namespace reel
