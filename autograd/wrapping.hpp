// Ops that compute nothing: each gives values that exist already a derivative of its own.
// The inputs are operands, then the wrapped values. The results are those values under new identities.
#pragma once

#include <memory>
#include <span>
#include <utility>

#include "lib/core/op.hpp"
#include "reel/variable.hpp"

namespace reel::detail {

Spec describe_wrapped(const Call& call, std::size_t output);
void compute_wrapped(Call& call, const Spec& first);

constexpr Op wrapping_op(const char* name) { return {name, describe_wrapped, compute_wrapped}; }

/// Replaces the floating and complex `values` by the results of `op`. It does not see the others.
void wrap(const Op& op, std::span<const Tensor> operands, std::span<Tensor> values);

/// An operand whose gradient is the variable's, although it holds none of its elements. This counts as a
/// read.
Tensor stand_in(const Variable& variable);

/// An operand that keeps `object` for the derivative, since attributes are plain data.
template <class T>
Tensor owner_of(T object) {
  const auto shared = std::make_shared<T>(std::move(object));
  Tensor owner = new_adopted({0}, uint8, shared.get(), shared);
  impl(owner).is_number = true;  // so that it goes with any device
  return owner;
}

template <class T>
const T& owned_by(const Tensor& owner) {
  return *impl(owner).as<const T>();
}

}  // namespace reel::detail
